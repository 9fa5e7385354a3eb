// The part of the profiler's browser test that runs in the page.
import * as tf from '@tensorflow/tfjs-core';
import { profile } from 'fuselane';
import { useBackend } from '../../harness/start.mjs';

export async function profileProducts(runs) {
  await useBackend(tf, 'fuselane');
  const x = tf.tensor(new Float32Array(256 * 256), [256, 256]);
  return profile(() => {
    for (let i = 0; i < runs; i++) {
      const y = tf.tidy(() => tf.relu(tf.matMul(x, x)));
      y.dataSync();
      y.dispose();
    }
  });
}
