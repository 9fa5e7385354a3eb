// npm run lint: the quick checks first, clang-tidy last. `--skip-tidy` stops just before it, and `--only-tidy`
// goes on from there.
import { parseArgs } from 'node:util';
import { prepareClangTidy, runClangTidy } from './lib/clang-tidy.mjs';
import { configureCodecs } from './lib/codecs.mjs';
import { ensureCudaToolkit } from './lib/cuda-tests.mjs';
import { configurePreset } from './lib/engines.mjs';
import { ensurePython, runPython } from './lib/python.mjs';
import { main, runNode, step } from './lib/run.mjs';
import { BIOME, cppFiles, TSC } from './lib/sources.mjs';
import { ensureToolchain, runTool } from './lib/toolchain.mjs';

function runQuickChecks() {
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
}

function configureAll() {
  ensureCudaToolkit();
  configurePreset('native');
  configurePreset('python');
  configureCodecs('native');
}

await main(async () => {
  const { values } = parseArgs({
    options: { 'skip-tidy': { type: 'boolean' }, 'only-tidy': { type: 'boolean' } },
  });
  if (!values['only-tidy']) {
    runQuickChecks();
    configureAll();
    prepareClangTidy();
  }
  if (values['skip-tidy']) return;
  step('clang-tidy');
  await runClangTidy();
});
