// The backends that the page times, in order. The first to finish draws the faces.
import { useBackend, waitForWorkers } from '../../harness/start.mjs';
import { count } from '../words.mjs';

// The same for both WebAssembly backends. The stock one takes at most half of the cores.
const THREADS = Math.min(Math.max(1, navigator.hardwareConcurrency >> 1), 4);

/** `start(tf)` runs in a worker of the backend's own. It selects the backend, and describes what runs. */
export const BACKENDS = [
  {
    name: 'fuselane',
    isOurs: true,
    async start(tf) {
      const { configure, info } = await import('fuselane');
      configure({ threads: THREADS });
      await useBackend(tf, 'fuselane');
      await waitForWorkers(tf, info);
      return count(info().threads, 'thread');
    },
  },
  {
    name: 'fuselane-webgpu',
    isOurs: true,
    async start(tf) {
      const { info } = await import('fuselane/webgpu');
      // After a failed start, info() throws the reason.
      await tf.setBackend('fuselane-webgpu');
      const { name, vendor, software } = info().adapter;
      if (software) throw new Error('Skipped: the GPU is emulated, and would take minutes.');
      return `GPU, ${name || vendor}`;
    },
  },
  {
    name: 'wasm',
    async start(tf) {
      const { getThreadsCount, setThreadsCount, setWasmPaths } = await import(
        '@tensorflow/tfjs-backend-wasm'
      );
      setWasmPaths(`${location.origin}/`);
      setThreadsCount(THREADS);
      await useBackend(tf, 'wasm');
      return `Stock, ${count(getThreadsCount(), 'thread')}`;
    },
  },
  {
    name: 'webgl',
    async start(tf) {
      await useBackend(tf, 'webgl');
      const { gl } = tf.backend().getGPGPUContext();
      const renderer = gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info').UNMASKED_RENDERER_WEBGL);
      return /swiftshader|llvmpipe/i.test(renderer) ? 'Stock, emulated GPU' : 'Stock, GPU';
    },
  },
  {
    name: 'cpu',
    async start(tf) {
      await useBackend(tf, 'cpu');
      return 'Stock, 1 thread';
    },
  },
];
