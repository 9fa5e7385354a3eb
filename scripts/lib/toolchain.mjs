// Installs the compilers and the npm packages, and gives the environment that the compilers run in.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ensureEnvironment } from './conda.mjs';
import { inRoot, TOOLCHAIN } from './paths.mjs';
import { runSetup, step, UserError } from './run.mjs';
import { makeIfStale } from './stamp.mjs';

// glibc 2.28 is the oldest that Node 20 runs on, so an addon built against it loads wherever Node does.
const PLATFORM_PACKAGES = {
  'linux-x64': ['sysroot_linux-64=2.28'],
  'linux-arm64': ['sysroot_linux-aarch64=2.28'],
  'darwin-x64': [],
  'darwin-arm64': [],
};

export const TOOLCHAIN_ENV = {
  ...process.env,
  PATH: [path.join(TOOLCHAIN, 'bin'), process.env.PATH].join(path.delimiter),
  CONDA_PREFIX: TOOLCHAIN,
  // conda-forge's Emscripten fails at -O3 with the Binaryen that it comes with.
  EM_BINARYEN_ROOT: inRoot('node_modules/binaryen'),
};

export const tool = (name) => path.join(TOOLCHAIN, 'bin', name);

export function runTool(name, args) {
  runSetup(tool(name), args, { env: TOOLCHAIN_ENV });
}

export function ensureToolchain() {
  const platform = `${process.platform}-${process.arch}`;
  const extraPackages = PLATFORM_PACKAGES[platform];
  if (!extraPackages) {
    throw new UserError(`Fuselane builds on Linux and macOS (x64 or arm64) and in WSL, not on ${platform}.`);
  }
  // First, so that a user without micromamba hears of it before any download.
  ensureEnvironment({ file: 'environment.yml', prefix: TOOLCHAIN, extraPackages });
  makeIfStale(inRoot('node_modules'), [platform, readFileSync(inRoot('package-lock.json'))], () => {
    step('Installing the npm packages');
    runSetup('npm', ['ci', '--ignore-scripts', '--include=dev']);
  });
}
