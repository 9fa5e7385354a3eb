// The environment in which a Node process finds a WebGPU adapter on a Linux machine with no GPU.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ensureEnvironment } from '../scripts/lib/conda.mjs';
import { inRoot } from '../scripts/lib/paths.mjs';

const PREFIX = inRoot('.toolchain/gpu');

/** Installs Vulkan's loader and Mesa's lavapipe if need be, and gives their folder. */
export function vulkanLibraries() {
  ensureEnvironment({ file: 'environment-gpu.yml', prefix: PREFIX });
  return path.join(PREFIX, 'lib');
}

/** With FUSELANE_REAL_GPU=1, and off Linux, the machine's own GPU is used. */
export function gpuEnv() {
  if (process.env.FUSELANE_REAL_GPU === '1' || process.platform !== 'linux') return process.env;
  const libraries = vulkanLibraries();
  const drivers = path.join(PREFIX, 'share/vulkan/icd.d');
  return {
    ...process.env,
    VK_ICD_FILENAMES: path.join(drivers, readdirSync(drivers)[0]),
    // For the Vulkan loader, which Dawn opens by name.
    LD_LIBRARY_PATH: libraries,
  };
}
