// Serves one page on localhost, bundled as an application would bundle it, with the models and the photo.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { build } from 'esbuild';
import { inRoot, ROOT } from '../scripts/lib/paths.mjs';
import { readModel, readSamplePhoto } from './assets.mjs';
import { MODEL_NAMES } from './models.mjs';

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.jpg': 'image/jpeg',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};
export const typeOf = (file) => TYPES[path.extname(file)] ?? 'application/octet-stream';

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

async function bundle(entryPoints) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints,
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

/** Listens on localhost only. Port 0 is any free one. */
export async function listen(server, port = 0) {
  // A failed set-up must end the process, not leave it serving.
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * Serves the module `entry` as /page.js, and `worker` as /worker.js. `files` holds more routes, as
 * `[path, read]`, which win over the usual ones.
 */
export async function serve(entry, { isolated, worker, files = [], port }) {
  const scripts = await bundle({ page: entry, ...(worker && { worker }) });
  const routes = new Map([...scripts, ...assetRoutes(), ...files]);
  const server = createServer(({ url }, response) => {
    const file = url.split('?')[0].replace(/^\/$/, '/index.html');
    const read = routes.get(file);
    response.writeHead(read ? 200 : 404, { 'Content-Type': typeOf(file), ...(isolated && ISOLATION) });
    response.end(read?.());
  });
  return { url: `${await listen(server, port)}/`, close: () => server.close(), server };
}
