// Random calls of each kind of shader. A case is `{ kernel, inputs, op, about }`: `kernel` starts the key of
// the shader that `op` must run, and `about` is for the failure's message.
import * as tf from '@tensorflow/tfjs';
import { ops, size } from '../ops/support.mjs';

/** Below a vector, odd, and in whole vectors. */
const CHANNELS = [1, 2, 3, 4, 5, 8, 12, 13, 20, 35];

/** An op of the engine's, for the attributes that TensorFlow.js cannot give it. */
const engineOp = (name, inputs, attributes) =>
  tf.engine().makeTensorFromTensorInfo(tf.backend().apply(name, inputs, attributes));

const EPILOGUES = {
  none: (y) => y,
  bias: (y, channel) => y.add(channel).relu6(),
  residual: (y, channel, full) => tf.prelu(y.add(full), channel),
  gate: (y, channel, full) => y.mul(channel).sigmoid().mul(full),
};

/** Follows the op with work that fuses into its shader. */
function withEpilogue({ inputs, op, about, ...rest }, shape, random, data) {
  const name = random.pick(Object.keys(EPILOGUES));
  return {
    ...rest,
    inputs: [data.floats(shape.slice(-1)), data.floats(shape), ...inputs],
    op: (channel, full, ...others) => EPILOGUES[name](op(...others), channel, full),
    about: { ...about, epilogue: name },
  };
}

/** TensorFlow.js allows strides or dilations, and not both. */
function drawWindow(random, widest = 4) {
  const pair = (low, high) => [random.between(low, high), random.between(low, high)];
  const taps = pair(1, widest);
  const [strides, dilations] = random.next() < 0.5 ? [pair(1, 3), [1, 1]] : [[1, 1], pair(1, 3)];
  const pad = random.pick(['same', 'valid']);
  const spans = taps.map((count, axis) => (count - 1) * dilations[axis] + 1);
  const from = spans.map((span) => span + random.between(0, 12));
  const to = from.map((n, axis) => Math.ceil((pad === 'same' ? n : n - spans[axis] + 1) / strides[axis]));
  return { batch: random.between(1, 2), taps, strides, dilations, pad, from, to };
}

function conv(random, data) {
  const about = drawWindow(random);
  const { batch, taps, strides, dilations, pad, from, to } = about;
  const [groups, inputs, outputs] = [
    random.pick([1, 1, 2, 3]),
    random.pick(CHANNELS.slice(1)),
    random.pick(CHANNELS),
  ];
  const call = {
    kernel: 'conv ',
    inputs: [
      data.floats([batch, ...from, groups * inputs]),
      data.weights([...taps, inputs, groups * outputs], size(taps) * inputs),
    ],
    // tf.conv2d refuses groups, which its kernel takes.
    op: (x, filter) =>
      tf.engine().runKernel('Conv2D', { x, filter }, { strides, dilations, pad, dataFormat: 'NHWC' }),
    about,
  };
  return withEpilogue(call, [batch, ...to, groups * outputs], random, data);
}

function depthwise(random, data) {
  const about = drawWindow(random, random.pick([3, 9]));
  const { batch, taps, strides, dilations, pad, from, to } = about;
  const channels = random.pick(CHANNELS.slice(1));
  const call = {
    kernel: 'depthwise ',
    inputs: [data.floats([batch, ...from, channels]), data.weights([...taps, channels, 1], size(taps))],
    op: (x, filter) => tf.depthwiseConv2d(x, filter, strides, pad, 'NHWC', dilations),
    about,
  };
  return withEpilogue(call, [batch, ...to, channels], random, data);
}

function separable(random, data) {
  const about = drawWindow(random);
  const { batch, taps, strides, dilations, pad, from, to } = about;
  const [channels, outputs] = [4 * random.between(1, 6), random.pick(CHANNELS)];
  const call = {
    kernel: 'depthwise+conv ',
    inputs: [
      data.floats([batch, ...from, channels]),
      data.weights([...taps, channels, 1], size(taps)),
      data.floats([channels]),
      data.weights([1, 1, channels, outputs], channels),
    ],
    op: (x, first, bias, second) =>
      tf
        .depthwiseConv2d(x, first, strides, pad, 'NHWC', dilations)
        .add(bias)
        .relu()
        .conv2d(second, 1, 'same'),
    about,
  };
  return withEpilogue(call, [batch, ...to, outputs], random, data);
}

function transposed(random, data) {
  const pair = (high) => [random.between(1, high), random.between(1, high)];
  const [taps, strides, dilations, from] = [pair(4), pair(5), pair(3), pair(7)];
  const [batch, inputs, outputs] = [random.between(1, 2), random.pick(CHANNELS), random.pick(CHANNELS)];
  const pad = random.pick(['same', 'valid']);
  const to = from.map(
    (n, axis) =>
      (n - 1) * strides[axis] +
      random.between(1, strides[axis]) +
      (pad === 'same' ? 0 : (taps[axis] - 1) * dilations[axis]),
  );
  const inputShape = [batch, ...to, outputs];
  const attributes = { inputShape, strides, dilations, pad, dataFormat: 'NHWC' };
  const call = {
    kernel: 'conv',
    inputs: [
      data.floats([batch, ...from, inputs]),
      data.weights([...taps, outputs, inputs], size(taps) * inputs),
    ],
    op: (dy, filter) => tf.engine().runKernel('Conv2DBackpropInput', { dy, filter }, attributes),
    about: attributes,
  };
  return withEpilogue(call, inputShape, random, data);
}

function matMul(random, data) {
  const [rows, depth, columns] = [1, 2, 3].map(() => random.pick([...CHANNELS, 64, 67, 130]));
  const [ofA, ofB, batch] = random.pick([
    [[], [], []],
    [[3], [3], [3]],
    [[3], [1], [3]],
    [[1], [2], [2]],
    [
      [2, 1],
      [1, 3],
      [2, 3],
    ],
  ]);
  const [turnA, turnB] = [random.next() < 0.4, random.next() < 0.4];
  const call = {
    kernel: 'matmul ',
    inputs: [
      data.floats([...ofA, ...(turnA ? [depth, rows] : [rows, depth])]),
      data.weights([...ofB, ...(turnB ? [columns, depth] : [depth, columns])], depth),
    ],
    op: (a, b) => tf.matMul(a, b, turnA, turnB),
    about: { turnA, turnB },
  };
  return withEpilogue(call, [...batch, rows, columns], random, data);
}

const drawLines = (random) => [
  random.between(1, 9),
  random.pick([2, 7, 16, 100, 301]),
  random.pick([1, 1, 3, 8]),
];

function reduce(random, data) {
  const shape = drawLines(random);
  const name = random.pick(['sum', 'sum', 'max', 'min', 'prod']);
  if (random.next() < 0.3)
    return { kernel: 'reduce ', inputs: [data.ints(shape)], op: (x) => ops[name](x, 1), about: { name } };
  const x = name === 'prod' ? data.floats(shape, 0.9, 1.1) : data.weights(shape, shape[1]);
  const call = { kernel: 'reduce ', inputs: [x], op: (input) => ops[name](input, 1), about: { name } };
  return withEpilogue(call, [shape[0], shape[2]], random, data);
}

/** Few values, so that many are equal and the first must win. */
function search(random, data) {
  const name = random.pick(['argMax', 'argMin']);
  const dtype = random.pick(['float32', 'int32']);
  const op = (x) => ops[name](x.cast(dtype), 1);
  return { kernel: 'search ', inputs: [data.ints(drawLines(random), -20, 20)], op, about: { name, dtype } };
}

function softmax(random, data) {
  const shape = drawLines(random).slice(0, 2);
  const call = { kernel: 'softmax ', inputs: [data.floats(shape, -5, 5)], op: (x) => x.softmax(), about: {} };
  return withEpilogue(call, shape, random, data);
}

function foPool(random, data) {
  const shape = drawLines(random);
  const about = { time_major: random.next() < 0.5, reverse: random.next() < 0.5 };
  const state = random.next() < 0.6 ? [data.floats([shape[about.time_major ? 1 : 0], shape[2]])] : [];
  const call = {
    kernel: 'fo_pool ',
    // Gates that remember across the parts of a line.
    inputs: [data.floats(shape), data.floats(shape, 0, 0.2), ...state],
    op: (...inputs) => engineOp('fo_pool', inputs, about),
    about,
  };
  return withEpilogue(call, shape, random, data);
}

function elements(random, data) {
  const shape = [2, random.between(2, 20), random.between(2, 20), random.pick(CHANNELS)];
  const [kernel, op] = random.pick([
    ['map ', (x, channel) => x.mul(channel).tanh().add(x)],
    ['pool ', (x) => x.maxPool(3, 2, 'same')],
    ['resize ', (x) => x.resizeBilinear([23, 5])],
    ['copy ', (x) => x.transpose([0, 3, 1, 2])],
  ]);
  return { kernel, inputs: [data.floats(shape), data.floats(shape.slice(-1))], op, about: {} };
}

export const CASES = {
  conv,
  depthwise,
  separable,
  transposed,
  matMul,
  reduce,
  search,
  softmax,
  foPool,
  elements,
};
