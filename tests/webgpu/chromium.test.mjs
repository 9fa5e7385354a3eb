import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { openPage } from '../../harness/browser.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { PAGE_SCENARIOS } from './host/page-scenarios.mjs';
import { testModels, testScenarios } from './host/suite.mjs';

const PAGE = 'tests/webgpu/host/page.mjs';
const CLASSIC = [
  ['/classic.html', () => '<!doctype html><script src="tf.js"></script><script src="ours.js"></script>'],
  ['/tf.js', () => readFileSync(inRoot('node_modules/@tensorflow/tfjs/dist/tf.min.js'))],
  ['/ours.js', () => readFileSync(inRoot('dist/browser/fuselane-webgpu.min.js'))],
];

describe('WebGPU in Chromium', () => {
  let page;
  before(async () => {
    page = await openPage(PAGE, { webgpu: true, worker: 'tests/webgpu/host/worker.mjs', files: CLASSIC });
  });
  after(() => page?.close());

  const runScenario = (group, title) => page.call('runScenario', group, title);
  testScenarios(runScenario);
  testModels(['facemesh-detection-short'], (name) => page.call('runModel', name));
  testScenarios(runScenario, { 'in a page': PAGE_SCENARIOS });
  it('logged no warning or error', () => assert.deepEqual(page.problems, []));
});

it('Chromium with no adapter: setBackend() resolves false, and says why', async (t) => {
  const page = await openPage(PAGE, {});
  t.after(() => page.close());
  const { started, reason } = await page.call('tryToStart');
  assert.equal(started, false);
  for (const said of [reason, page.problems.join()])
    assert.match(said, /cannot start: WebGPU found no adapter/);
});
