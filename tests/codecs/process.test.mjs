// What decoding does to the process around it, and the page and the benchmark that describe it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { OURS, openDecoder, ourEnv, PACKAGE } from './decoders.mjs';
import { readPictures } from './pictures.mjs';

const MB = 2 ** 20;
const PLATFORM = `${process.platform}-${process.arch}`;
const pictures = readPictures('kinds');
const photos = readPictures('photos');
const samples = ['wide.jpg', 'rgba-8.png', 'animated-whole.gif', 'RGB.bmp', 'lossy-RGBA.webp'].map(
  (name) => pictures[name],
);
const scratch = mkdtempSync(path.join(tmpdir(), 'fuselane-pictures-'));
after(() => rmSync(scratch, { recursive: true }));

for (const engine of OURS) {
  describe(`on ${engine}`, () => {
    const decoder = openDecoder(engine);
    after(() => decoder.close());

    it("runs the engine's kind of codecs, and installs no handler", async () => {
      const hasAddon = engine === 'native' && PLATFORM === 'linux-x64';
      assert.deepEqual(await decoder.call('effects', samples[0]), { newHandlers: [], hasAddon });
    });

    it('gives each tensor its own pixels, on any backend', async () => {
      const alone = [];
      for (const file of samples) alone.push((await decoder.decode('decodeImage', file)).values);
      for (const backend of ['tensorflow', 'cpu']) {
        const together = await decoder.call('decodeTogether', backend, samples);
        assert.deepEqual(
          together.map(({ values }) => values),
          alone,
        );
      }
    });

    it('takes an ArrayBuffer, and a view into a larger buffer', async () => {
      const padded = new Uint8Array(samples[0].length + 9).fill(1);
      padded.set(samples[0], 3);
      const inputs = [samples[0], new Uint8Array(samples[0]).buffer, padded.subarray(3, -6)];
      const [plain, ...others] = await decoder.call('decodeEach', 'decodeImage', inputs);
      assert.deepEqual(plain.shape, [70, 301, 3]);
      assert.deepEqual(others, [plain, plain]);
    });

    it('leaks nothing, when it succeeds or when it fails', async () => {
      const whole = Object.entries(photos)
        .filter(([name]) => name.startsWith('224'))
        .map(([, file]) => file);
      const spoilt = whole.flatMap((file) => [
        file.subarray(0, -500),
        Buffer.from(file).fill(255, 4000, 4400),
      ]);
      const before = await decoder.call('memoryAfter', [...whole, ...spoilt], 20, 0);
      const later = await decoder.call('memoryAfter', [...whole, ...spoilt], 100, 0);
      assert.equal(later.numTensors, 0);
      // One picture's coefficients or canvas in each round would be 15 MB or more.
      assert.ok(
        later.resident - before.resident < 10 * MB,
        `grew by ${(later.resident - before.resident) / MB} MB`,
      );
    });

    it("returns a large picture's memory once it is idle", async () => {
      const busy = await decoder.call('memoryAfter', [photos['1920x1080.jpg']], 1, 0);
      const idle = await decoder.call('memoryAfter', [], 0, 1100);
      assert.ok(
        busy.resident - idle.resident > 20 * MB,
        `returned ${(busy.resident - idle.resident) / MB} MB`,
      );
    });

    it('decodes in worker threads at once', async () => {
      const sums = [];
      for (const file of samples)
        sums.push((await decoder.decode('decodeImage', file)).values.reduce((a, b) => a + b));
      assert.deepEqual((await decoder.call('inWorkers', samples, 2)).flat(), Array(20).fill(sums));
    });
  });
}

describe('the package', () => {
  it('decodes in WebAssembly where its addon cannot load', async (t) => {
    const folder = path.join(scratch, 'copy');
    for (const part of ['package.json', 'dist'])
      cpSync(path.join(PACKAGE, part), path.join(folder, part), { recursive: true });
    mkdirSync(path.join(folder, 'dist/codecs', PLATFORM), { recursive: true });
    writeFileSync(path.join(folder, 'dist/codecs', PLATFORM, 'codecs.node'), 'for another C library');
    const decoder = openDecoder('native', { folder });
    t.after(() => decoder.close());
    assert.deepEqual((await decoder.decode('decodeImage', samples[0])).shape, [70, 301, 3]);
    assert.equal((await decoder.call('effects', samples[0])).hasAddon, false);
  });

  it('ships the licence of each library', () => {
    const shipped = readdirSync(path.join(PACKAGE, 'dist/codecs/licenses'));
    for (const name of ['libjpeg-turbo', 'libpng', 'zlib', 'libwebp', 'wuffs', 'musl'])
      assert.ok(shipped.includes(`${name}.txt`), name);
  });

  it('prints what the example of docs/images.md shows, and exits', () => {
    const [, code] = readFileSync(inRoot('docs/images.md'), 'utf8').match(/```js\n(.*?)```/s);
    mkdirSync(path.join(scratch, 'node_modules/@tensorflow'), { recursive: true });
    symlinkSync(PACKAGE, path.join(scratch, 'node_modules/@tensorflow/tfjs-node'));
    writeFileSync(path.join(scratch, 'photo.jpg'), photos['1920x1080.jpg']);
    const options = { cwd: scratch, env: ourEnv('native'), input: code, encoding: 'utf8' };
    const printed = execFileSync(process.execPath, ['--input-type=module'], options);
    assert.deepEqual(
      printed.trim().split('\n'),
      [...code.matchAll(/log\(.*\/\/ (.*)/g)].map(([, shown]) => shown),
    );
    assert.equal(readFileSync(path.join(scratch, 'small.png')).toString('latin1', 1, 4), 'PNG');
  });

  it('classifies a JPEG as tfjs-node does, in the benchmark', () => {
    const args = [inRoot('bench/decode.mjs'), '--only', 'classification', '--seconds', '0.01'];
    assert.match(
      execFileSync(process.execPath, args, { encoding: 'utf8' }),
      /classification \| [\d.]+( \| [\d.]+ \([\d.]+x\)){2} \|/,
    );
  });
});
