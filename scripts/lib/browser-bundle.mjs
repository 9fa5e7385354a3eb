// Makes dist/browser/: a module and a classic script for each entry, and the script of the worker threads.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { embedWasm } from './embed-wasm.mjs';
import { inRoot, ROOT } from './paths.mjs';

const FOLDER = inRoot('dist/browser');
const ENTRIES = [
  { source: 'js/browser.ts', module: 'index.mjs', script: 'fuselane.min.js', global: 'fuselane' },
  {
    source: 'js/webgpu/browser.ts',
    module: 'webgpu.mjs',
    script: 'fuselane-webgpu.min.js',
    global: 'fuselaneWebgpu',
  },
];

/** Takes tfjs-core from the global `tf`, which TensorFlow.js's own classic scripts define. */
const globalTf = {
  name: 'global-tf',
  setup(build) {
    build.onResolve({ filter: /^@tensorflow\/tfjs-core$/ }, () => ({ path: 'tf', namespace: 'global' }));
    build.onLoad({ filter: /^/, namespace: 'global' }, () => ({
      contents: `if (!globalThis.tf?.registerBackend) {
          throw new Error('fuselane: load the script of TensorFlow.js, such as tf.min.js, before this one');
        }
        module.exports = globalThis.tf;`,
    }));
  },
};

async function writeWorker() {
  const entryPoints = [inRoot('js/wasm-module.ts')];
  const { outputFiles } = await build({ entryPoints, format: 'esm', write: false });
  const { WEB_WORKER } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  writeFileSync(`${FOLDER}/fuselane-worker.js`, WEB_WORKER);
}

async function bundleEntry(common, { source, module, script, global }) {
  await build({
    ...common,
    entryPoints: [source],
    outfile: `${FOLDER}/${module}`,
    format: 'esm',
    plugins: [embedWasm],
  });
  await build({
    ...common,
    stdin: {
      contents: `import * as api from './${module}';
        globalThis.${global} = api;`,
      resolveDir: FOLDER,
    },
    outfile: `${FOLDER}/${script}`,
    format: 'iife',
    minify: true,
    plugins: [globalTf],
    // A classic script knows its address only while it first runs, and in a worker it has the worker's.
    define: { 'import.meta.url': 'SCRIPT_URL' },
    banner: { js: '{const SCRIPT_URL=globalThis.document?.currentScript?.src??location.href;' },
    footer: { js: '}' },
  });
}

export async function bundleForBrowsers(options) {
  const common = { ...options, absWorkingDir: ROOT, target: 'es2020' };
  for (const entry of ENTRIES) await bundleEntry(common, entry);
  await writeWorker();
}
