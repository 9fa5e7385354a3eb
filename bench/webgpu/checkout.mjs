// What a checkout can install and build for the benchmark. A pack does without.
import { gpuEnv, vulkanLibraries } from '../../harness/gpu-env.mjs';
import { buildPackage } from '../../scripts/lib/engines.mjs';
import { ensureToolchain } from '../../scripts/lib/toolchain.mjs';

/** Gives what findAdapter() needs. */
export function prepareCheckout(build) {
  if (build) {
    ensureToolchain();
    buildPackage();
  }
  return { loader: vulkanLibraries, softwareEnv: gpuEnv };
}
