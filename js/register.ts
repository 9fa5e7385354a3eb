/** Gives TensorFlow.js a backend and its kernels. */
import { registerBackend, registerKernel } from '@tensorflow/tfjs-core';
import type { FuselaneBackend } from './backend';
import { KERNELS } from './kernels';

export function register(
  name: string,
  start: () => FuselaneBackend | Promise<FuselaneBackend>,
  priority: number,
): void {
  if (registerBackend(name, start, priority)) {
    for (const [kernelName, kernel] of Object.entries(KERNELS)) {
      registerKernel({
        kernelName,
        backendName: name,
        kernelFunc: (call) =>
          kernel(call.backend as FuselaneBackend, call.inputs as never, call.attrs as never),
      });
    }
  }
}
