// Starts 'wasm' as its users do. The argument is JSON: the threads to ask for, and flags to set.
import * as wasm from '@tensorflow/tfjs-backend-wasm';
import { setWasmPaths } from '@tensorflow/tfjs-backend-wasm/dist/index.js';
import * as tf from '@tensorflow/tfjs-core';

const { threads, flags = {} } = JSON.parse(process.argv[2]);
const fetched = [];
globalThis.fetch = tf.env().platform.fetch = async (address) => fetched.push(address);

let early;
try {
  wasm.getThreadsCount();
} catch (error) {
  early = error.message;
}
setWasmPaths('no-such-folder/', true);
wasm.setWasmPath('no-such-file.wasm');
if (threads !== undefined) wasm.setThreadsCount(threads);
for (const [flag, value] of Object.entries(flags)) tf.env().set(flag, value);
await tf.ready();

console.log(
  JSON.stringify({
    backend: tf.getBackend(),
    product: tf.matMul([[1, 2]], [[3], [4]]).arraySync(),
    threads: wasm.getThreadsCount(),
    isInstance: [tf.backend(), {}, undefined].map((value) => value instanceof wasm.BackendWasm),
    simd: await tf.env().getAsync('WASM_HAS_SIMD_SUPPORT'),
    multithread: await tf.env().getAsync('WASM_HAS_MULTITHREAD_SUPPORT'),
    version: wasm.version_wasm,
    early,
    fetched,
  }),
);
