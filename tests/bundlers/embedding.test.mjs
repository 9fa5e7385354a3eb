import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { it } from 'node:test';
import { build } from 'esbuild';
import fc from 'fast-check';
import { makePatch } from '../../scripts/lib/binary-patch.mjs';
import { embedWasm } from '../../scripts/lib/embed-wasm.mjs';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';

async function load(contents, resolveDir) {
  const options = { bundle: true, format: 'esm', write: false, plugins: [embedWasm] };
  const { outputFiles } = await build({ ...options, stdin: { contents, resolveDir } });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

it('both builds come back from the bundle byte for byte', async (t) => {
  const folder = mkdtempSync(path.join(tmpdir(), 'fuselane-embed-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const files = {};
  for (const name of ['relaxed', 'simd']) {
    files[name] = readFileSync(inRoot(`dist/wasm/fuselane-${name}.wasm`));
    writeFileSync(path.join(folder, `${name}.wasm`), files[name]);
  }
  const embedded = await load(
    `export { default as relaxed } from './relaxed.wasm';
     export { default as simd } from './simd.wasm' with { base: './relaxed.wasm' };`,
    folder,
  );
  for (const [name, bytes] of Object.entries(files)) assert.ok(bytes.equals(await embedded[name]()), name);
});

it('a patch restores any edit of any bytes', async () => {
  const { applyPatch } = await load("export * from './js/wasm-embedded';", ROOT);
  const bytes = (maxLength) => fc.uint8Array({ maxLength, size: 'max' });
  const pieces = fc.array(fc.oneof(bytes(20), fc.tuple(fc.nat(300), fc.nat(100))));
  const restores = fc.property(bytes(300), pieces, (base, list) => {
    const parts = list.map((piece) =>
      Array.isArray(piece) ? base.subarray(piece[0], piece[0] + piece[1]) : piece,
    );
    const target = Buffer.concat(parts);
    return target.equals(applyPatch(base, new Uint8Array(makePatch(Buffer.from(base), target))));
  });
  fc.assert(restores, { seed: 1, numRuns: 500 });
});
