// Runs an op straight after the import, with nothing awaited.
const tf = require('@tensorflow/tfjs-node');

const backend = tf.getBackend();
const product = tf.matMul([[1, 2]], [[3], [4]]).arraySync();
const { binding } = tf.backend();
const recognised = { version: binding.TF_Version, gpu: binding.isUsingGpuDevice() };
console.log(JSON.stringify({ backend, product, recognised, info: require('fuselane').info() }));
