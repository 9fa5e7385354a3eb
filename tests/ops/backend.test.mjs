// What TF.js expects of any backend, beyond its kernels.
import assert from 'node:assert/strict';
import { afterEach, beforeEach, test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { info } from 'fuselane';
import { on, range, useFuselane } from './support.mjs';

useFuselane();
beforeEach(() => tf.engine().startScope());
afterEach(() => tf.engine().endScope());

const list = (tensor) => Array.from(tensor.dataSync());
const ints = (values, shape) => tf.tensor(values, shape, 'int32');
const assertStillWorks = () => assert.deepEqual(list(tf.add([1, 2], [10, 20])), [11, 22]);

function usage() {
  const { tensors, packedWeights, bytes } = info();
  return { tensors, packedWeights, bytes, dataIds: tf.backend().numDataIds() };
}

test('each dtype comes back in its own kind of array', async () => {
  const cases = {
    float32: Float32Array.of(1.5, NaN),
    int32: Int32Array.of(2 ** 31 - 1, -1),
    bool: Uint8Array.of(1, 0),
  };
  for (const [dtype, values] of Object.entries(cases)) {
    const x = tf.tensor(values, [2], dtype);
    assert.deepEqual(x.dataSync(), values);
    assert.deepEqual(await x.reverse().data(), values.toReversed());
  }
});

test('write copies its input', () => {
  for (const values of [Float32Array.of(1, 2), Int32Array.of(1, 2)]) {
    const x = tf.tensor(values);
    const doubled = x.add(x);
    values.fill(9);
    assert.deepEqual(
      [list(x), list(doubled)],
      [
        [1, 2],
        [2, 4],
      ],
    );
  }
});

test('write takes only the part of a buffer that a view covers', () => {
  assert.deepEqual(list(tf.tensor(Float32Array.of(1, 2, 3, 4).subarray(1, 3))), [2, 3]);
});

test('read returns a copy', async () => {
  for (const x of [tf.tensor([1, 2]), tf.neg([-1, -2]), ints([1, 2])]) {
    x.dataSync().fill(9);
    (await x.data()).fill(9);
    assert.deepEqual(list(x), [1, 2]);
  }
});

test('what was read survives disposal, and the growth of memory', () => {
  const x = tf.neg([1, 2]);
  const values = x.dataSync();
  x.dispose();
  assert.deepEqual(list(tf.fill([2 ** 25], 7).max()), [7]);
  assert.deepEqual(Array.from(values), [-1, -2]);
});

test('a read that has started survives disposal', async () => {
  const y = tf.tidy(() => tf.square([2, 3]));
  const reading = y.data();
  y.dispose();
  assertStillWorks();
  assert.deepEqual(Array.from(await reading), [4, 9]);
});

test('data lives until its last tensor is disposed', () => {
  const before = usage();
  const x = tf.tensor([1, 2, 3, 4]);
  const aliases = [x.reshape([2, 2]), x.clone()];
  const pending = x.neg();
  assert.equal(tf.backend().numDataIds(), before.dataIds + 2);
  x.dispose();
  aliases[1].dispose();
  assert.deepEqual(aliases[0].sum(0).arraySync(), [4, 6]);
  aliases[0].dispose();
  assert.deepEqual(list(pending), [-1, -2, -3, -4]);
});

test('pending work sees a variable as it was', () => {
  const x = tf.ones([1, 1, 1, 2]);
  const w = tf.variable(tf.fill([1, 1, 2, 1], 1));
  const results = range(2, 4).map((value) => {
    const y = tf.conv2d(x, w, 1, 'same');
    tf.tidy(() => w.assign(tf.fill(w.shape, value)));
    return y;
  });
  w.dispose();
  assert.deepEqual(results.toReversed().flatMap(list), [6, 4, 2]);
});

test('a loop that never reads holds bounded memory', () => {
  const total = tf.variable(tf.zeros([1]));
  const batch = new Float32Array(2 ** 22).fill(1);
  let most = 0;
  for (let step = 0; step < 48; step++) {
    tf.tidy(() => total.assign(total.add(tf.tensor(batch).slice(1, 1))));
    most = Math.max(most, info().bytes);
  }
  assert.deepEqual(list(total), [48]);
  total.dispose();
  assert.ok(most <= 384 * 2 ** 20, `held ${most} bytes`);
});

test('disposing a model returns its tensors, packed weights and bytes', () => {
  const before = usage();
  const model = tf.sequential({
    layers: [
      tf.layers.conv2d({ inputShape: [8, 8, 3], filters: 5, kernelSize: 3, activation: 'relu' }),
      tf.layers.batchNormalization(),
      tf.layers.flatten(),
      tf.layers.dense({ units: 4, activation: 'softmax' }),
    ],
  });
  const predict = () => tf.tidy(() => list(model.predict(tf.ones([1, 8, 8, 3]))));
  const first = predict();
  const warm = usage();
  assert.equal(warm.packedWeights, before.packedWeights + 2);
  assert.deepEqual(predict(), first);
  assert.deepEqual(usage(), warm);
  model.dispose();
  assert.deepEqual(usage(), before);
});

test('tensors move between backends', () => {
  const before = usage();
  tf.tidy(() => {
    const fromCpu = on('cpu', () => [tf.tensor([1, 2]), ints([3, 4]), tf.tensor([true, false])]);
    const alias = on('cpu', () => fromCpu[0].reshape([2, 1]));
    const pending = fromCpu[0].add(fromCpu[1]).mul(fromCpu[2]);
    assert.deepEqual(
      on('cpu', () => list(pending.add(fromCpu[0]))),
      [5, 2],
    );
    fromCpu[0].dispose();
    assert.deepEqual(alias.mul(pending).arraySync(), [
      [4, 0],
      [8, 0],
    ]);
  });
  assert.deepEqual(usage(), before);
});

test('a tensor can be read and disposed while another backend is active', () => {
  const before = usage();
  const y = tf.tidy(() => tf.neg([1, 2]));
  on('cpu', () => {
    assert.deepEqual(list(y), [-1, -2]);
    y.dispose();
  });
  assert.deepEqual(usage(), before);
});

test('string tensors are stored, reshaped and moved', async () => {
  const before = usage();
  const words = tf.tensor(['a', 'größe', '', '日本']);
  const square = words.reshape([2, 2]);
  words.dispose();
  assert.deepEqual(await square.array(), [
    ['a', 'größe'],
    ['', '日本'],
  ]);
  const flipped = on('cpu', () => square.slice([1, 0]));
  assert.deepEqual(flipped.arraySync(), [['', '日本']]);
  tf.dispose([square, flipped]);
  assert.deepEqual(usage(), before);
  assert.throws(() => tf.engine().runKernel('Neg', { x: tf.tensor(['a']) }), /string/);
});

test('tf.memory counts what the user holds, and not pending work', () => {
  const before = tf.memory();
  const y = tf.tidy(() => tf.tensor([1, 2, 3]).exp().neg());
  const { numTensors, numDataBuffers, numBytes, unreliable } = tf.memory();
  assert.deepEqual(
    [numTensors, numDataBuffers, numBytes],
    [before.numTensors + 1, before.numDataBuffers + 1, before.numBytes + 12],
  );
  assert.ok(!unreliable);
  y.dispose();
  assert.equal(tf.memory().numBytes, before.numBytes);
});

test('tf.time counts the work inside it, and none from before', async () => {
  const x = tf.tensor(new Float32Array(2 ** 20).fill(2 ** -10), [1024, 1024]);
  const heavy = () => tf.tidy(() => x.matMul(x).matMul(x));
  const { kernelMs, wallMs } = await tf.time(heavy);
  // Four GFLOP take a good deal more than a millisecond, and recording them a good deal less.
  assert.ok(kernelMs > 1 && kernelMs <= wallMs, `${kernelMs} ms of ${wallMs}`);
  heavy();
  const idle = await tf.time(() => {});
  assert.ok(idle.kernelMs < kernelMs / 2, `${idle.kernelMs} ms for nothing, and ${kernelMs} for the work`);
});

test('tf.profile lists the kernels', async () => {
  const x = tf.tensor([[1, -2]]);
  const { kernels, newTensors, result } = await tf.profile(() => tf.tidy(() => x.matMul(x, true).relu()));
  assert.deepEqual(
    kernels.map(({ name, outputShapes }) => [name, outputShapes]),
    [
      ['BatchMatMul', [[2, 2]]],
      ['Relu', [[2, 2]]],
    ],
  );
  assert.ok(kernels.every(({ kernelTimeMs }) => kernelTimeMs >= 0));
  assert.equal(newTensors, 1);
  assert.deepEqual(list(result), [1, 0, 0, 4]);
});

test('a shape mismatch throws at the call, naming the op and the shapes', () => {
  const [a, b, x, filter] = [
    [2, 3],
    [4, 5],
    [1, 9, 9, 3],
    [3, 3, 4, 8],
  ].map((shape) => tf.ones(shape));
  const window = { strides: 1, pad: 'same', dilations: 1, dataFormat: 'NHWC' };
  const before = usage();
  const cases = [
    [() => tf.add(a, b), /add.*\[2,3\].*\[4,5\]/i],
    [() => tf.matMul(a, b), /matmul.*\[2,3\].*\[4,5\]/i],
    [() => tf.concat([a, b]), /concat(?=.*\[2,3\])(?=.*\[4,5\])/i],
    [() => tf.slice(a, [1, 1], [2, 2]), /slice.*2,3/i],
    [() => tf.reshape(a, [4, 2]), /reshape(?=.*2,3)(?=.*4,2)/i],
    [
      () => tf.engine().runKernel('Conv2D', { x, filter }, window),
      /conv2d(?=.*\[1,9,9,3\])(?=.*\[3,3,4,8\])/i,
    ],
  ];
  for (const [call, message] of cases) assert.throws(call, message);
  assert.deepEqual(usage(), before);
  assertStillWorks();
});

test('an index out of range throws at the call', () => {
  const x = tf.ones([4, 3]);
  for (const index of [4, -1, 2 ** 31 - 1]) {
    const message = new RegExp(`${index}`);
    assert.throws(() => tf.gather(x, ints([0, index])), message);
    assert.throws(() => tf.gather(x, ints([index - 1]).add(ints([1]))), message);
    assert.throws(() => tf.gatherND(x, ints([[index, 0]])), message);
    assert.throws(() => tf.sparseToDense(ints([index]), 1, [4]), message);
  }
  assertStillWorks();
});

test('a result too large to exist throws at the call', () => {
  const image = tf.ones([1, 2, 2, 2]);
  const [column, row] = [tf.ones([1e5, 1]), tf.ones([1, 1e5])];
  const calls = [
    () => tf.fill([1e6, 1e6], 1),
    () => tf.tile(image, [1e5, 1e5, 1e5, 1e5]),
    () => tf.image.resizeBilinear(image, [1e6, 1e6]),
    () => column.add(row),
    () => column.matMul(row),
  ];
  for (const call of calls) assert.throws(call, /limit|memory/);
  assertStillWorks();
});

test('a result that memory cannot hold fails at its read, and holds nothing else up', (t) => {
  if (info().engine !== 'wasm') return t.skip('only WebAssembly has a limit that is safe to reach');
  const huge = tf.tidy(() =>
    tf
      .fill([2 ** 29 - 1], 1)
      .reverse()
      .max(),
  );
  const weights = tf.tensor([[1, 2]]);
  const product = () => list(tf.matMul([[3]], weights));
  assert.deepEqual(product(), [3, 6]);
  assert.throws(() => huge.dataSync(), /out of memory/);
  assert.equal(info().packedWeights, 0);
  assert.deepEqual(product(), [3, 6]);

  const count = tf.tidy(() => range(1, 10_000).reduce((sum) => sum.add(1), tf.scalar(0)));
  assert.ok(info().pending < 5000);
  assert.deepEqual(list(count), [10_000]);
});

test('a complex tensor is refused, and stays whole on its own backend', async () => {
  await tf.setBackend('cpu');
  const z = tf.complex([1, 2], [3, 4]);
  await tf.setBackend('fuselane');
  assert.throws(() => tf.neg(z), /complex64/);
  assert.throws(() => z.reshape([2, 1]), /complex64/);
  await tf.setBackend('cpu');
  assert.deepEqual(
    tf.tidy(() => tf.imag(z).arraySync()),
    [3, 4],
  );
  z.dispose();
  await tf.setBackend('fuselane');
});

test('a result shape or a slice that does not fit its input throws', () => {
  tf.tidy(() => {
    const [x, filter] = [tf.ones([1, 2, 2, 1]), tf.ones([1, 1, 1, 1])];
    assert.throws(() => tf.conv2dTranspose(x, filter, [3, 2, 2, 1], 1, 'same'), /\[1,2,2,1\].*\[3,2,2,1\]/);
    assert.throws(() => tf.slice(tf.ones([3]), [5], [0]), /slice: .*\[3\]/);
    assert.deepEqual(tf.slice(tf.ones([3]), [3], [0]).shape, [0]);
    assert.throws(() => tf.reshape(tf.ones([0]), [2]), /reshape: x \[0\].*\[2\]/);
  });
});

test('the backend can be removed and registered again', async () => {
  const factory = tf.findBackendFactory('fuselane');
  const backend = tf.backend();
  tf.tidy(assertStillWorks);
  const orphan = tf.ones([2]);
  tf.removeBackend('fuselane');
  assert.throws(() => orphan.dataSync(), /backend was removed/);
  orphan.dispose();
  assert.ok(tf.registerBackend('fuselane', factory));
  assert.ok(await tf.setBackend('fuselane'));
  assert.notEqual(tf.backend(), backend);
  assert.deepEqual(usage(), { tensors: 0, packedWeights: 0, bytes: 0, dataIds: 0 });
  assertStillWorks();
});
