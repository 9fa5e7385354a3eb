// The elementwise ops against float64 and the CPU engine, and what becomes of NaN and the infinities.
import assert from 'node:assert/strict';
import { afterEach, before, describe, it } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { foPool } from 'fuselane';
import { info } from 'fuselane/webgpu';
import { useBackend } from '../../harness/start.mjs';
import {
  BINARY,
  columnsOf,
  exactPowers,
  hypot,
  MATHS,
  ODD,
  PAIRS,
  SPECIALS,
  SWEEP,
  ulpsBetween,
} from '../ops/maths.mjs';
import { array, arrays, assertClose, EXACT, evaluate, ops, range } from '../ops/support.mjs';
import { GPU, startGpu } from './conformance.mjs';

before(async () => {
  await useBackend(tf, 'fuselane');
  await startGpu();
});
afterEach(() => assert.equal(info().cpuPrimitives, 0));

const LEAST_NORMAL = 2 ** -126;
const isSubnormal = (x) => x !== 0 && Math.abs(x) < LEAST_NORMAL;
/** WGSL lets a device read or write a subnormal as 0. */
const flushed = (x) => (isSubnormal(x) ? x * 0 : x);

/** Where the bound is not the CPU's, because that takes a step in float64 or the device rounds otherwise. */
const BOUNDS = { atan: 2, hypot: 1.25, pow: 2 };

describe('against float64', () => {
  for (const [name, [exact, onCpu]] of Object.entries(MATHS)) {
    const bound = BOUNDS[name] ?? onCpu;
    it(`${name}: within ${bound} ULP at every magnitude`, () => {
      const [{ values }] = evaluate(GPU, ops[name], [SWEEP]);
      SWEEP.values.forEach((x, i) => {
        const isNear = (want) =>
          ulpsBetween(values[i], want) <= bound || (values[i] === 0 && isSubnormal(want));
        if (!isNear(exact(x)) && !isNear(exact(flushed(x))))
          assert.fail(`${name}(${x}) is ${values[i]}, not ${exact(x)}`);
        if (x === 0 && ODD.includes(name)) assert.equal(values[i], x);
      });
    });
  }

  for (const [name, [exact, onCpu]] of Object.entries(BINARY)) {
    const bound = BOUNDS[name] ?? onCpu;
    it(`${name}: within ${bound} ULP at every pair of normal magnitudes, with the sign of a zero`, () => {
      const [{ values }] = evaluate(GPU, ops[name] ?? hypot, PAIRS);
      const [left, right] = PAIRS.map((side) => side.values);
      values.forEach((got, i) => {
        const [a, b] = [left[i], right[i]];
        if (isSubnormal(a) || isSubnormal(b) || (name === 'mod' && isSubnormal(a % b))) return;
        const want = exact(a, b);
        const sameSign = got !== 0 || 1 / got > 0 === 1 / want > 0;
        const isNear = ulpsBetween(got, want) <= bound || (got === 0 && isSubnormal(want));
        if (!sameSign || !isNear) assert.fail(`${name}(${a}, ${b}) is ${got}, not ${want}`);
      });
    });
  }

  it('pow: a whole power that a float can hold is exact', () => {
    const { inputs, expected } = exactPowers();
    assertClose(evaluate(GPU, tf.pow, inputs)[0], expected, EXACT);
  });
});

function assertAsOnCpu(op, inputs, options) {
  const [actual, expected] = [GPU, 'fuselane'].map((backend) => evaluate(backend, op, inputs));
  for (const [i, want] of expected.entries()) assertClose(actual[i], want, options);
}

const everyPair = (values) => values.flatMap((a) => values.map((b) => [a, b]));

/** Several ops as one shader, which is quicker to compile. Each result is a row. */
const together =
  (names) =>
  (...inputs) =>
    tf.stack(names.map((name) => ops[name](...inputs.slice(0, UNARY.has(name) ? 1 : 2))));
const UNARY = new Set([
  'isNaN',
  'isInf',
  'isFinite',
  'abs',
  'neg',
  'square',
  'sign',
  'relu',
  'relu6',
  'round',
  'logicalNot',
]);
const COMPARISONS = [
  'equal',
  'notEqual',
  'less',
  'lessEqual',
  'greater',
  'greaterEqual',
  'isNaN',
  'isInf',
  'isFinite',
];

describe('exactly as on the CPU', () => {
  const limits = [2 ** 31, 2 ** 31 - 128, 2 ** 32].flatMap((x) => [x, -x]);
  const moderate = arrays().floats([60], -9, 9).values;
  const pairs = everyPair([...SPECIALS.filter((x) => !isSubnormal(x)), ...limits, ...moderate]);
  const floats = columnsOf(pairs);
  const wide = arrays().ints([40]).values;
  const ints = columnsOf(
    everyPair([-(2 ** 31), 2 ** 31 - 1, 2 ** 24 + 1, 31, 32, ...range(-7, 7), ...wide]),
    'int32',
  );
  const bools = columnsOf(everyPair([0, 1]), 'bool');

  const CALLS = {
    'float arithmetic': [
      together(['add', 'sub', 'mul', 'squaredDifference', 'maximum', 'minimum', 'prelu']),
      floats,
    ],
    'floor division of floats': [tf.floorDiv, columnsOf(pairs.filter(([a, b]) => !isSubnormal(a / b)))],
    'one tensor on both sides': [
      (x) => together(['sub', 'squaredDifference', 'div', 'floorDiv'])(x, x),
      floats,
    ],
    'a chain, of which each op rounds by itself': [(a, b) => a.mul(b).add(a).sub(a), floats],
    'float comparisons': [together(COMPARISONS), floats],
    'clip, step and where': [
      (a, b) => tf.stack([a.clipByValue(-1, 2), a.step(0.25), tf.where(a.less(b), a, b)]),
      floats,
    ],
    "elu's gradient": [(y, dy) => tf.engine().runKernel('EluGrad', { y, dy }), floats],
    'casts of floats': [(x) => [x.cast('int32'), x.cast('bool')], floats],
    'integer arithmetic': [
      together(['add', 'sub', 'mul', 'squaredDifference', 'maximum', 'minimum', 'bitwiseAnd']),
      ints,
    ],
    'integer division': [together(['floorDiv', 'mod']), ints],
    'integer powers': [tf.pow, ints],
    'functions of an integer': [together(['abs', 'neg', 'square', 'sign', 'relu', 'relu6', 'round']), ints],
    'integer comparisons': [together(COMPARISONS.slice(0, 6)), ints],
    'casts of integers': [(x) => [x.cast('float32'), x.cast('bool')], ints],
    logic: [together(['logicalAnd', 'logicalOr', 'logicalNot']), bools],
  };
  for (const [name, [op, inputs]] of Object.entries(CALLS)) it(name, () => assertAsOnCpu(op, inputs, EXACT));

  it('a quotient that is whole does not round down', () => {
    const products = everyPair(range(1, 300)).map(([a, b]) => [a * b, b]);
    assertAsOnCpu(tf.floorDiv, columnsOf(products), EXACT);
  });

  it('moving data keeps every bit', () => {
    const bits = Uint32Array.of(1, 0x807fffff, 0x80000000, 0x7fc00000, 0xff800000, 0x3f800000);
    const move = (x) =>
      tf
        .where(tf.ones([3, 2], 'bool'), x.reverse(1).transpose(), 0)
        .transpose()
        .reverse(1);
    const [{ values }] = evaluate(GPU, move, [array([2, 3], new Float32Array(bits.buffer))]);
    assert.deepEqual(new Uint32Array(values.buffer), bits);
  });
});

describe('NaN and infinities reach the same elements as on the CPU', () => {
  const data = arrays();
  const image = data.specials([2, 13, 12, 5]);
  // Every line of three of these: so also nothing but NaN, and nothing but one infinity.
  const kinds = [NaN, Infinity, -Infinity, 0, -1.5, 2];
  const lines = array(
    [216, 3],
    everyPair(kinds).flatMap((pair) => kinds.flatMap((third) => [...pair, third])),
  );
  const withFilter = (shape) => [image, data.floats(shape)];
  const inFilter = (shape) => [data.floats(image.shape), data.specials(shape)];
  const conv = (x, filter) => x.conv2d(filter, 1, 'same').relu6();
  const depthwise = (x, filter) => x.depthwiseConv2d(filter, 1, 'same');
  const transposed = (x, filter) => x.conv2dTranspose(filter, [2, 26, 24, 3], 2, 'same');
  const asWindows = (x) => x.reshape([216, 3, 1, 1]);

  const CALLS = {
    'max pooling': [(x) => asWindows(x).maxPool([3, 1], 1, 'same'), [lines]],
    convolution: [conv, withFilter([3, 3, 5, 3])],
    softmax: [(x) => x.softmax(), [lines]],
    'average pooling': [(x) => asWindows(x).avgPool([3, 1], 1, 'same'), [lines]],
    'argMax and argMin': [(x) => [x.argMax(1), x.argMin(1)], [lines]],
    'sum and prod': [(x) => [x.sum(1), x.prod(1)], [lines]],
    'max and min': [(x) => [x.max(1), x.min(1)], [lines]],
    "convolution's filter": [conv, inFilter([3, 3, 5, 6])],
    'depthwise convolution': [depthwise, withFilter([3, 3, 5, 1])],
    "depthwise convolution's filter": [depthwise, inFilter([3, 3, 5, 1])],
    'transposed convolution': [transposed, withFilter([3, 3, 3, 5])],
    "transposed convolution's filter": [transposed, inFilter([3, 3, 3, 5])],
    matmul: [tf.matMul, [lines, data.specials([3, 7])]],
    resizing: [(x) => x.resizeBilinear([26, 17]), [image]],
    'a scan in parts': [foPool, [data.specials([2, 200, 5]), data.floats([2, 200, 5], 0.5, 1)]],
  };
  for (const [name, [op, inputs]] of Object.entries(CALLS)) it(name, () => assertAsOnCpu(op, inputs));
});
