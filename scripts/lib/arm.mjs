// Builds for Linux on Arm64 from Linux on x64, and runs the results under qemu.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { ensureEnvironment } from './conda.mjs';
import { buildPreset } from './engines.mjs';
import { inRoot } from './paths.mjs';
import { step, UserError } from './run.mjs';
import { runTool } from './toolchain.mjs';

// cmake/arm64-toolchain.cmake looks here.
const PREFIX = inRoot('.toolchain/arm');
const RUNTIMES = path.join(PREFIX, 'lib/gcc/aarch64-conda-linux-gnu');
// Debian's and Ubuntu's. The toolchain's GoogleTest is a binary for the host.
const GTEST_SOURCE = process.env.FUSELANE_GTEST_SOURCE ?? '/usr/src/googletest';

export const ARM_ADDON = 'dist/native/linux-arm64/fuselane.node';

export function ensureArmToolchain() {
  const platform = `${process.platform}-${process.arch}`;
  if (platform !== 'linux-x64') {
    throw new UserError(`The build for all platforms runs on linux-x64, not on ${platform}.`);
  }
  ensureEnvironment({ file: 'environment-arm.yml', prefix: PREFIX });
}

/** Adds the addon to a dist/ that is assembled already. */
export function addArmAddon() {
  step('Building the Node addon for linux-arm64');
  buildPreset('arm64', 'fuselane_addon');
  cpSync(inRoot('build/arm64/fuselane.node'), inRoot(ARM_ADDON));
}

/** Returns the path of the GoogleTest program. */
export function buildArmTests() {
  if (!existsSync(path.join(GTEST_SOURCE, 'CMakeLists.txt'))) {
    throw new UserError(
      `GoogleTest's source is not in ${GTEST_SOURCE}. Install the package googletest, or set FUSELANE_GTEST_SOURCE.`,
    );
  }
  runTool('cmake', ['--preset', 'arm64', '-Wno-deprecated', `-DFUSELANE_GTEST_SOURCE=${GTEST_SOURCE}`]);
  buildPreset('arm64', 'fuselane_tests');
  return inRoot('build/arm64/fuselane_tests');
}

/** The start of a command that runs an Arm program on the oldest kind of core, with glibc 2.28. */
export function armEmulator() {
  const [runtime] = readdirSync(RUNTIMES);
  return [
    ...[path.join(PREFIX, 'bin/qemu-execve-aarch64'), '-cpu', 'cortex-a53'],
    ...['-L', path.join(PREFIX, 'aarch64-conda-linux-gnu/sysroot')],
    ...['-E', `LD_LIBRARY_PATH=${path.join(RUNTIMES, runtime)}`],
  ];
}
