import { BackendWasm, getThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import { version_wasm } from '@tensorflow/tfjs-backend-wasm/dist/index.js';
import * as tf from '@tensorflow/tfjs-node';

setWasmPaths({ 'tfjs-backend-wasm.wasm': version_wasm });
export const threads: number = tf.backend() instanceof BackendWasm ? getThreadsCount() : 1;
export const picture: tf.Tensor3D = tf.node.decodeJpeg(new Uint8Array(), 3);
const model: tf.LayersModel = await tf.loadLayersModel(tf.io.fileSystem(tf.version['tfjs-node']));
await model.fit(picture, picture, { callbacks: tf.node.tensorBoard('logs', { updateFreq: 'batch' }) });
(await tf.node.loadSavedModel('model', ['serve'], 'serving_default')).predict(picture);
// @ts-expect-error A step is a number.
tf.node.summaryFileWriter('logs').scalar('loss', 1, 'first');
