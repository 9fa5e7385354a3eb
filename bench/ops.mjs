// Single primitives, each small (where overhead shows) and large (where the inner loop does).
import { onEach } from './cases.mjs';

export function matMul({ m, k, n, batch, transposeA = false, transposeB = false }) {
  const shape = (rows, columns, flip) => [
    ...(batch ? [batch] : []),
    ...(flip ? [columns, rows] : [rows, columns]),
  ];
  return {
    shapes: [shape(m, k, transposeA), shape(k, n, transposeB)],
    apply: (tf, a, b) => tf.matMul(a, b, transposeA, transposeB),
    flops: 2 * (batch ?? 1) * m * k * n,
  };
}

export function conv({ kernel, side, from, to, stride = 1 }) {
  const [x, filter] = [
    [1, side, side, from],
    [kernel, kernel, from, to],
  ];
  return {
    shapes: [x, filter],
    apply: (tf, input, weights) => tf.conv2d(input, weights, stride, 'same'),
    flops: 2 * (side / stride) ** 2 * kernel ** 2 * from * to,
  };
}

export function depthwise({ kernel, side, channels }) {
  const [x, filter] = [
    [1, side, side, channels],
    [kernel, kernel, channels, 1],
  ];
  return {
    shapes: [x, filter],
    apply: (tf, input, weights) => tf.depthwiseConv2d(input, weights, 1, 'same'),
    flops: 2 * side ** 2 * kernel ** 2 * channels,
  };
}

function transposedConv({ kernel, side, from, to }) {
  const [x, filter] = [
    [1, side, side, from],
    [kernel, kernel, to, from],
  ];
  return {
    shapes: [x, filter],
    apply: (tf, input, weights) => tf.conv2dTranspose(input, weights, [1, 2 * side, 2 * side, to], 2, 'same'),
    flops: 2 * side ** 2 * kernel ** 2 * from * to,
  };
}

const cube = (size) => ({ m: size, k: size, n: size });
const IMAGES = [
  [14, 14, 32],
  [112, 112, 64],
];
const MATRICES = [
  [16, 100],
  [1024, 1000],
];

export const OPS = {
  'matmul 32': matMul(cube(32)),
  'matmul 512': matMul(cube(512)),
  'matmul 32, B transposed': matMul({ ...cube(32), transposeB: true }),
  'matmul 512, A transposed': matMul({ ...cube(512), transposeA: true }),
  'matmul 512, B transposed': matMul({ ...cube(512), transposeB: true }),
  'matmul 8 of 16': matMul({ ...cube(16), batch: 8 }),
  'matmul 12 of 128x64x128, B transposed': matMul({ batch: 12, m: 128, k: 64, n: 128, transposeB: true }),
  'vector-matrix 128': matMul({ m: 1, k: 128, n: 128 }),
  'vector-matrix 2048': matMul({ m: 1, k: 2048, n: 2048 }),
  'matrix-vector 128': matMul({ m: 128, k: 128, n: 1 }),
  'matrix-vector 2048': matMul({ m: 2048, k: 2048, n: 1 }),
  'conv 3x3, 14x14x16 to 16': conv({ kernel: 3, side: 14, from: 16, to: 16 }),
  'conv 3x3, 56x56x64 to 64': conv({ kernel: 3, side: 56, from: 64, to: 64 }),
  'conv 3x3 stride 2, 224x224x3 to 32': conv({ kernel: 3, side: 224, from: 3, to: 32, stride: 2 }),
  'conv 1x1, 14x14x16 to 32': conv({ kernel: 1, side: 14, from: 16, to: 32 }),
  'conv 1x1, 56x56x128 to 128': conv({ kernel: 1, side: 56, from: 128, to: 128 }),
  'depthwise 3x3, 14x14x32': depthwise({ kernel: 3, side: 14, channels: 32 }),
  'depthwise 3x3, 56x56x144': depthwise({ kernel: 3, side: 56, channels: 144 }),
  'depthwise 5x5, 14x14x32': depthwise({ kernel: 5, side: 14, channels: 32 }),
  'depthwise 5x5, 56x56x144': depthwise({ kernel: 5, side: 56, channels: 144 }),
  'transposed conv 2x2, 8x8x16 to 16': transposedConv({ kernel: 2, side: 8, from: 16, to: 16 }),
  'transposed conv 4x4, 32x32x64 to 32': transposedConv({ kernel: 4, side: 32, from: 64, to: 32 }),
  ...onEach('max pool', IMAGES, (tf, x) => tf.maxPool(x, 3, 2, 'same')),
  ...onEach('average pool', IMAGES, (tf, x) => tf.avgPool(x, 2, 2, 'valid')),
  ...onEach('resize', IMAGES, (tf, x) => tf.image.resizeBilinear(x, [2 * x.shape[0], 2 * x.shape[1]])),
  ...onEach('transpose', IMAGES, (tf, x) => tf.transpose(x, [2, 0, 1])),
  ...onEach('softmax', MATRICES, (tf, x) => tf.softmax(x)),
  ...onEach('sum of rows', MATRICES, (tf, x) => tf.sum(x, 1)),
  ...onEach('sum of columns', MATRICES, (tf, x) => tf.sum(x, 0)),
  ...onEach('elementwise chain', IMAGES, (tf, x) =>
    tf.mul(x, tf.sigmoid(tf.add(tf.mul(tf.relu(x), 0.5), x))),
  ),
};
