// Assembles dist/ from js/ and the two engine builds.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { bundleForBrowsers } from './lib/browser-bundle.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const common = { bundle: true, external: ['@tensorflow/tfjs-core'], logLevel: 'warning' };
const forNode = { ...common, platform: 'node', target: 'node20' };

// `import` goes through the CommonJS file, so a program that uses both gets one backend. It is required, not
// imported: on Node 20 an error in an imported CommonJS file ends the process even where it is caught.
function bundleEntry(name, source, exports) {
  buildSync({ ...forNode, entryPoints: [`js/${source}.ts`], outfile: `dist/${name}.cjs` });
  writeFileSync(
    `dist/${name}.mjs`,
    `import { createRequire } from 'node:module';

export const { ${exports} } = createRequire(import.meta.url)('./${name}.cjs');
`,
  );
  writeFileSync(`dist/${name}.d.mts`, `export * from './types/${source}.js';\n`);
}

bundleEntry('node', 'node', 'configure, foPool, info, profile, qrnn');
bundleEntry('webgpu', 'webgpu/node', 'configure, info, listShaders, loadWorkgroups, tuneWorkgroups');
buildSync({
  ...forNode,
  entryPoints: ['js/webgpu/node-worker.ts'],
  outfile: 'dist/webgpu-worker.mjs',
  format: 'esm',
  external: ['webgpu'],
});
buildSync({
  ...forNode,
  entryPoints: ['js/cli/main.ts'],
  outfile: 'dist/cli.cjs',
  banner: { js: '#!/usr/bin/env node' },
});
chmodSync('dist/cli.cjs', 0o755);
buildSync({ ...forNode, entryPoints: ['js/cli/trial-process.ts'], outfile: 'dist/cli-trial.cjs' });
// For the peers of the WebGPU benchmark.
buildSync({
  ...forNode,
  entryPoints: ['js/webgpu/node-polling.ts'],
  outdir: 'build',
  outExtension: { '.js': '.mjs' },
  format: 'esm',
});
await bundleForBrowsers(common);
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', '.'], { stdio: 'inherit' });

cpSync('build/native/fuselane.node', `dist/native/${process.platform}-${process.arch}/fuselane.node`);
for (const build of ['simd', 'relaxed', 'webgpu']) {
  cpSync(`build/wasm/fuselane-${build}.wasm`, `dist/wasm/fuselane-${build}.wasm`);
}
