import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import {
  anyDtype,
  anyMask,
  array,
  arrays,
  between,
  broadcastable,
  check,
  EXACT,
  evaluate,
  listOf,
  ops,
  pairOf,
  property,
  randomSource,
  range,
  shapes,
  useFuselane,
} from './support.mjs';

useFuselane();

const SPECIALS = [
  NaN,
  -Infinity,
  -3e38,
  -7,
  -2.5,
  -1,
  -0.5,
  0,
  1e-30,
  0.5,
  1,
  1.5,
  2.5,
  6,
  7,
  3e38,
  Infinity,
];
const INTEGERS = [
  -(2 ** 31),
  -100000003,
  -7,
  -1,
  0,
  1,
  2,
  7,
  4099,
  2 ** 24,
  2 ** 24 + 1,
  100000003,
  2 ** 31 - 1,
];
const COMPARISONS = ['equal', 'notEqual', 'less', 'lessEqual', 'greater', 'greaterEqual'];

/** A column and a row of the same values, so that a binary op meets every pair. */
const pairs = (values, dtype) => [
  array([values.length, 1], values, dtype),
  array([values.length], values, dtype),
];

function roundHalfToEven(x) {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

// Each op's definition, and its bound in units in the last place. 0.5 is correct rounding.
const MATHS = {
  abs: [Math.abs, 0],
  neg: [(x) => -x, 0],
  sign: [(x) => Math.sign(x) || 0, 0],
  relu: [(x) => Math.max(x, 0), 0],
  relu6: [(x) => Math.min(Math.max(x, 0), 6), 0],
  floor: [Math.floor, 0],
  ceil: [Math.ceil, 0],
  round: [roundHalfToEven, 0],
  square: [(x) => x * x, 0.5],
  sqrt: [Math.sqrt, 0.5],
  reciprocal: [(x) => 1 / x, 0.5],
  rsqrt: [(x) => 1 / Math.sqrt(x), 1.5],
  exp: [Math.exp, 1.25],
  expm1: [Math.expm1, 2],
  elu: [(x) => (x < 0 ? Math.expm1(x) : x), 1],
  log: [Math.log, 1],
  log1p: [Math.log1p, 1.5],
  sigmoid: [(x) => 1 / (1 + Math.exp(-x)), 2.5],
  tanh: [Math.tanh, 2.5],
  softplus: [(x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))), 2],
};

/** Both ends of each power of two and points between, then the range where most work happens. */
function sweep() {
  const random = randomSource(1);
  const bits = range(0, 511).flatMap((top) =>
    [0, 1, 2 ** 22, 2 ** 23 - 1, ...range(1, 24).map(() => random.between(0, 2 ** 23 - 1))].map(
      (mantissa) => top * 2 ** 23 + mantissa,
    ),
  );
  const near = [1, 4, 20, 110].flatMap((reach) => range(1, 10000).map(() => reach * (2 * random.next() - 1)));
  const values = [...new Float32Array(Uint32Array.from(bits).buffer), ...near, ...SPECIALS];
  return array([values.length], values);
}

function ulpsBetween(actual, exact) {
  if (!Number.isFinite(actual) || !Number.isFinite(exact))
    return Object.is(actual, Math.fround(exact)) ? 0 : Infinity;
  const exponent = Math.max(Math.floor(Math.log2(Math.abs(exact))), -126);
  return Math.abs(actual - exact) / 2 ** (exponent - 23);
}

// These give 0 in place of a subnormal result, as TensorFlow does.
const FLUSHING = ['exp', 'sigmoid', 'softplus'];

const SWEEP = sweep();
for (const [name, [exact, bound]] of Object.entries(MATHS)) {
  test(`${name}: within ${bound} ULP at every magnitude`, () => {
    const [{ values }] = evaluate('fuselane', ops[name], [SWEEP]);
    SWEEP.values.forEach((x, i) => {
      if (FLUSHING.includes(name) && values[i] === 0 && exact(x) < 2 ** -126) return;
      const error = ulpsBetween(values[i], exact(x));
      if (error > bound) assert.fail(`${name}(${x}) is ${values[i]}, ${error} ULP from ${exact(x)}`);
    });
  });
}

test('unary ops with attributes', () => {
  const x = array([SPECIALS.length], SPECIALS);
  check((input) => tf.leakyRelu(input, 1.5), [x]);
  check((input) => tf.leakyRelu(input), [x]);
  check((input) => tf.step(input, 0.25), [x], EXACT);
  check((input) => tf.clipByValue(input, -1, 2.25), [x], EXACT);
  check(
    (input) => tf.clipByValue(input, -100000001, 2 ** 24 + 1),
    [array([INTEGERS.length], INTEGERS, 'int32')],
  );
  check(tf.isNaN, [x]);
});

for (const name of [
  'add',
  'sub',
  'mul',
  'div',
  'maximum',
  'minimum',
  'squaredDifference',
  'prelu',
  ...COMPARISONS,
]) {
  test(`${name}: broadcasts, and meets every pair of special values`, () => {
    check(ops[name], pairs(SPECIALS));
    property(
      { shape: shapes(0, 7), masks: pairOf(anyMask) },
      ({ shape, masks }, data) => {
        check(
          ops[name],
          masks.map((mask) => data.floats(broadcastable(shape, mask), -4, 4)),
        );
      },
      30,
    );
  });
}

// The cpu backend gives int32 here, and TensorFlow float32.
test('floorDiv: floats', () => {
  const inputs = pairs([-7, -2.5, -0.5, 0, 0.25, 1, 3, 100, Infinity, NaN]);
  check(tf.floorDiv, inputs, { ...EXACT, reference: (a, b) => a.div(b).floor() });
});

test('vector and chunk tails', () => {
  const data = arrays();
  for (const size of [...range(0, 35), 1023, 1024, 1025, 2049, 100003]) {
    check(tf.sub, [data.floats([size]), data.floats([size])], EXACT);
    check(tf.sub, [data.floats([3, size]), data.floats([size])], EXACT);
    check(tf.sub, [data.floats([size, 1]), data.floats([3])], EXACT);
    check(tf.sub, [data.floats([]), data.floats([size])], EXACT);
  }
});

// The cpu backend multiplies in doubles, which is not exact past 2^53.
test('int32 arithmetic is exact, and wraps', () => {
  const binary = {
    add: (a, b) => a + b,
    sub: (a, b) => a - b,
    mul: Math.imul,
    floorDiv: (a, b) => (b === 0 ? 0 : Math.floor(a / b)),
    maximum: Math.max,
    minimum: Math.min,
    squaredDifference: (a, b) => Math.imul(a - b, a - b),
  };
  const count = INTEGERS.length;
  for (const [name, exact] of Object.entries(binary)) {
    const values = INTEGERS.flatMap((a) => INTEGERS.map((b) => exact(a, b)));
    check(ops[name], pairs(INTEGERS, 'int32'), { expected: array([count, count], values, 'int32') });
  }
  for (const name of ['abs', 'neg', 'sign', 'round', 'relu', 'relu6', 'square']) {
    const exact = name === 'square' ? (a) => Math.imul(a, a) : MATHS[name][0];
    check(ops[name], [array([count], INTEGERS, 'int32')], {
      expected: array(
        [count],
        INTEGERS.map((a) => exact(a)),
        'int32',
      ),
    });
  }
  for (const name of COMPARISONS) check(ops[name], pairs(INTEGERS, 'int32'));
});

test('mixed dtypes widen', () => {
  const data = arrays();
  for (const op of [tf.add, tf.mul, tf.less]) {
    check(op, [data.ints([37], -9, 9), data.floats([37])]);
    check(op, [data.bools([37]), data.ints([37], -9, 9)]);
    check(op, [data.floats([37]), data.bools([37])]);
  }
});

test('logical ops and where', () => {
  property(
    { shape: shapes(0, 5), masks: listOf(anyMask, 3), dtype: anyDtype },
    ({ shape, masks, dtype }, data) => {
      const [first, second, third] = masks.map((mask) => broadcastable(shape, mask));
      const logic = (a, b) => [
        tf.logicalAnd(a, b),
        tf.logicalOr(a, b),
        tf.logicalNot(a),
        tf.logicalXor(a, b),
      ];
      check(logic, [data.bools(first), data.bools(second)]);
      check(tf.where, [data.bools(first), data.of(dtype, second), data.of(dtype, third)], EXACT);
    },
    50,
  );
});

test('cast', () => {
  const floats = array([9], [0, 0.5, -0.999, 256, -7.5, 2147483520, 3e9, -Infinity, NaN]);
  check((x) => x.cast('int32'), [floats], {
    expected: array([9], [0, 0, 0, 256, -7, 2147483520, 2 ** 31 - 1, -(2 ** 31), 0], 'int32'),
  });
  check((x) => x.cast('bool'), [floats], { expected: array([9], [0, 1, 1, 1, 1, 1, 1, 1, 1], 'bool') });
  for (const x of [array([INTEGERS.length], INTEGERS, 'int32'), arrays().bools([37])]) {
    check((input) => [input.cast('int32'), input.cast('bool')], [x]);
    // The cpu backend only relabels the integers, and so does not round them.
    check((input) => input.cast('float32'), [x], { ...EXACT, expected: array(x.shape, x.values) });
  }
});

test('addN', () => {
  property(
    { shape: shapes(0, 3), count: between(1, 40), integer: fc.boolean() },
    ({ shape, count, integer }, data) => {
      const inputs = range(1, count).map(() => (integer ? data.ints(shape) : data.floats(shape)));
      check((...xs) => tf.addN(xs), inputs, { reference: (...xs) => xs.reduce((a, b) => a.add(b)) });
    },
    30,
  );
});

// The cpu backend cycles through the statistics rather than broadcasting them.
test('batchNorm: statistics of any broadcastable shape', () => {
  const fields = { shape: shapes(1, 4), mask: anyMask, scaled: fc.boolean(), shifted: fc.boolean() };
  property(fields, ({ shape, mask, scaled, shifted }, data) => {
    const stats = broadcastable(shape, mask);
    const inputs = [data.floats(shape), data.floats(stats), data.floats(stats, 0.1, 2)];
    inputs.push(shifted ? data.floats(stats) : undefined, scaled ? data.floats(stats) : undefined);
    check((...xs) => tf.batchNorm(...xs, 0.01), inputs, {
      reference: (x, mean, variance, offset, scale) =>
        x
          .sub(mean)
          .div(variance.add(0.01).sqrt())
          .mul(scale ?? 1)
          .add(offset ?? 0),
    });
  });
});
