import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { MODEL_NAMES } from '../../harness/models.mjs';
import { assertAgreement, assertReleased } from './checks.mjs';
import { readReference } from './reference.mjs';

/**
 * Declares the tests of the twelve models, inside a `describe` that starts the backend.
 * `runModel(name)` gives the result of runSequence(), observed with info().
 */
export function testModels({ threads, runModel }) {
  const reference = readReference();
  let workerTasks = 0;

  for (const name of MODEL_NAMES) {
    describe(name, () => {
      let result;
      before(async () => {
        result = await runModel(name);
        workerTasks += result.after.workerTasks - result.before.workerTasks;
      });
      it('agrees with TensorFlow on a photo and on changing frames', (t) => {
        t.diagnostic(
          `largest relative error: ${assertAgreement(result.runs, reference[name]).toPrecision(2)}`,
        );
      });
      it('gives back its tensors, packed weights and bytes when disposed', () => assertReleased(result));
    });
  }

  // Counted over all twelve, since a small model may rightly stay on one thread.
  if (threads > 1) it('shared the work with the pool', () => assert.ok(workerTasks > 0));
  else it('did all the work on the calling thread', () => assert.equal(workerTasks, 0));
}
