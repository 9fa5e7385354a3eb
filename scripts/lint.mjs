// npm run lint: the quick checks first, clang-tidy last.
import { runClangTidy } from './lib/clang-tidy.mjs';
import { configureCodecs } from './lib/codecs.mjs';
import { ensureCudaToolkit } from './lib/cuda-tests.mjs';
import { configurePreset } from './lib/engines.mjs';
import { ensurePython, runPython } from './lib/python.mjs';
import { main, runNode, step } from './lib/run.mjs';
import { BIOME, cppFiles, TSC } from './lib/sources.mjs';
import { ensureToolchain, runTool } from './lib/toolchain.mjs';

await main(async () => {
  ensureToolchain();
  step('clang-format');
  runTool('clang-format', ['--dry-run', '--Werror', ...cppFiles()]);
  step('Biome');
  runNode([BIOME, 'check', '--error-on-warnings']);
  step('tsc');
  // This writes the declarations that the alias packages are checked against.
  runNode([TSC, '-p', 'tsconfig.json']);
  runNode([TSC, '-p', 'packages', '--noEmit']);
  ensurePython();
  step('Ruff');
  runPython(['-m', 'ruff', 'format', '--check']);
  runPython(['-m', 'ruff', 'check']);
  step('mypy');
  runPython(['-m', 'mypy']);
  step('clang-tidy');
  ensureCudaToolkit();
  configurePreset('native');
  configurePreset('python');
  configureCodecs('native');
  await runClangTidy();
});
