// Declares the tests that both hosts have.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { MODEL_NAMES } from '../../../harness/models.mjs';
import { relativeError, TOLERANCE } from '../../models/checks.mjs';
import { SCENARIOS } from './scenarios.mjs';

/** What each model takes now. tfjs-backend-webgpu takes 1,950 in all. */
const MOST_DISPATCHES = {
  'facemesh-detection-short': 23,
  facemesh: 31,
  faceres: 29,
  'handlandmark-lite': 49,
  'handlandmark-full': 49,
  'blazepose-lite': 77,
  'blazepose-heavy': 181,
  'movenet-lightning': 78,
  selfie: 71,
  nanodet: 51,
  gear: 20,
  'nsfw:mobilenet_v2': 54,
};

// A hang is one of the faults that these look for.
const LIMIT = { timeout: 300_000 };

export function testScenarios(runScenario, groups = SCENARIOS) {
  for (const [group, scenarios] of Object.entries(groups)) {
    describe(group, () => {
      for (const title of Object.keys(scenarios)) it(title, LIMIT, () => runScenario(group, title));
    });
  }
}

/** `runModel(name)` gives the result of runOnBoth(). All twelve run with FUSELANE_TEST_ALL=1. */
export function testModels(sample, runModel) {
  for (const name of process.env.FUSELANE_TEST_ALL === '1' ? MODEL_NAMES : sample) {
    it(
      `${name} agrees with the CPU engine, keeps its weights on the GPU, and frees them`,
      LIMIT,
      async (t) => {
        const { expected, actual, counts, inputBytes } = await runModel(name);
        const layout = ({ shape, dtype }) => ({ shape, dtype });
        assert.deepEqual(actual.map(layout), expected.map(layout));
        const error = Math.max(...expected.map(({ values }, i) => relativeError(actual[i].values, values)));
        assert.ok(error <= TOLERANCE, `the relative error is ${error}`);

        const [before, first, second, after] = counts;
        const again = (count) => second[count] - first[count];
        t.diagnostic(
          `${name}: error ${error.toPrecision(2)}, ${again('dispatches')} dispatches in ${again('flushes')} flushes`,
        );
        assert.equal(after.cpuProducts, before.cpuProducts);
        assert.ok(first.weightsPacked > before.weightsPacked && first.bytes > before.bytes);
        assert.deepEqual([again('weightsPacked'), again('pipelines'), again('bytes')], [0, 0, 0]);
        // A device with fewer bindings fuses less.
        if (second.limits.maxStorageBuffersPerShaderStage >= 16)
          assert.ok(again('dispatches') <= MOST_DISPATCHES[name]);
        assert.equal(again('seen'), again('dispatches'));
        // A model may also make a few small constants in each run.
        assert.ok(
          again('uploadedBytes') < inputBytes + 4096,
          `${again('uploadedBytes')} bytes were uploaded again`,
        );
        assert.deepEqual([after.tensors, after.bytes, after.spareBytes, after.cpu.bytes], [0, 0, 0, 0]);
      },
    );
  }
}
