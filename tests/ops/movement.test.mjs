// Ops that move data. Each must keep every bit of every dtype.
import { test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import {
  anyDtype,
  array,
  arrays,
  between,
  check,
  EXACT,
  listOf,
  pairOf,
  property,
  range,
  shapes,
  useFuselane,
} from './support.mjs';

useFuselane();

/** Runs `body(case, x, arrays)` on random tensors. A case has an `axis`, and a list of `each` for every axis. */
function onTensors({ maxRank = 5, each = fc.nat(), ...fields }, body) {
  const all = {
    shape: shapes(1, maxRank),
    dtype: anyDtype,
    axis: fc.nat(),
    each: listOf(each, maxRank),
    ...fields,
  };
  property(all, (value, data) => {
    const rank = value.shape.length;
    body(
      { ...value, axis: value.axis % rank, each: value.each.slice(0, rank) },
      data.of(value.dtype, value.shape),
      data,
    );
  });
}

test('fill, zerosLike and onesLike', () => {
  for (const shape of [[], [0, 2], [3, 7], [2051]]) {
    check(
      () => [
        tf.fill(shape, 0.1),
        tf.fill(shape, NaN),
        tf.fill(shape, 2 ** 31 - 1, 'int32'),
        tf.fill(shape, 1, 'bool'),
      ],
      [],
      EXACT,
    );
  }
  onTensors({}, (_, x) => check((input) => [tf.zerosLike(input), tf.onesLike(input)], [x], EXACT));
  check((input) => [tf.zerosLike(input), tf.onesLike(input)], [arrays().specials([9])], EXACT);
});

test('reshape, expandDims, squeeze and clone', () => {
  onTensors({}, ({ axis }, x) => {
    check(
      (t) => [t.reshape([-1, x.shape[axis]]), t.expandDims(axis), t.expandDims(-1), t.squeeze(), t.clone()],
      [x],
      EXACT,
    );
  });
});

test('transpose', () => {
  onTensors({ maxRank: 7 }, ({ each }, x) => {
    const perm = range(0, each.length - 1).sort((a, b) => each[a] - each[b]);
    check((t) => t.transpose(perm), [x], EXACT);
  });
  const data = arrays();
  for (const rows of [...range(1, 9), 16, 17, 131]) {
    for (const columns of [...range(1, 9), 16, 33, 259])
      check((t) => t.transpose([0, 2, 1]), [data.ints([2, rows, columns])]);
  }
});

test('slice', () => {
  onTensors({ each: pairOf(fc.nat()) }, ({ each }, x) => {
    const begin = each.map(([start], axis) => start % x.shape[axis]);
    const size = each.map(([, length], axis) =>
      length % 3 ? 1 + (length % (x.shape[axis] - begin[axis])) : -1,
    );
    check((t) => t.slice(begin, size), [x], EXACT);
  });
  check((t) => t.slice([1, 0], [0, 2]), [arrays().floats([3, 2])]);
});

/** Python's `range(size)[first:last:step]`. The cpu backend throws on some empty slices. */
function sliceIndices(size, first, last, step) {
  const [low, high] = step > 0 ? [0, size] : [-1, size - 1];
  const place = (index) => Math.min(Math.max(index < 0 ? index + size : index, low), high);
  const [from, to] = step > 0 ? [low, high] : [high, low];
  const [start, stop] = [first === null ? from : place(first), last === null ? to : place(last)];
  return range(0, Math.ceil((stop - start) / step) - 1).map((i) => start + i * step);
}

test('stridedSlice: steps and masks', () => {
  const each = fc.tuple(between(-9, 9), between(-9, 9), fc.constantFrom(1, 1, 2, 3, -1, -2));
  onTensors({ maxRank: 4, each, masks: pairOf(between(0, 15)) }, ({ each: axes, masks }, x) => {
    const [begin, end, strides] = [0, 1, 2].map((field) => axes.map((axis) => axis[field]));
    const indices = axes.map(([first, last, step], axis) => {
      const [open, unbounded] = masks.map((mask) => (mask >> axis) & 1);
      return sliceIndices(x.shape[axis], open ? null : first, unbounded ? null : last, step);
    });
    const reference = (t) => indices.reduce((y, at, axis) => y.gather(tf.tensor1d(at, 'int32'), axis), t);
    check((t) => tf.stridedSlice(t, begin, end, strides, ...masks), [x], { ...EXACT, reference });
  });
  const special = (t) => [
    tf.stridedSlice(t, [1, 0], [2, 5], [1, 2], 0, 0, 0, 0, 1),
    tf.stridedSlice(t, [0, -1], [0, 0], [1, 1], 0, 0, 1, 0, 2),
    tf.stridedSlice(t, [0, 0, 1], [2, 0, 4], [1, 1, 1], 0, 0, 0, 2, 0),
    tf.stridedSlice(t, [0, 0], [0, 0], [1, -1], 2, 2, 1, 0, 0),
    tf.stridedSlice(t, [0], [0], [1], 1, 1),
  ];
  const plain = (t) => [
    t.gather(1).gather([0, 2, 4]),
    t.gather(6, 2),
    t.slice([0, 1], [2, 3]).expandDims(1),
    t.reverse(2),
    t,
  ];
  check(special, [arrays().ints([3, 5, 7])], { reference: plain });
});

test('reverse', () => {
  onTensors({ each: fc.boolean() }, ({ each }, x) => {
    const axes = each.flatMap((flip, axis) => (flip ? [axis] : []));
    check((t) => [t.reverse(axes), t.reverse(-1), t.reverse()], [x], EXACT);
  });
});

test('tile', () => {
  onTensors({ maxRank: 4, each: between(1, 3) }, ({ each }, x) => check((t) => t.tile(each), [x], EXACT));
});

test('pad', () => {
  onTensors(
    { maxRank: 4, each: pairOf(fc.constantFrom(0, 0, 1, 2, 5)), value: between(0, 1) },
    ({ each, value }, x) => {
      check((t) => t.pad(each, value), [x], EXACT);
    },
  );
  const data = arrays();
  check((t) => t.pad([[1, 1]], 2 ** 24 + 1), [data.ints([2])]);
  check(
    (t) =>
      t.pad(
        [
          [1, 0],
          [0, 19],
        ],
        -Infinity,
      ),
    [data.floats([2, 3])],
    EXACT,
  );
  check(
    (t) =>
      t.pad(
        [
          [1, 1],
          [0, 1],
        ],
        2.5,
      ),
    [data.floats([0, 3])],
    EXACT,
  );
});

test('concat', () => {
  onTensors(
    { sizes: fc.array(fc.constantFrom(0, 1, 2, 3, 17), { maxLength: 4 }) },
    ({ axis, sizes }, x, data) => {
      const others = sizes.map((size) => data.of(x.dtype, x.shape.with(axis, size)));
      check((...parts) => tf.concat(parts, axis), [...others, x], EXACT);
    },
  );
});

test('stack and unstack', () => {
  onTensors({ maxRank: 4, count: between(1, 5) }, ({ axis, count }, x, data) => {
    const parts = range(1, count).map(() => data.of(x.dtype, x.shape));
    check((...ts) => [tf.stack(ts, axis), tf.stack(ts, x.shape.length)], parts, EXACT);
    check((t) => tf.unstack(t, axis), [x], EXACT);
  });
});

test('split', () => {
  onTensors({ cut: fc.nat() }, ({ axis, cut }, x) => {
    const size = x.shape[axis];
    const first = cut % (size + 1);
    check(
      (t) => [
        ...tf.split(t, [first, size - first], axis),
        ...tf.split(t, [first, -1], axis),
        ...tf.split(t, size, axis),
      ],
      [x],
      EXACT,
    );
  });
});

test('gather', () => {
  onTensors(
    { maxRank: 4, batch: fc.nat(), extra: fc.array(between(1, 4), { maxLength: 2 }) },
    ({ axis, batch, extra }, x, data) => {
      const batchDims = batch % (axis + 1);
      const indices = data.ints([...x.shape.slice(0, batchDims), ...extra], 0, x.shape[axis] - 1);
      check((t, at) => tf.gather(t, at, axis, batchDims), [x, indices], EXACT);
    },
  );
});

test('gatherND', () => {
  onTensors({ maxRank: 4, count: between(1, 9) }, ({ axis, count }, x, data) => {
    const indices = data.ints([2, count, axis + 1], 0, 1000);
    indices.values = indices.values.map((index, i) => index % x.shape[i % (axis + 1)]);
    check(tf.gatherND, [x, indices], EXACT);
  });
});

test('sparseToDense', () => {
  const data = arrays();
  const indices = array([3, 2], [0, 1, 1, 18, 2, 0], 'int32');
  for (const dtype of ['float32', 'int32']) {
    for (const shape of [[3], []]) {
      check(
        (at, values, rest) => tf.sparseToDense(at, values, [3, 19], rest),
        [indices, data.of(dtype, shape), data.of(dtype, [])],
        EXACT,
      );
    }
    check(
      (at, values) => tf.sparseToDense(at, values, [5]),
      [array([2], [4, 0], 'int32'), data.of(dtype, [2])],
      EXACT,
    );
  }
});
