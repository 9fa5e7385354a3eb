// Whole programs, where recording, fusion and the caches meet.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import { info } from 'fuselane';
import {
  arrays,
  assertClose,
  check,
  on,
  property,
  randomSource,
  range,
  toArray,
  toTensor,
  useFuselane,
} from './support.mjs';

useFuselane();

// Each step takes a rank-4 tensor to another, of bounded size and with values near 1. `tools.other()` is a
// live tensor of the same shape, perhaps the input itself, and `tools.weights()` is a variable.
const STEPS = {
  conv(x, { random, weights }) {
    const taps = random.pick([1, 1, 2, 3]);
    const filter = weights(
      [taps, taps, x.shape[3], random.pick([1, 3, 4, 9, 17, x.shape[3]])],
      taps * taps * x.shape[3],
    );
    return tf.conv2d(x, filter, random.pick([1, 1, 2]), padding(x, taps, random));
  },
  depthwise(x, { random, weights }) {
    const taps = random.pick([2, 3, 3, 5]);
    const filter = weights([taps, taps, x.shape[3], 1], taps * taps);
    return tf.depthwiseConv2d(x, filter, random.pick([1, 1, 2]), padding(x, taps, random));
  },
  upsample(x, { weights }) {
    const [batch, height, width, channels] = x.shape;
    return tf.conv2dTranspose(
      x,
      weights([3, 3, 5, channels], 4 * channels),
      [batch, 2 * height, 2 * width - 1, 5],
      2,
      'same',
    );
  },
  dense: (x, { random, weights }) =>
    tf.matMul(x, weights([x.shape[3], random.pick([2, 7, x.shape[3]])], x.shape[3])),
  pool: (x, { random }) =>
    random.pick([tf.maxPool, tf.avgPool])(x, 2, random.pick([1, 2]), padding(x, 2, random)),
  pad(x, { random }) {
    const sides = () => [random.between(0, 2), random.between(0, 2)];
    return tf.pad(
      x,
      [
        [0, 0],
        sides(),
        sides(),
        random.pick([
          [0, 0],
          [0, 0],
          [0, 0],
          [0, 3],
        ]),
      ],
      random.pick([0, 0, 0, -0.5]),
    );
  },
  transpose: (x, { random }) =>
    x.transpose(
      random.pick([
        [0, 3, 1, 2],
        [0, 2, 3, 1],
        [0, 2, 1, 3],
        [1, 0, 3, 2],
      ]),
    ),
  reshape(x, { random }) {
    const [batch, height, width, channels] = x.shape;
    return x.reshape(
      random.pick([
        [batch, width, height, channels],
        [batch, height, channels, width],
        [1, batch * height, width, channels],
      ]),
    );
  },
  concat: (x, { random, other }) => tf.concat([other(), x], random.between(1, 3)),
  slice: (x, { random }) => x.slice(x.shape.map((size) => random.between(0, Math.min(size - 1, 1)))),
  perChannel: (x, { random, weights }) =>
    random.pick([tf.add, tf.sub, tf.mul, tf.prelu])(x, weights([x.shape[3]], 3)),
  perRow: (x, { weights }) => tf.sub(weights([x.shape[1], 1, 1], 3), x),
  batchNorm(x, { weights }) {
    const [mean, spread, offset, scale] = range(1, 4).map(() => weights([x.shape[3]], 3));
    return tf.batchNorm(x, mean, spread.square().add(1), offset, scale);
  },
  activate: (x, { random }) =>
    random.pick([tf.relu, tf.relu6, tf.sigmoid, tf.tanh, tf.elu, tf.leakyRelu, tf.neg])(x),
  clip: (x, { random }) => tf.clipByValue(x, -random.next(), random.next()),
  join: (x, { random, other }) => random.pick([tf.add, tf.sub, tf.maximum])(other(), x),
  gate: (x, { other }) => x.mul(other().sigmoid()),
  excite: (x) => x.mul(x.mean([1, 2], true).sigmoid()),
};
const OFTEN = ['conv', 'depthwise', 'pad', 'transpose', 'transpose', 'perChannel', 'activate', 'join'];
const MAX_ELEMENTS = 3000;

function padding(x, taps, random) {
  return x.shape[1] >= taps && x.shape[2] >= taps ? random.pick(['same', 'valid']) : 'same';
}

/** Runs a program once, and gives all that it read. Its shape comes from `seed`, and its values from `data`. */
function runOnce(program, seed, data, variables) {
  const random = randomSource(seed);
  let used = 0;
  const weights = (shape, depth) => {
    variables[used] ??= tf.variable(toTensor(data.weights(shape, 3 * depth)));
    return variables[used++];
  };
  const reads = [];
  const live = [
    toTensor(
      data.floats([random.between(1, 2), random.between(3, 9), random.between(3, 9), random.pick([3, 4, 9])]),
    ),
  ];
  const release = () => live.splice(random.between(0, live.length - 1), 1)[0];
  for (const { step, branch, keep, read } of program) {
    const x = branch ? random.pick(live) : live.at(-1);
    const other = () => random.pick(live.filter((t) => tf.util.arraysEqual(t.shape, x.shape)));
    const y = tf.tidy(() => {
      const result = STEPS[step](x, { random, weights, other });
      // A clone, because some ops give their input back when there is nothing to do.
      return result.size > MAX_ELEMENTS
        ? result.slice(
            0,
            result.shape.map((size) => Math.min(size, 7)),
          )
        : result.clone();
    });
    if (!keep) live.splice(live.indexOf(x), 1)[0].dispose();
    live.push(y);
    if (read) reads.push(toArray(random.pick(live)));
  }
  // The work above is still pending, and must see the weights as they were.
  for (const variable of variables) {
    if (data.bools([]).values[0]) tf.tidy(() => variable.assign(variable.reverse().neg()));
  }
  while (live.length > 0) {
    const tensor = release();
    if (live.length === 0 || random.between(0, 3) > 0) reads.push(toArray(tensor));
    tensor.dispose();
  }
  return reads;
}

function runThrice(backend, program, seed) {
  return on(backend, () => {
    const data = arrays(seed);
    const variables = [];
    let reads;
    tf.tidy(() => {
      reads = range(1, 3).flatMap(() => runOnce(program, seed, data, variables));
    });
    tf.dispose(variables);
    return reads;
  });
}

const usage = () => {
  const { tensors, packedWeights, bytes } = info();
  return { tensors, packedWeights, bytes };
};

test('random programs read the same as on the cpu backend, and free all that they used', () => {
  const oneIn = (count) => fc.nat(count - 1).map((value) => value === count - 1);
  const step = fc.constantFrom(...Object.keys(STEPS), ...OFTEN, ...OFTEN);
  const instruction = fc.record({ step, branch: oneIn(6), keep: oneIn(3), read: oneIn(12) });
  property(
    { program: fc.array(instruction, { minLength: 1, maxLength: 16, size: 'max' }) },
    ({ program, seed }) => {
      const before = usage();
      const actual = runThrice('fuselane', program, seed);
      assert.deepEqual(usage(), before);
      runThrice('cpu', program, seed).forEach((expected, i) => {
        assertClose(actual[i], expected, { label: `read ${i}` });
      });
    },
    400,
  );
});

test('each kind of epilogue follows each kind of producer', () => {
  const data = arrays();
  const shape = [2, 5, 11, 19];
  const producers = {
    conv: [
      (x, w) =>
        tf.conv2d(
          x.pad([
            [0, 0],
            [1, 1],
            [1, 1],
            [0, 0],
          ]),
          w,
          1,
          'valid',
        ),
      [3, 3, 19, 19],
      171,
    ],
    depthwise: [(x, w) => tf.depthwiseConv2d(x, w, 1, 'same'), [3, 3, 19, 1], 9],
    transposed: [
      (x, w) => tf.conv2dTranspose(x.slice(0, [2, 3, 6, 19]), w, shape, 2, 'same'),
      [3, 3, 19, 19],
      76,
    ],
    matMul: [(x, w) => tf.matMul(x, w), [19, 19], 19],
  };
  const epilogues = {
    batchNorm: (y, c) => tf.batchNorm(y, c, c.abs().add(1), c, c).mul(4).relu6(),
    prelu: (y, c) => y.add(c).prelu(c),
    residual: (y, c, x) => x.add(y.add(c)).relu(),
    clamps: (y, c, x) => y.maximum(c).minimum(x).clipByValue(-0.5, 0.5),
    swish: (y) => y.mul(y.sigmoid()),
    reversed: (y, c) => c.sub(y).div(3).tanh(),
  };
  for (const [producer, [produce, filter, depth]] of Object.entries(producers)) {
    for (const [epilogue, finish] of Object.entries(epilogues)) {
      for (const x of [data.floats(shape), data.specials(shape)]) {
        const inputs = [x, data.weights(filter, depth), data.floats([19])];
        check((input, w, c) => finish(produce(input, w), c, input), inputs, {
          label: `${producer} then ${epilogue}`,
        });
      }
    }
  }
});

test('a chain longer than one pass can hold', () => {
  const data = arrays();
  const chain = (x, row) => range(1, 40).reduce((y, i) => (i % 2 ? y.mul(0.5).sub(row) : y.tanh().add(x)), x);
  check(chain, [data.floats([61, 37]), data.floats([37])]);
});
