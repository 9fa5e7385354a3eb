// Assembles dist/ from js/ and the two engine builds.
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { bundleForBrowsers } from './lib/browser-bundle.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const common = { bundle: true, external: ['@tensorflow/tfjs-core'], logLevel: 'warning' };
buildSync({
  ...common,
  entryPoints: ['js/node.ts'],
  outfile: 'dist/node.cjs',
  platform: 'node',
  target: 'node20',
});
await bundleForBrowsers(common);

// `import` goes through the CommonJS file, so a program that uses both gets one backend. It is required, not
// imported: on Node 20 an error in an imported CommonJS file ends the process even where it is caught.
writeFileSync(
  'dist/node.mjs',
  `import { createRequire } from 'node:module';

export const { configure, foPool, info, qrnn } = createRequire(import.meta.url)('./node.cjs');
`,
);
writeFileSync('dist/node.d.mts', "export * from './types/node.js';\n");
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', '.'], { stdio: 'inherit' });

cpSync('build/native/fuselane.node', `dist/native/${process.platform}-${process.arch}/fuselane.node`);
for (const build of ['simd', 'relaxed']) {
  cpSync(`build/wasm/fuselane-${build}.wasm`, `dist/wasm/fuselane-${build}.wasm`);
}
