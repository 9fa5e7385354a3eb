// tfjs-core's suite, and the small programs that stand for other backends' faults.
import assert from 'node:assert/strict';
import { afterEach, before, beforeEach, describe, it } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { testCoreSuite } from '../conformance/core-suite.mjs';
import { PROGRAMS } from '../conformance/programs.mjs';
import { assertValues, dirtyMemory, flat, ints } from '../conformance/support.mjs';
import { WRONG_SPECS } from '../conformance/wrong-specs.mjs';
import { ALL, GPU, sample, startGpu } from './conformance.mjs';

testCoreSuite('native', { backend: GPU, oneIn: ALL ? 1 : 20 });

describe('small programs', () => {
  before(() => startGpu());
  beforeEach(dirtyMemory);
  afterEach(() => {
    tf.disposeVariables();
    assert.equal(tf.getBackend(), GPU);
  });

  // A call that waits for the GPU is made again, so one that waited for its own work would never end.
  it('ops that read what they have just recorded', async () => {
    assertValues(await flat(tf.multinomial(tf.neg([99, -99, 99]), 2)), [1, 1]);
    assertValues(await flat(tf.unique(tf.tensor([1, 1, 2, 3, 3, 4], [2, 3]), 1).values), [1, 2, 3, 4]);
    const inputs = { boxes: ints([0, 0, 2, 2, 0, 0, 2, 2], [2, 4]), scores: ints([1, 2]) };
    const rules = { maxOutputSize: 2, iouThreshold: 0.5, scoreThreshold: 0 };
    assertValues(await flat(tf.engine().runKernel('NonMaxSuppressionV3', inputs, rules)), [1]);
  });

  it('a mirror on one side only, which joins an empty part', async () =>
    assertValues(await flat(tf.mirrorPad([1, 2, 3], [[2, 0]], 'reflect')), [3, 2, 1, 2, 3]));

  for (const { name, reason, prove } of sample(WRONG_SPECS, 3, 1)) it(`${name}: ${reason}`, prove);
  for (const { name, run, want, tolerance } of sample(Object.values(PROGRAMS).flat(), 3)) {
    it(name, async () => assertValues(await run(), want, tolerance));
  }
});
