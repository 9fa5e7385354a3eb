import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { info } from 'fuselane';
import { readModel, readSamplePhoto } from '../../harness/assets.mjs';
import { startBackend } from '../../harness/backends.mjs';
import { runSequence } from './sequence.mjs';
import { testModels } from './suite.mjs';

/** Each configuration has a test file of its own, because that gives it a process of its own. */
export function testModelsInNode({ engine, threads }) {
  describe(`models: ${engine} engine, ${threads} thread(s)`, () => {
    const photo = readSamplePhoto();
    before(() => startBackend(`fuselane-${engine}`, threads));
    it('runs as configured', () => {
      assert.deepEqual([tf.getBackend(), info().engine, info().threads], ['fuselane', engine, threads]);
    });
    testModels({ threads, runModel: (name) => runSequence(tf, name, { readModel, photo, observe: info }) });
  });
}
