import type * as tf from '@tensorflow/tfjs-core';
import type { Kernel, Kernels } from './kernel';

const reduce =
  (op: string): Kernel =>
  (backend, { x }, attrs: tf.SumAttrs & tf.MaxAttrs) =>
    backend.apply(op, [x], { axes: attrs.axis ?? attrs.reductionIndices, keep_dims: attrs.keepDims });

const find =
  (op: string): Kernel =>
  (backend, { x }, { axis }: tf.ArgMaxAttrs) =>
    backend.apply(op, [x], { axis });

export const REDUCE: Kernels = {
  All: reduce('all'),
  Any: reduce('any'),
  Max: reduce('max'),
  Mean: reduce('mean'),
  Min: reduce('min'),
  Prod: reduce('prod'),
  Sum: reduce('sum'),
  ArgMax: find('argmax'),
  ArgMin: find('argmin'),
  Softmax: (backend, { logits }, { dim }: tf.SoftmaxAttrs) =>
    backend.apply('softmax', [logits], { axis: dim }),
};
