// tfjs-core's suite, and the small programs that stand for other backends' faults.
import assert from 'node:assert/strict';
import { afterEach, before, beforeEach, describe, it } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { testCoreSuite } from '../conformance/core-suite.mjs';
import { PROGRAMS } from '../conformance/programs.mjs';
import { assertValues, dirtyMemory } from '../conformance/support.mjs';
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

  for (const { name, reason, prove } of sample(WRONG_SPECS, 3, 1)) it(`${name}: ${reason}`, prove);
  for (const { name, run, want, tolerance } of sample(Object.values(PROGRAMS).flat(), 5)) {
    it(name, async () => assertValues(await run(), want, tolerance));
  }
});
