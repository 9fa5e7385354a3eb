// Assembles dist/ of the two alias packages. Their types need the root's dist/, so that is bundled first.
import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { buildCodecs } from './codecs.mjs';
import { inRoot } from './paths.mjs';
import { runSetup, step } from './run.mjs';
import { TSC } from './sources.mjs';

const TYPES = inRoot('build/alias-types');
const NODE = { format: 'cjs', platform: 'node', target: 'node20' };
const EMPTY_WASM = Buffer.from('\0asm\x01\0\0\0', 'latin1');

/** Empties a package's dist/ but for the codecs, which take long to build, and puts its types there. */
function prepare(name) {
  const dist = inRoot('packages', name, 'dist');
  for (const entry of existsSync(dist) ? readdirSync(dist) : []) {
    if (entry !== 'codecs') rmSync(path.join(dist, entry), { recursive: true });
  }
  cpSync(path.join(TYPES, 'packages', name, 'src'), dist, { recursive: true });
  cpSync(inRoot('LICENSE'), path.join(dist, 'LICENSE'));
  return (file) => path.join(dist, file);
}

function bundle(outfile, options) {
  // The scripts load this file before they have installed esbuild.
  const { buildSync } = createRequire(import.meta.url)('esbuild');
  buildSync({
    entryPoints: [path.join(outfile, '../../src/index.ts')],
    outfile,
    bundle: true,
    external: ['@tensorflow/*', 'fuselane'],
    logLevel: 'warning',
    ...options,
  });
}

function buildNodeAlias() {
  const inDist = prepare('fuselane-tfjs-node');
  // Its one dependency exports all of tfjs-core, which a strict installer would not let it reach.
  bundle(inDist('index.js'), { ...NODE, alias: { '@tensorflow/tfjs-core': '@tensorflow/tfjs' } });
}

function buildWasmAlias() {
  const inDist = prepare('fuselane-tfjs-backend-wasm');
  bundle(inDist('index.js'), NODE);
  bundle(inDist('index.mjs'), { format: 'esm', target: 'es2020' });
  cpSync(inDist('index.d.ts'), inDist('index.d.mts'));
  // Programs import or copy the stock binaries for setWasmPaths(), and would not build without such files.
  for (const variant of ['', '-simd', '-threaded-simd']) {
    writeFileSync(inDist(`tfjs-backend-wasm${variant}.wasm`), EMPTY_WASM);
  }
}

export function buildAliases() {
  buildCodecs();
  step('Bundling the alias packages');
  rmSync(TYPES, { recursive: true, force: true });
  runSetup(process.execPath, [TSC, '-p', 'packages']);
  buildNodeAlias();
  buildWasmAlias();
}
