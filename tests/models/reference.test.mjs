// The comparison with TensorFlow means something only if a wrong result would fail it.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { MODEL_NAMES } from '../../harness/models.mjs';
import { assertAgreement } from './checks.mjs';
import { readReference } from './reference.mjs';

describe('the comparison with TensorFlow', () => {
  const reference = readReference();

  it("rejects, for every model and step, the previous step's outputs", () => {
    for (const name of MODEL_NAMES) {
      const runs = reference[name];
      for (let step = 1; step < runs.length; step++) {
        const stale = runs.with(step, runs[step - 1]);
        assert.throws(() => assertAgreement(stale, runs), /relative error/, `${name}, step ${step}`);
      }
    }
  });

  it('rejects an error of 0.3%, and a single NaN', () => {
    const spoil = (change) =>
      reference.facemesh.map((run) => run.map((output) => ({ ...output, values: change(output.values) })));
    for (const change of [(values) => values.map((x) => x * 1.003), (values) => values.with(0, Number.NaN)]) {
      assert.throws(() => assertAgreement(spoil(change), reference.facemesh), /relative error/);
    }
  });
});
