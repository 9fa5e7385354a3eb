// An esbuild plugin that embeds .wasm files in JavaScript, where no application's bundler can lose them.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { makePatch } from './binary-patch.mjs';
import { ROOT } from './paths.mjs';

// A server's gzip takes back all that base64 adds to deflated bytes, and the text is short where none does.
const pack = (bytes) => JSON.stringify(deflateSync(bytes, { level: 9 }).toString('base64'));

function whole(file) {
  return `import { unpack } from './js/wasm-embedded';
    export default () => unpack(${pack(readFileSync(file))});`;
}

function patched(file, base) {
  const patch = makePatch(readFileSync(base), readFileSync(file));
  return `import { applyPatch, unpack } from './js/wasm-embedded';
    import base from ${JSON.stringify(base)};
    export default async () => applyPatch(await base(), await unpack(${pack(patch)}));`;
}

/**
 * `import load from './a.wasm'` gives a function whose promise holds the file's bytes. With the attribute
 * `with { base: './b.wasm' }`, only what differs from that file, in the same folder, is embedded.
 */
export const embedWasm = {
  name: 'embed-wasm',
  setup(build) {
    build.onLoad({ filter: /\.wasm$/ }, ({ path: file, with: { base } }) => ({
      contents: base ? patched(file, path.resolve(path.dirname(file), base)) : whole(file),
      resolveDir: ROOT,
    }));
  },
};
