// npm run lint: the quick checks first, clang-tidy last.
import { runClangTidy } from './lib/clang-tidy.mjs';
import { configurePreset } from './lib/engines.mjs';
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
  runNode([TSC, '-p', 'tsconfig.json', '--noEmit']);
  step('clang-tidy');
  configurePreset('native');
  await runClangTidy();
});
