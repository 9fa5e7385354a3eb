// Starts one backend. Each gives its adapter's name, `dispatches()` so far, and `prepare(name)` for a subject.
import { useBackend } from '../../harness/start.mjs';
import { PRODUCTS } from './cases.mjs';
import { startDawn } from './dawn.mjs';
import { startOnnxRuntime } from './onnxruntime.mjs';
import { modelSubject, productSubject } from './subjects.mjs';

async function onTensorFlowJs(backend, flush) {
  const tf = await import('@tensorflow/tfjs');
  // Among other things, this stops its advice to install tfjs-node.
  tf.enableProdMode();
  await useBackend(tf, backend);
  return (name) =>
    PRODUCTS[name] ? productSubject(tf, PRODUCTS[name], () => flush(tf.backend())) : modelSubject(tf, name);
}

async function startOurs(dawnFlags) {
  const gpu = await import('fuselane/webgpu');
  gpu.configure({ dawnFlags });
  return {
    gpu,
    adapter: gpu.info().adapter.name,
    // The device is on another thread, which makes one dispatch for each command that this counts.
    dispatches: () => gpu.info().dispatches,
    prepare: await onTensorFlowJs('fuselane-webgpu', (backend) => backend.time(() => {})),
  };
}

function submit(backend) {
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  backend.submitQueue();
  return backend.queue.onSubmittedWorkDone();
}

async function startPeer(flags) {
  const dawn = await startDawn(flags);
  await import('@tensorflow/tfjs-backend-webgpu');
  const { version_core: version } = await import('@tensorflow/tfjs');
  return { ...dawn, version, prepare: await onTensorFlowJs('webgpu', submit) };
}

async function startCpu() {
  (await import('fuselane')).configure({ threads: 1 });
  return { prepare: await onTensorFlowJs('fuselane') };
}

export const STARTERS = {
  tfjs: startPeer,
  onnxruntime: startOnnxRuntime,
  fuselane: startOurs,
  tuned: startOurs,
  cpu: startCpu,
};
