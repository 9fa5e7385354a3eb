// Saves 400 KB of weights into the folder given, and reports how that failed.
const tf = require('@tensorflow/tfjs-node');

const model = tf.sequential({ layers: [tf.layers.dense({ units: 100, inputShape: [1000] })] });
model.save(`file://${process.argv[2]}`).then(
  () => console.log('{}'),
  ({ message, code }) => console.log(JSON.stringify({ message, code })),
);
