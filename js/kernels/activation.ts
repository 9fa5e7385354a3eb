import type { backend_util } from '@tensorflow/tfjs-core';

// In the order of their numbers in fuselane.h.
const ACTIVATIONS: backend_util.Activation[] = [
  'linear',
  'relu',
  'relu6',
  'prelu',
  'leakyrelu',
  'elu',
  'sigmoid',
];

export function activationNumber(activation?: backend_util.Activation): number {
  const number = ACTIVATIONS.indexOf(activation || 'linear');
  if (number < 0)
    throw new Error(`there is no fused activation '${activation}', only ${ACTIVATIONS.join(', ')}`);
  return number;
}
