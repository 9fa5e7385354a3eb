import { test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import {
  array,
  arrays,
  between,
  check,
  EXACT,
  ops,
  property,
  range,
  shapes,
  size,
  useFuselane,
} from './support.mjs';

useFuselane();

const axesCase = { shape: shapes(1, 5), mask: between(1, 31), keepDims: fc.boolean() };
const axesOf = ({ shape, mask }) => range(0, shape.length - 1).filter((axis) => (mask >> axis) & 1);

// Of one sign, so that nothing cancels and a 0 from past the end would show.
const INPUTS = {
  sum: (data, shape) => data.floats(shape, 0.5, 1),
  mean: (data, shape) => data.floats(shape, 0.5, 1),
  prod: (data, shape) => data.floats(shape, 0.95, 1.05),
  max: (data, shape) => data.floats(shape, -2, -1),
  min: (data, shape) => data.floats(shape, 1, 2),
  all: (data, shape) =>
    array(
      shape,
      data.floats(shape, 0, 30).values.map((x) => x > 1),
      'bool',
    ),
  any: (data, shape) =>
    array(
      shape,
      data.floats(shape, 0, 30).values.map((x) => x < 1),
      'bool',
    ),
};

for (const [name, input] of Object.entries(INPUTS)) {
  test(`${name}: any axes, and every tail`, () => {
    property(
      axesCase,
      (fields, data) => {
        const axes = axesOf(fields);
        fc.pre(axes.length > 0);
        check((x) => ops[name](x, axes, fields.keepDims), [input(data, fields.shape)]);
      },
      50,
    );
    const data = arrays();
    for (const n of range(1, 70))
      check((x) => [ops[name](x, 0), ops[name](x, -1), ops[name](x)], [input(data, [3, n])]);
  });
}

test('int32 reductions are exact', () => {
  const data = arrays();
  for (const axis of [0, 1]) {
    check((x) => [tf.max(x, axis), tf.min(x, axis), tf.sum(x, axis)], [data.ints([37, 21])]);
    check((x) => tf.prod(x, axis), [data.ints([9, 10], 2, 8)]);
    check((x) => [tf.sum(x, axis), tf.mean(x, axis)], [data.bools([37, 21])]);
  }
});

test('NaN in any lane reaches the result', () => {
  const n = 37;
  const x = arrays().floats([n, n]);
  for (const i of range(0, n - 1)) x.values[i * n + i] = NaN;
  const expected = array([n], new Array(n).fill(NaN));
  for (const name of ['sum', 'mean', 'prod', 'max', 'min']) {
    for (const axis of [0, 1]) check((input) => ops[name](input, axis), [x], { expected, label: name });
  }
});

test('an empty axis gives the identity', () => {
  for (const [name, identity] of Object.entries({
    sum: 0,
    prod: 1,
    max: -Infinity,
    min: Infinity,
    mean: NaN,
  })) {
    check((x) => ops[name](x, 1), [array([2, 0], [])], {
      expected: array([2], [identity, identity]),
      label: name,
    });
  }
});

test('long sums stay accurate', () => {
  for (const shape of [
    [2 ** 20 + 3, 1],
    [100003, 17],
  ]) {
    const x = array(shape, new Float32Array(size(shape)).fill(200.1));
    check((input) => tf.mean(input, 0), [x], { expected: array([shape[1]], x.values.subarray(0, shape[1])) });
  }
});

test('argMax and argMin: the first of equals wins', () => {
  const fields = { shape: shapes(1, 4), axis: fc.nat(), dtype: fc.constantFrom('float32', 'int32') };
  property(fields, ({ shape, axis, dtype }, data) => {
    const x = array(shape, data.ints(shape, -9, -1).values, dtype);
    check((input) => [tf.argMax(input, axis % shape.length), tf.argMin(input, axis % shape.length)], [x]);
  });
});

test('argMax and argMin: NaN never wins', () => {
  const x = array([2, 3], [NaN, 1, 2, 5, NaN, 4]);
  check((input) => tf.argMax(input, 1), [x], { expected: array([2], [2, 0], 'int32') });
  check((input) => tf.argMin(input, 0), [x], { expected: array([3], [1, 0, 0], 'int32') });
});

test('softmax', () => {
  const data = arrays();
  for (const n of [...range(1, 40), 1001]) check(tf.softmax, [data.floats([2, 3, n], -6, 6)]);
  check(tf.softmax, [data.floats([3, 21], 1000, 1004)]);
  check(tf.softmax, [data.floats([3, 21], -1004, -1000)]);
  check(tf.softmax, [array([4], [0, -Infinity, 0, -1e30])], EXACT);
});
