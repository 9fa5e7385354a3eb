/** Convolution, pooling and resizing. */
import type * as tf from '@tensorflow/tfjs-core';
import type { Attributes } from '../engine';
import { activationNumber } from './activation';
import type { Kernel, Kernels } from './kernel';

// In the order of their numbers in fuselane.h.
const ROUNDINGS = ['floor', 'round', 'ceil'];
const LAYOUTS = ['NHWC', 'NCHW'];

type WindowAttrs = Pick<tf.Conv2DAttrs, 'strides' | 'pad'> & Partial<tf.FusedConv2DAttrs>;

function numberIn(names: string[], name: string | undefined, what: string): number | undefined {
  if (name == null || name === names[0]) return undefined;
  const number = names.indexOf(name);
  if (number < 0) throw new Error(`${what} must be one of ${names.join(', ')}, not '${name}'`);
  return number;
}

function padsOf({ pad, dataFormat }: WindowAttrs): number | number[] | undefined {
  if (typeof pad === 'number') return pad;
  if (pad === 'same' || pad === 'valid') return undefined;
  if (!Array.isArray(pad)) throw new Error(`Unknown padding parameter: ${pad}`);
  const height = dataFormat === 'NCHW' ? 2 : 1;
  return [...pad[height], ...pad[height + 1]];
}

function windowOf(attrs: WindowAttrs): Attributes {
  return {
    strides: attrs.strides,
    dilations: attrs.dilations,
    padding: attrs.pad === 'same' || undefined,
    pads: padsOf(attrs),
    rounding: numberIn(ROUNDINGS, attrs.dimRoundingMode, 'dimRoundingMode'),
    layout: numberIn(LAYOUTS, attrs.dataFormat, 'dataFormat'),
  };
}

function fusedWindowOf(attrs: WindowAttrs): Attributes {
  const attributes = windowOf(attrs);
  attributes.activation = activationNumber(attrs.activation);
  attributes.slope = attrs.leakyreluAlpha;
  return attributes;
}

const conv2d: Kernel = (backend, { x, filter, bias, preluActivationWeights }, attrs: WindowAttrs) => {
  const attributes = fusedWindowOf(attrs);
  // As in TensorFlow, a filter that covers a whole fraction of the channels makes groups.
  const groups = x.shape[attrs.dataFormat === 'NCHW' ? 1 : 3] / filter.shape[2];
  attributes.groups = Number.isInteger(groups) && groups > 1 ? groups : 1;
  return backend.apply('conv2d', [x, filter, bias, preluActivationWeights], attributes);
};

const depthwise: Kernel = (backend, { x, filter, bias, preluActivationWeights }, attrs: WindowAttrs) =>
  backend.apply('depthwise_conv2d', [x, filter, bias, preluActivationWeights], fusedWindowOf(attrs));

const pool =
  (op: string): Kernel =>
  (backend, { x }, attrs: tf.MaxPoolAttrs) =>
    backend.apply(op, [x], { ...windowOf(attrs), window: attrs.filterSize });

const resize =
  (op: string): Kernel =>
  (backend, { images }, attrs: tf.ResizeBilinearAttrs) =>
    backend.apply(op, [images], {
      size: attrs.size,
      align_corners: attrs.alignCorners,
      half_pixel_centers: attrs.halfPixelCenters,
    });

export const WINDOW: Kernels = {
  Conv2D: conv2d,
  FusedConv2D: conv2d,
  DepthwiseConv2dNative: depthwise,
  FusedDepthwiseConv2D: depthwise,
  Conv2DBackpropInput(backend, { dy, filter }, attrs: tf.Conv2DBackpropInputAttrs) {
    if (attrs.inputShape[0] !== dy.shape[0]) {
      throw new Error(
        `conv2d_transpose: x [${dy.shape}] and the result [${attrs.inputShape}] differ in batch`,
      );
    }
    const height = attrs.dataFormat === 'NCHW' ? 2 : 1;
    const size = attrs.inputShape.slice(height, height + 2);
    return backend.apply('conv2d_transpose', [dy, filter], { ...windowOf(attrs), size });
  },
  AvgPool: pool('avg_pool'),
  MaxPool: pool('max_pool'),
  ResizeBilinear: resize('resize_bilinear'),
  ResizeNearestNeighbor: resize('resize_nearest'),
};
