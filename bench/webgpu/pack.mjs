// Copies the part of the checkout that the benchmark reads. Files keep their places, so the same code runs.
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { listModelFiles } from '../../harness/assets.mjs';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';
import { UserError } from '../../scripts/lib/run.mjs';
import { PRODUCTS } from './cases.mjs';
import { ONNXRUNTIME_WASM } from './onnxruntime.mjs';
import { LOADER_FOLDER, MANIFEST } from './packed.mjs';

const PLATFORM = `${process.platform}-${process.arch}`;

const LAUNCHER = `#!/bin/sh
# Runs the benchmark. --help lists its options.
here=$(dirname "$(readlink -f "$0")")
PATH=$here/bin:$PATH
command -v node >/dev/null || { echo 'This needs Node 20 or later. Install it, or pack with --node.' >&2; exit 1; }
exec node "$here/scripts/bench-webgpu.mjs" "$@"
`;

/** All code that the entries import, at any depth. */
async function listCode() {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    // The last two are loaded by their paths.
    entryPoints: [
      'scripts/bench-webgpu.mjs',
      'bench/webgpu/in-node.mjs',
      'dist/webgpu-worker.mjs',
      'dist/*.cjs',
    ],
    external: ['*/checkout.mjs'],
    // Resolves as Node does.
    ...{ platform: 'node', format: 'esm', mainFields: ['main'], conditions: [], preserveSymlinks: true },
    ...{ bundle: true, metafile: true, write: false, outdir: 'unused', logLevel: 'error' },
  });
  return Object.keys(metafile.inputs).map((file) => inRoot(file));
}

const listData = (cases) => [
  inRoot('dist/native', PLATFORM, 'fuselane.node'),
  inRoot('node_modules/webgpu/dist', PLATFORM, 'dawn.node'),
  ...cases.flatMap((name) => (name in PRODUCTS ? `${ONNXRUNTIME_WASM}.wasm` : listModelFiles(name))),
];

/** The manifests that tell Node how to load `file`, and the licences beside them. */
function listCompanions(file) {
  const folder = path.dirname(file);
  const names = readdirSync(folder).filter((name) => /^(package\.json$|licen[cs]e|notice)/i.test(name));
  return [
    ...names.map((name) => path.join(folder, name)),
    ...(folder === ROOT ? [] : listCompanions(folder)),
  ];
}

/** Returns its size in bytes. `loader` is the folder of Vulkan's loader. */
export async function writePack(folder, { cases, loader, withNode }) {
  if (existsSync(folder) && readdirSync(folder).length > 0 && !existsSync(path.join(folder, MANIFEST)))
    throw new UserError(`${folder} is not a pack, so it is left as it is.`);
  const needed = [...(await listCode()), ...listData(cases)];
  const files = new Set([...needed, ...needed.flatMap(listCompanions)]);
  const copies = [
    ...[...files].sort().map((file) => [file, path.relative(ROOT, file)]),
    [path.join(loader, 'libvulkan.so.1'), `${LOADER_FOLDER}/libvulkan.so.1`],
    ...(withNode ? [[process.execPath, 'bin/node']] : []),
  ];
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(folder, MANIFEST), `${JSON.stringify({ platform: PLATFORM, cases }, null, 2)}\n`);
  writeFileSync(path.join(folder, 'run'), LAUNCHER, { mode: 0o755 });
  for (const [from, to] of copies)
    cpSync(from, path.join(folder, to), { dereference: true, recursive: true });
  return copies.reduce((sum, [from]) => sum + statSync(from).size, 0);
}
