// A gather reads its indices back only if they could be out of range.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import 'fuselane';
import { configure, info } from 'fuselane/webgpu';

const GPU = 'fuselane-webgpu';
const int = (value) => tf.scalar(value, 'int32');
const table = (...shape) =>
  tf.tensor(
    Array.from({ length: tf.util.sizeFromShape(shape) }, (_, i) => i + 0.5),
    shape,
  );
/** 0 to 11, which only the GPU knows. */
const peaks = () =>
  tf.argMax(
    tf.tensor(
      Array.from({ length: 144 }, (_, i) => Number(i % 13 === 0)),
      [12, 12],
    ),
    1,
  );

before(() => configure({ cpuElements: 0 }));

/** The values, or the error. */
async function outcome(backend, program) {
  assert.ok(await tf.setBackend(backend));
  try {
    return tf.tidy(() => program().arraySync());
  } catch (error) {
    return error.message;
  }
}

test('a flat index that is taken apart gathers with no round trip', async () => {
  const program = () => {
    const flat = peaks();
    const row = tf.floorDiv(flat, int(4));
    return tf.gatherND(table(1, 3, 4, 2), tf.stack([tf.zerosLike(row), row, flat.sub(row.mul(int(4)))], 1));
  };
  const expected = await outcome('fuselane', program);
  const { downloads } = info();
  assert.deepEqual(await outcome(GPU, program), expected);
  assert.equal(info().downloads - downloads, 1);
});

test('a point that is out of range on one axis is still an error at the call', async () => {
  const program = () => tf.gatherND(table(12, 11), tf.stack([peaks(), peaks()], 1));
  assert.match(await outcome(GPU, program), /the index value 11 is not in \[0, 10\]/);
});

const STEPS = {
  add: (x, n) => x.add(int(n)),
  from: (x, n) => int(n).sub(x),
  mul: (x, n) => x.mul(int(n)),
  overflow: (x) => x.mul(int(2 ** 30)),
  floorDiv: (x, n) => tf.floorDiv(x, int(n)),
  mod: (x, n) => x.mod(int(n)),
  remainder: (x, n, m) => x.sub(tf.floorDiv(x, int(n)).mul(int(m < 0 ? n + 1 : n))),
  maximum: (x, n) => x.maximum(int(n)),
  minimum: (x, n) => x.minimum(int(n)),
  clip: (x, n, m) => x.clipByValue(Math.min(n, m), Math.max(n, m)),
  where: (x, n, m) => tf.where(x.greater(int(n)), x, int(m)),
};

test('no indices that are taken on trust are out of range', async () => {
  const number = fc.integer({ min: -4, max: 12 });
  const step = fc.tuple(fc.constantFrom(...Object.keys(STEPS)), number, number);
  const indicesOf = (steps) => steps.reduce((x, [name, n, m]) => STEPS[name](x, n, m), peaks());
  const cases = fc.sample(fc.tuple(fc.array(step, { minLength: 1, maxLength: 3 }), fc.boolean()), {
    seed: 1,
    numRuns: 150,
  });
  const ranges = [];
  for (const [steps] of cases) ranges.push(await outcome('fuselane', () => indicesOf(steps)));

  await tf.setBackend(GPU);
  let [trusted, refused] = [0, 0];
  for (const [i, [steps, tight]] of cases.entries()) {
    const [least, most] = [Math.min(...ranges[i]), Math.max(...ranges[i])];
    const size = Math.min(Math.max(tight ? most : most + 40, 1), 1000);
    const isValid = least >= 0 && most < size;
    // A refusal has to compute the indices, which compiles a shader.
    if (!isValid && refused >= 25) continue;
    if (isValid && steps.some(([name]) => name === 'overflow')) continue;
    const { downloads } = info();
    const call = () => tf.tidy(() => void tf.gather(table(size), indicesOf(steps)));
    if (isValid) {
      call();
      trusted += Number(info().downloads === downloads);
    } else {
      assert.throws(call, /is not in/, JSON.stringify(steps));
      refused++;
    }
  }
  assert.ok(trusted > 20, `only ${trusted} gathers were spared the wait`);
});
