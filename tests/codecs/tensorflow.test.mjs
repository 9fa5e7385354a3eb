// Every kind of picture, under every option, against the real tfjs-node. Nothing may differ by even 1.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, it } from 'node:test';
import { SAMPLE_PHOTO } from '../../harness/assets.mjs';
import { randomStream } from '../../harness/image.mjs';
import { OURS, openDecoder } from './decoders.mjs';
import { readPictures } from './pictures.mjs';

const pictures = readPictures('kinds');
const named = (suffix) => Object.entries(pictures).filter(([name]) => name.endsWith(suffix));
const stock = openDecoder('tfjs-node');
const ours = OURS.map((name) => ({ name, ...openDecoder(name) }));
after(() => {
  for (const decoder of [stock, ...ours]) decoder.close();
});

const product = (...lists) =>
  lists.reduce((rows, list) => rows.flatMap((row) => list.map((x) => [...row, x])), [[]]);

function assertSame(actual, expected, label) {
  assert.equal(actual.error, undefined, `${label}: ${actual.error}`);
  assert.deepEqual(
    [actual.dtype, actual.shape],
    [expected.dtype, expected.shape],
    `${label}: [${actual.shape}]`,
  );
  const [got, wanted] = [actual, expected].map(({ values, bytes }) => values ?? bytes);
  const at = wanted.findIndex((value, i) => value !== got[i]);
  assert.equal(at, -1, `${label}: element ${at} is ${got[at]}, not ${wanted[at]}`);
  assert.equal(got.length, wanted.length, label);
}

/** Both give the same, or both refuse. Returns whether there was a result. */
async function compare(call, name, input, ...args) {
  const [expected, ...actuals] = await Promise.all(
    [stock, ...ours].map((each) => each.call(call, name, input, ...args)),
  );
  actuals.forEach((actual, i) => {
    const label = `${ours[i].name} ${name}(${JSON.stringify(args).slice(1, -1).slice(0, 80)})`;
    if (expected.error)
      assert.match(actual.error ?? 'no error', new RegExp(`^${name}: `), `${label}: ${expected.error}`);
    else assertSame(actual, expected, label);
  });
  return !expected.error;
}

const REFUSED = ['12-bit.jpg', '1-bit.bmp'];

describe('decoding', () => {
  for (const [suffix, own] of Object.entries({
    jpg: 'decodeJpeg',
    png: 'decodePng',
    bmp: 'decodeBmp',
    gif: 'decodeGif',
  })) {
    for (const [name, file] of named(`.${suffix}`)) {
      it(name, async () => {
        assert.equal(await compare('decode', own, file), !REFUSED.includes(name));
        for (const channels of [undefined, 0, 1, 2, 3, 4])
          await compare('decode', 'decodeImage', file, channels);
        await compare('decode', 'decodeImage', file, 0, 'int32', false);
        await compare('decode', own, file, 3);
      });
    }
  }

  it('a photo', async () => assert.ok(await compare('decode', 'decodeImage', readFileSync(SAMPLE_PHOTO))));

  for (const [name, file] of named('.jpg')) {
    it(`${name} under every option`, async () => {
      for (const [channels, ratio, fancy, dct] of product(
        [0, 1],
        [1, 2, 4, 8],
        [true, false],
        ['INTEGER_FAST', 'INTEGER_ACCURATE'],
      )) {
        await compare('decode', 'decodeJpeg', file, channels, ratio, fancy, false, 1, dct);
      }
    });
  }

  it("takes each other's formats", async () => {
    for (const name of ['decodeJpeg', 'decodePng', 'decodeGif']) {
      for (const file of ['grayscale.jpg', 'rgba-8.png', 'still.gif', 'animated-whole.gif']) {
        await compare('decode', name, pictures[file]);
      }
    }
  });

  it('refuses the same options', async () => {
    const calls = [
      ['decodeJpeg', 0, 3],
      ['decodeJpeg', 0, 1, true, false, 1, 'FLOAT'],
      ['decodeJpeg', -1],
      ['decodePng', 0, 'float32'],
      ['decodeImage', 0, 'float32'],
    ];
    for (const [name, ...args] of calls)
      assert.ok(!(await compare('decode', name, pictures['wide.jpg'], ...args)));
  });

  const cut = pictures['wide.jpg'].subarray(0, pictures['wide.jpg'].length * 0.7);

  it('blacks out what a cut JPEG lacks, if acceptableFraction allows', async () => {
    assert.ok(await compare('decode', 'decodeJpeg', cut, 0, 1, true, false, 0.3));
    assert.ok(!(await compare('decode', 'decodeJpeg', cut, 0, 1, true, false, 0.9)));
  });

  it('recovers the rows before a cut', async () => {
    const [expected, ...actuals] = await Promise.all(
      [stock, ...ours].map((each) => each.decode('decodeJpeg', cut, 0, 1, true, true)),
    );
    const top = (result) => ({ ...result, values: result.values.subarray(0, 30 * 301 * 3) });
    for (const actual of actuals) {
      assertSame(top(actual), top(expected), 'the top');
      assert.deepEqual([...actual.values.slice(-3)], [128, 128, 128]);
    }
  });
});

describe('WebP, against Pillow', () => {
  for (const [name, file] of named('.webp')) {
    it(name, async () => {
      const rgba = pictures[name.replace('.webp', '.rgba')];
      // The encoder stores what changes between lossless frames with alpha around it.
      const stored = /RGBA|animated-lossless/.test(name) ? 4 : 3;
      for (const [decoder, asked] of product(ours, [0, 3, 4])) {
        const channels = asked || stored;
        const values = rgba.filter((_, i) => i % 4 < channels);
        const first = {
          dtype: 'int32',
          shape: [37, 53, channels],
          values: values.subarray(0, 37 * 53 * channels),
        };
        const all = name.startsWith('animated') ? { ...first, shape: [4, ...first.shape], values } : first;
        const label = `${decoder.name}, channels ${asked}`;
        assertSame(await decoder.decode('decodeWebp', file, asked), all, label);
        assertSame(await decoder.decode('decodeImage', file, asked), all, label);
        assertSame(await decoder.decode('decodeImage', file, asked, 'int32', false), first, label);
      }
    });
  }
});

describe('encoding', () => {
  const random = randomStream(6);
  const image = (channels, height = 37, width = 53) => ({
    values: Int32Array.from(
      { length: height * width * channels },
      (_, i) => ((i * 0.7) % 200) + 56 * random(),
    ),
    shape: [height, width, channels],
    dtype: 'int32',
  });

  it("writes TensorFlow's very bytes for a JPEG", async () => {
    const flags = [true, false];
    for (const [channels, ...options] of product([1, 3], [''], [0, 50, 100], flags, flags, flags)) {
      assert.ok(await compare('encode', 'encodeJpeg', image(channels), ...options));
    }
    assert.ok(await compare('encode', 'encodeJpeg', image(3, 200, 300)));
    assert.ok(await compare('encode', 'encodeJpeg', image(1), 'grayscale'));
    assert.ok(
      await compare(
        'encode',
        'encodeJpeg',
        image(3),
        'rgb',
        80,
        false,
        false,
        true,
        'cm',
        72,
        96,
        '<x>é</x>',
      ),
    );
  });

  it('writes a PNG that TensorFlow reads back', async () => {
    for (const [decoder, channels] of product(ours, [1, 2, 3, 4])) {
      const original = image(channels, 120, 90);
      const sizes = {};
      for (const level of [undefined, -1, 0, 9]) {
        const { bytes } = await decoder.call('encode', 'encodePng', original, level);
        assertSame(await stock.decode('decodePng', bytes), original, `${decoder.name}, level ${level}`);
        sizes[level] = bytes.length;
      }
      assert.ok(
        sizes[0] > original.values.length && sizes[9] < original.values.length,
        JSON.stringify(sizes),
      );
    }
  });

  it('truncates and wraps floats', async () => {
    const floats = {
      values: Float32Array.of(0.9, 254.9, 256, 300.5, -1, Number.NaN),
      shape: [1, 2, 3],
      dtype: 'float32',
    };
    assert.ok(await compare('encode', 'encodeJpeg', floats));
  });

  it('refuses the same images and options', async () => {
    const calls = [
      ['encodeJpeg', image(4)],
      ['encodeJpeg', image(3), 'grayscale'],
      ['encodeJpeg', image(3), 'cmyk'],
      ['encodeJpeg', image(3), '', 101],
      ['encodeJpeg', image(3), '', 95, false, false, true, 'mm'],
      ['encodeJpeg', image(1, 1, 70_000)],
      ['encodeJpeg', image(3, 0)],
      ['encodePng', image(5)],
      ['encodePng', image(3), 10],
      ['encodePng', { ...image(1), shape: [37, 53] }],
    ];
    for (const call of calls)
      assert.ok(!(await compare('encode', ...call)), `${call[0]} of [${call[1].shape}]`);
  });
});
