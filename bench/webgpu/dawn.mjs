// Gives this process a browser's `navigator.gpu`, on which the peers run as they are.
import { slowDownPolling } from '../../build/node-polling.mjs';

/** Returns the adapter that they will get, and a count of the dispatches that reach any device. */
export async function startDawn(flags) {
  const { create, globals } = await import('webgpu');
  Object.assign(globalThis, globals);
  // As on our own GPU thread. Otherwise Dawn's polling would take one of a software adapter's cores from the peers.
  const stir = slowDownPolling();
  const { submit } = globals.GPUQueue.prototype;
  globals.GPUQueue.prototype.submit = function (buffers) {
    stir();
    return submit.call(this, buffers);
  };
  const gpu = create(flags);
  globalThis.navigator ??= { userAgent: '' };
  navigator.gpu = gpu;
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('WebGPU found no adapter');

  let dispatches = 0;
  const { prototype } = globals.GPUComputePassEncoder;
  for (const name of ['dispatchWorkgroups', 'dispatchWorkgroupsIndirect']) {
    const dispatch = prototype[name];
    prototype[name] = function (...args) {
      dispatches++;
      return dispatch.apply(this, args);
    };
  }
  return { adapter: adapter.info.device || adapter.info.description, dispatches: () => dispatches };
}
