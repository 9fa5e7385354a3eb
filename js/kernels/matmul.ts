import type * as tf from '@tensorflow/tfjs-core';
import { util } from '@tensorflow/tfjs-core';
import { activationNumber } from './activation';
import { type Kernels, viewOf } from './kernel';

function isFlattening(original: tf.TensorInfo | undefined, flat: tf.TensorInfo): original is tf.TensorInfo {
  return (
    original?.dataId === flat.dataId &&
    flat.shape.length === 3 &&
    util.arraysEqual(original.shape.slice(-2), flat.shape.slice(1))
  );
}

export const MATMUL: Kernels = {
  BatchMatMul: (backend, { a, b }, attrs: tf.BatchMatMulAttrs) =>
    backend.apply('matmul', [a, b], { transpose_a: attrs.transposeA, transpose_b: attrs.transposeB }),

  // tf.fused.matMul flattens each operand's batch axes to one just before this kernel, which loses how they
  // and the bias broadcast. So the operands of those two reshapes are used instead.
  _FusedMatMul(backend, { a, b, bias, preluActivationWeights }, attrs: tf._FusedMatMulAttrs) {
    const [fullA, fullB] = backend.reshaped;
    const restored = isFlattening(fullA, a) && isFlattening(fullB, b);
    const y = backend.apply(
      'matmul',
      [restored ? fullA : a, restored ? fullB : b, bias, preluActivationWeights],
      {
        transpose_a: attrs.transposeA,
        transpose_b: attrs.transposeB,
        activation: activationNumber(attrs.activation),
        slope: attrs.leakyreluAlpha,
      },
    );
    return restored ? viewOf(y, [util.sizeFromShape(y.shape.slice(0, -2)), ...y.shape.slice(-2)]) : y;
  },
};
