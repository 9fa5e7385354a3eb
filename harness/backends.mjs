// Starts a backend in Node. A process starts one only: engines and thread counts are fixed at start.
import util from 'node:util';
import * as tf from '@tensorflow/tfjs';
import { useBackend, waitForWorkers } from './start.mjs';

async function startFuselane(engine, threads) {
  const { configure, info } = await import('fuselane');
  configure({ engine, threads });
  await useBackend(tf, 'fuselane');
  await waitForWorkers(tf, info);
  return { threads: info().threads, detail: info().isa };
}

async function startStockWasm() {
  const { version_wasm: version } = await import('@tensorflow/tfjs-backend-wasm');
  await useBackend(tf, 'wasm');
  // It turns its threads off in Node, whatever setThreadsCount() is told.
  return { threads: 1, detail: version };
}

/** The process needs the environment of `tensorFlowEnv()`, which is also what sets the threads. */
async function startTensorFlow() {
  // tfjs-node calls these two, which Node 23 removed.
  util.isNullOrUndefined ??= (value) => value === null || value === undefined;
  util.isArray ??= Array.isArray;
  await import('@tensorflow/tfjs-node');
  await useBackend(tf, 'tensorflow');
  const threads = Number(process.env.TF_NUM_INTRAOP_THREADS);
  return { threads, detail: `TensorFlow ${tf.backend().binding.TF_Version}` };
}

const STARTERS = {
  'fuselane-native': (threads) => startFuselane('native', threads),
  'fuselane-wasm': (threads) => startFuselane('wasm', threads),
  'tfjs-wasm': startStockWasm,
  'tfjs-node': startTensorFlow,
};

/** Returns the threads that the backend really has, and a `detail` that says which build of it runs. */
export function startBackend(name, threads) {
  return STARTERS[name](threads);
}
