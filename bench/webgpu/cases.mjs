// What is timed. A product is a case of ../ops.mjs, with the ONNX node that computes the same.
import { MODEL_NAMES } from '../../harness/models.mjs';
import { conv, depthwise, matMul } from '../ops.mjs';

const matMulCase = (m, k, n) => [`matmul ${m}x${k}x${n}`, { ...matMul({ m, k, n }), onnx: { op: 'MatMul' } }];

const convCase = (kernel, side, from, to, stride = 1) => [
  `conv ${kernel}x${kernel}${stride > 1 ? `/${stride}` : ''} ${side}x${side}x${from} to ${to}`,
  { ...conv({ kernel, side, from, to, stride }), onnx: { op: 'Conv', stride, groups: 1 } },
];

const depthwiseCase = (kernel, side, channels) => [
  `depthwise ${kernel}x${kernel} ${side}x${side}x${channels}`,
  { ...depthwise({ kernel, side, channels }), onnx: { op: 'Conv', stride: 1, groups: channels } },
];

const SMALL = [
  matMulCase(32, 32, 32),
  matMulCase(256, 256, 256),
  matMulCase(1, 1024, 1000),
  convCase(1, 28, 64, 128),
  convCase(3, 28, 32, 32),
  convCase(3, 112, 3, 32, 2),
  depthwiseCase(3, 28, 96),
];

// A software adapter would take minutes for these.
const LARGE = [
  matMulCase(1024, 1024, 1024),
  matMulCase(2048, 2048, 2048),
  matMulCase(4096, 4096, 4096),
  matMulCase(512, 768, 3072),
  matMulCase(1, 4096, 4096),
  convCase(1, 128, 256, 256),
  convCase(3, 56, 64, 64),
  convCase(3, 128, 128, 128),
  convCase(3, 32, 512, 512),
  convCase(7, 512, 3, 64, 2),
  depthwiseCase(5, 128, 256),
];

export const PRODUCTS = Object.fromEntries([...SMALL, ...LARGE]);

export const CASE_NAMES = [...MODEL_NAMES, ...Object.keys(PRODUCTS)];

export const isLarge = (name) => LARGE.some(([large]) => large === name);
