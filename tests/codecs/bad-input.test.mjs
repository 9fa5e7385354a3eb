// Cut, oversized, damaged and mistaken input: an error that names the cause, quickly, and never a crash.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { randomStream } from '../../harness/image.mjs';
import { claiming, mutated } from './damage.mjs';
import { OURS, openDecoder } from './decoders.mjs';
import { readPictures } from './pictures.mjs';

const pictures = readPictures('kinds');
const files = Object.entries(pictures).filter(([name]) => !name.endsWith('.rgba'));
const ALL = process.env.FUSELANE_TEST_ALL === '1';
const MUTANTS_PER_FILE = ALL ? 600 : 15;
// Filling a picture at the limit takes over a second.
const QUICK_MS = 250;

const CUT = [
  ...['sampled-2x2.jpg', 'progressive.jpg', 'arithmetic.jpg', 'restarts.jpg', 'cmyk.jpg'],
  ...['rgb-8.png', 'palette-2-interlaced.png', 'text.png', 'still.gif', 'animated-patches.gif'],
  ...['RGB.bmp', 'masks.bmp', 'lossy-RGBA.webp', 'lossless-RGB.webp', 'animated-lossy-RGB.webp'],
];

/** A GIF whose frames each claim the whole screen, and hold no pixels. */
function emptyFrames(count, side) {
  const size = Buffer.from(Uint16Array.of(side, side).buffer);
  const frame = [0x2c, 0, 0, 0, 0, ...size, 0, 2, 0];
  return Buffer.from([
    ...Buffer.from('GIF89a'),
    ...size,
    0x80,
    0,
    0,
    0,
    0,
    0,
    9,
    9,
    9,
    ...Array(count).fill(frame).flat(),
    0x3b,
  ]);
}

for (const engine of OURS) {
  describe(`on ${engine}`, () => {
    const decoder = openDecoder(engine);
    after(() => decoder.close());

    async function assertRefused(cause, name, ...args) {
      const { error, cpuMs } = await decoder.decode(name, ...args);
      assert.match(error ?? 'no error', cause);
      assert.ok(error.startsWith(`${name}: `), error);
      assert.ok(cpuMs < QUICK_MS, `${error} took ${cpuMs} ms`);
    }

    it('says that a file is cut, wherever it is cut', async () => {
      for (const name of CUT) {
        const file = pictures[name];
        const step = ALL ? 1 : 101;
        const lengths = [...file.keys()].filter(
          (n) => n >= 12 && (n < 40 || n % step === 0 || n > file.length - 20),
        );
        const results = await decoder.call(
          'decodeEach',
          'decodeImage',
          lengths.map((n) => file.subarray(0, n)),
        );
        results.forEach(({ error }, i) => {
          assert.match(
            error ?? 'no error',
            new RegExp(`is cut short: it ends after ${lengths[i]} bytes`),
            `${name} at ${lengths[i]}: ${error}`,
          );
        });
      }
    });

    it('refuses a size past the limits', async () => {
      for (const name of [
        'wide.jpg',
        'progressive.jpg',
        'rgb-8.png',
        'still.gif',
        'RGB.bmp',
        'animated-lossy-RGB.webp',
      ]) {
        const file = claiming(name, pictures[name], 60_000, 3000);
        await assertRefused(
          /60000 x 3000 pixels is past the limit of 536870911 values/,
          'decodeImage',
          file,
          3,
        );
      }
      for (const name of ['rgb-8.png', 'RGB.bmp']) {
        for (const side of [1_000_001, 2 ** 31 - 1]) {
          await assertRefused(
            /past the limit of 1000000 for a side/,
            'decodeImage',
            claiming(name, pictures[name], side, side),
          );
        }
      }
      await assertRefused(/past the limit .* frames: 2000/, 'decodeGif', emptyFrames(2000, 300));
      // A ratio does not shrink what a progressive file needs.
      await assertRefused(
        /past the limit/,
        'decodeJpeg',
        claiming('.jpg', pictures['progressive.jpg'], 60_000, 60_000),
        0,
        8,
      );
    });

    it('refuses quickly a short file that claims a size within them', async () => {
      for (const name of ['wide.jpg', 'rgb-8.png', 'RGB.bmp']) {
        const file = claiming(name, pictures[name], 13_000, 13_000);
        await assertRefused(/cut short|damaged/, 'decodeImage', file.subarray(0, -2));
      }
    });

    it('refuses a JPEG of endless scans', async () => {
      const file = pictures['progressive.jpg'];
      const lastScan = file.subarray(file.lastIndexOf(Buffer.of(0xff, 0xda)), -2);
      const endless = Buffer.concat([file.subarray(0, -2), ...Array(500).fill(lastScan), file.subarray(-2)]);
      await assertRefused(/past the limit of 500 scans/, 'decodeJpeg', endless);
    });

    it('names what it was given in place of a picture', async () => {
      const png = pictures['rgb-8.png'];
      const causes = [
        ['photo.jpg', /takes a file's bytes .* not 'photo.jpg'/],
        [undefined, /not undefined/],
        [new Float32Array(4), /not \[?Float32Array/],
        [Buffer.alloc(0), /it is empty/],
        [Buffer.from('\ufeff\r\n<!doctype html>'), /HTML/],
        [Buffer.from(png.toString('base64')), /base64/],
        [Buffer.from('\0\0\0\x18ftypheic\0\0\0\0'), /HEIC/],
        [Buffer.from(png.toString('utf8')), /unsupported image type.* start with efbfbd50/],
        [
          Buffer.from(png.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'),
          /PNG is damaged: .*ASCII conversion/,
        ],
        [Buffer.from(png).fill(7, 100, 104), /PNG is damaged: IDAT/],
        [claiming('.bmp', pictures['RGB.bmp'], -5, 7), /BMP is empty/],
        [emptyFrames(0, 9), /GIF is empty/],
        [pictures['12-bit.jpg'], /12-bit samples/],
        [pictures['1-bit.bmp'], /bit depth of 1,/],
        [Buffer.from(pictures['L.bmp']).fill(1, 30, 31), /compression method 1,/],
      ];
      for (const [input, cause] of causes) await assertRefused(cause, 'decodeImage', input);
      await assertRefused(
        /channels of a JPEG must be 0, 1 or 3, not 4/,
        'decodeImage',
        pictures['wide.jpg'],
        4,
      );
      await assertRefused(/channels of a CMYK JPEG/, 'decodeImage', pictures['cmyk.jpg'], 1);
      await assertRefused(/has 3 frames/, 'decodePng', pictures['animated-whole.gif']);
    });

    it('survives seeded mutations, and shows no earlier picture through them', async () => {
      const random = randomStream(6);
      const good = await decoder.call(
        'decodeEach',
        'decodeImage',
        files.map(([, file]) => file),
      );
      const counts = { decoded: 0, refused: 0 };
      for (const [name, file] of files) {
        const mutants = Array.from({ length: MUTANTS_PER_FILE }, () => mutated(name, file, random));
        const options = name.endsWith('.jpg')
          ? [0, 2 ** Math.floor(4 * random() ** 3), random() < 0.7, random() < 0.3, random() < 0.7 ? 1 : 0]
          : [];
        const decodeEach = (list) =>
          decoder.call('decodeEach', options.length > 0 ? 'decodeJpeg' : 'decodeImage', list, ...options);
        const results = await decodeEach(mutants);
        for (const { error } of results) {
          counts[error ? 'refused' : 'decoded']++;
          // A trap of WebAssembly says none of these.
          if (error)
            assert.match(
              error,
              /^decode\w+: (the (JPEG|PNG|GIF|BMP|WebP) |Expected image|channels of)/,
              `${name}: ${error}`,
            );
        }
        // Memory that a decoder fails to write would now hold another picture.
        const decoded = [...results.keys()].filter((i) => !results[i].error).reverse();
        assert.deepEqual(
          await decodeEach(decoded.map((i) => mutants[i])),
          decoded.map((i) => results[i]),
          name,
        );
      }
      assert.ok(
        Math.min(counts.decoded, counts.refused) > (files.length * MUTANTS_PER_FILE) / 10,
        JSON.stringify(counts),
      );
      assert.deepEqual(
        await decoder.call(
          'decodeEach',
          'decodeImage',
          files.map(([, file]) => file),
        ),
        good,
      );
    });

    it('has printed nothing', () => assert.equal(decoder.printed(), ''));
  });
}
