// What the tests that hold the backend to the CPU engine's results share.
import * as tf from '@tensorflow/tfjs';
import { configure, info } from 'fuselane/webgpu';
import { useBackend } from '../../harness/start.mjs';

export const GPU = 'fuselane-webgpu';

/** Nearly every case compiles a shader of its own, so the usual run takes a sample. */
export const ALL = process.env.FUSELANE_TEST_ALL === '1';

/** One item in `oneIn`, always the same ones, unless the run takes everything. */
export const sample = (items, oneIn, first = 0) => items.filter((_, i) => ALL || i % oneIn === first);

/** Starts the backend anew. Unless `options` say otherwise, even the smallest tensors go to the GPU. */
export async function startGpu(options) {
  const factory = tf.findBackendFactory(GPU);
  tf.removeBackend(GPU);
  tf.registerBackend(GPU, factory);
  configure({ cpuElements: 0, limits: {}, ...options });
  await useBackend(tf, GPU);
}

/** For `checkProgram`. */
export const GPU_METER = {
  usage() {
    const { tensors, bytes, cpu } = info();
    return { tensors, bytes, cpuBytes: cpu.bytes, packedWeights: cpu.packedWeights };
  },
  steps: () => info().dispatches + info().cpu.stepsRun,
};
