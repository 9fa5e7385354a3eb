// The page of one backend. It answers the same calls as in-node.mjs.
import * as tf from '@tensorflow/tfjs';
import { readModel } from '../harness/page-assets.mjs';
import { useBackend, waitForWorkers } from '../harness/start.mjs';
import { timeCase } from './time-case.mjs';

async function startFuselane(threads) {
  const { configure, info } = await import('fuselane');
  configure({ threads });
  await useBackend(tf, 'fuselane');
  await waitForWorkers(tf, info);
  return { threads: info().threads, detail: info().isa };
}

async function startStockWasm(threads) {
  const wasm = await import('@tensorflow/tfjs-backend-wasm');
  wasm.setWasmPaths('/');
  // On one thread it gets its build without threads, as it would on an ordinary page.
  if (threads === 1) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  // It takes at most half of the cores that the browser reports, whatever it is asked for.
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: 2 * threads });
  wasm.setThreadsCount(threads);
  await useBackend(tf, 'wasm');
  return { threads: wasm.getThreadsCount(), detail: wasm.version_wasm };
}

export const start = (name, threads) => (name === 'tfjs-wasm' ? startStockWasm : startFuselane)(threads);

export const time = (request) => timeCase(tf, readModel, request);
