// npm run format: rewrites C++, JavaScript and TypeScript in the form that the lint expects.
import { main, runNode } from './lib/run.mjs';
import { BIOME, cppFiles } from './lib/sources.mjs';
import { ensureToolchain, runTool } from './lib/toolchain.mjs';

await main(() => {
  ensureToolchain();
  runTool('clang-format', ['-i', ...cppFiles()]);
  runNode([BIOME, 'check', '--write', '--linter-enabled=false']);
});
