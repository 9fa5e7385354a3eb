// The random programs of tests/ops, where waves, groups of fused nodes and reused buffers meet.
import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import fc from 'fast-check';
import { info } from 'fuselane/webgpu';
import { checkProgram, newTally } from '../ops/programs/check.mjs';
import { FUSIBLE, programs, search, tour } from '../ops/programs/program.mjs';
import { plantInLeaves } from '../ops/programs/specials.mjs';
import { STEPS } from '../ops/programs/steps.mjs';
import { ALL, GPU_METER as meter, sample, startGpu } from './conformance.mjs';

/** Shrinking would compile every smaller program. The error lists the one that failed. */
function checkPrograms(arbitrary, runs, { seed = 0, ...options } = {}) {
  const tally = newTally();
  const usual = search(runs);
  fc.assert(
    fc.property(arbitrary, (program) => checkProgram(program, tally, { meter, ...options })),
    { ...usual, seed: usual.seed + seed, endOnFailure: true },
  );
  return tally;
}

function assertMeaningful({ fusedSteps, unfusedSteps, tight, read }) {
  assert.ok(fusedSteps < 0.9 * unfusedSteps, 'little was fused');
  assert.ok(tight > 0.9 * read, 'many bounds were too wide to mean much');
}

describe('with every tensor on the GPU', () => {
  before(() => startGpu());

  it('programs agree fused, unfused and in float64, and free all that they used', () =>
    assertMeaningful(checkPrograms(programs('small', 8), ALL ? 40 : 4)));

  it('so do programs of what the passes rewrite', () =>
    assertMeaningful(checkPrograms(programs('small', 6, FUSIBLE), ALL ? 40 : 4)));

  it('the steps agree at a size that takes many workgroups', () => {
    for (const program of sample(tour('large', 2), 99))
      checkProgram(program, newTally(), { meter, rounds: 1 });
  });

  for (const [seed, step] of sample([...Object.keys(STEPS).entries()], 12)) {
    it(`NaN and infinities come through ${step}`, () =>
      void checkPrograms(programs('small', 1, [step]), ALL ? 4 : 1, {
        seed,
        rounds: 2,
        spoil: plantInLeaves,
      }));
  }
});

describe("with WebGPU's least number of buffers for a shader", () => {
  before(() => startGpu({ limits: { maxStorageBuffersPerShaderStage: 8 } }));

  it('programs agree', () => {
    assert.equal(info().limits.maxStorageBuffersPerShaderStage, 8);
    assertMeaningful(checkPrograms(programs('small', 8, FUSIBLE), ALL ? 30 : 2, { seed: 100 }));
  });
});

describe('with small tensors on the CPU, as by default', () => {
  before(() => startGpu({ cpuElements: 256 }));

  it('programs agree, while their work crosses between the two', () => {
    assertMeaningful(checkPrograms(programs('small', 8), ALL ? 40 : 4, { seed: 200, twoDevices: true }));
    const { dispatches, cpuPrimitives } = info();
    assert.ok(dispatches > 0 && cpuPrimitives > 0, `${dispatches} dispatches, ${cpuPrimitives} on the CPU`);
  });
});
