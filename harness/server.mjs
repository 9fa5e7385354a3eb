// Serves one page on localhost, bundled as an application would bundle it, with the models and the photo.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { build } from 'esbuild';
import { inRoot, ROOT } from '../scripts/lib/paths.mjs';
import { readModel, readSamplePhoto } from './assets.mjs';
import { MODEL_NAMES } from './models.mjs';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };
const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

async function bundle(entry) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: { page: entry },
    bundle: true,
    splitting: true,
    format: 'esm',
    outdir: 'build/page',
    write: false,
  });
  return outputFiles.map((file) => [`/${path.basename(file.path)}`, () => file.contents]);
}

function assetRoutes() {
  const stockWasm = (variant) => {
    const file = `tfjs-backend-wasm${variant}.wasm`;
    return [`/${file}`, () => readFileSync(inRoot('node_modules/@tensorflow/tfjs-backend-wasm/dist', file))];
  };
  const photo = readSamplePhoto();
  return [
    ['/index.html', () => '<!doctype html><link rel="icon" href="data:,"><title>Fuselane</title>'],
    ['/photo.json', () => JSON.stringify({ width: photo.width, height: photo.height })],
    ['/photo.bin', () => photo.data],
    ...['', '-simd', '-threaded-simd'].map(stockWasm),
    ...MODEL_NAMES.flatMap((name) => [
      [`/models/${name}.json`, () => JSON.stringify(readModel(name).json)],
      [`/models/${name}.bin`, () => Buffer.from(readModel(name).weights)],
    ]),
  ];
}

/** Serves the module `entry` as /page.js. */
export async function serve(entry, { isolated }) {
  const routes = new Map([...(await bundle(entry)), ...assetRoutes()]);
  const server = createServer(({ url }, response) => {
    const read = routes.get(url);
    const type = TYPES[path.extname(url)] ?? 'application/octet-stream';
    response.writeHead(read ? 200 : 404, { 'Content-Type': type, ...(isolated && ISOLATION) });
    response.end(read?.());
  });
  // A failed set-up must end the process, not leave it serving.
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/index.html`, close: () => server.close() };
}
