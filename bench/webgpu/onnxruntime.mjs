// onnxruntime-web's WebGPU provider, as a backend of backends.mjs.
import { readFileSync } from 'node:fs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { PRODUCTS } from './cases.mjs';
import { startDawn } from './dawn.mjs';
import { onnxModel } from './onnx.mjs';
import { operandsOf } from './subjects.mjs';

export const ONNXRUNTIME_WASM = inRoot('node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify');

async function prepare(ort, product) {
  const [values, weights] = operandsOf(product);
  const session = await ort.InferenceSession.create(onnxModel(product, weights), {
    executionProviders: ['webgpu'],
    preferredOutputLocation: 'gpu-buffer',
    // It would otherwise run on its CPU provider, unasked, what the other lacks.
    extra: { session: { disable_cpu_ep_fallback: '1' } },
  });
  const device = await ort.env.webgpu.device;
  const { STORAGE, COPY_DST, COPY_SRC } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: values.byteLength, usage: STORAGE | COPY_DST | COPY_SRC });
  device.queue.writeBuffer(buffer, 0, values);
  const x = ort.Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims: product.shapes[0] });
  return {
    read: async () => [await (await session.run({ x })).y.getData(true)],
    async repeat(count) {
      for (let i = 0; i < count; i++) (await session.run({ x })).y.dispose();
      await device.queue.onSubmittedWorkDone();
    },
    async dispose() {
      buffer.destroy();
      await session.release();
    },
  };
}

/** Unlike a browser, Dawn refuses a view of shared memory, which is all that onnxruntime has. */
function copySharedWrites() {
  const { writeBuffer } = GPUQueue.prototype;
  GPUQueue.prototype.writeBuffer = function (buffer, offset, data, ...rest) {
    const own = data.buffer instanceof SharedArrayBuffer ? data.slice() : data;
    return writeBuffer.call(this, buffer, offset, own, ...rest);
  };
}

export async function startOnnxRuntime(flags) {
  const dawn = await startDawn(flags);
  copySharedWrites();
  const ort = await import('onnxruntime-web/webgpu');
  // It would fetch the file, which Node cannot.
  Object.assign(ort.env.wasm, { numThreads: 1, wasmBinary: readFileSync(`${ONNXRUNTIME_WASM}.wasm`) });
  ort.env.webgpu.powerPreference = 'high-performance';
  ort.env.logLevel = 'error';
  return { ...dawn, version: ort.env.versions.web, prepare: (name) => prepare(ort, PRODUCTS[name]) };
}
