// Installs the library from a build folder, and builds the projects of examples/cmake against it.
import assert from 'node:assert/strict';
import { cpSync, renameSync } from 'node:fs';
import path from 'node:path';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { tool } from '../../scripts/lib/toolchain.mjs';
import { scratchFolder } from '../package/consumer.mjs';
import { output } from './support.mjs';

export const CMAKE = tool('cmake');
export const NINJA = ['-GNinja', `-DCMAKE_MAKE_PROGRAM=${tool('ninja')}`];

/** Returns the prefix, which is moved after the install: nothing may depend on where it was. */
export function installLibrary(build) {
  const [first, prefix] = ['first', 'the prefix'].map((name) => path.join(scratchFolder(), name));
  output([CMAKE, '--install', build, '--prefix', first]);
  renameSync(first, prefix);
  return prefix;
}

export function assertExampleRuns(language, compiler, prefix) {
  const cwd = scratchFolder();
  cpSync(inRoot('examples/cmake', language), cwd, { recursive: true });
  const variable = language === 'c' ? 'CMAKE_C' : 'CMAKE_CXX';
  const settings = [
    `-D${variable}_COMPILER=${compiler}`,
    `-D${variable}_FLAGS=-Wall -Wextra -pedantic -Werror`,
  ];
  output([CMAKE, '-B', 'build', ...NINJA, `-DCMAKE_PREFIX_PATH=${prefix}`, ...settings], { cwd });
  output([CMAKE, '--build', 'build'], { cwd });
  const printed = output([path.join(cwd, 'build/example')], { env: {} });
  assert.equal(printed, 'conv2d: 11 14 20 23\nmatmul: 19 0 43 2\nfo_pool: 1 2.5 5.25\n');
}
