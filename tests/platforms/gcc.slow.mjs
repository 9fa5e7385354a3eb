// The whole library, built by the system's GCC with no preset, as docs/c-api.md says.
import { availableParallelism } from 'node:os';
import { it } from 'node:test';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';
import { assertExampleRuns, CMAKE, installLibrary, NINJA } from './cmake.mjs';
import { lacks, output } from './support.mjs';

it('builds and installs with GCC, and serves both examples', { skip: lacks('g++') }, () => {
  const build = inRoot('build/gcc');
  output([CMAKE, '-S', ROOT, '-B', build, ...NINJA, '-DCMAKE_C_COMPILER=gcc', '-DCMAKE_CXX_COMPILER=g++']);
  output([CMAKE, '--build', build, `-j${availableParallelism()}`]);
  const prefix = installLibrary(build);
  assertExampleRuns('c', 'gcc', prefix);
  assertExampleRuns('cpp', 'g++', prefix);
});
