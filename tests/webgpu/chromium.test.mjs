import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { serveDemo } from '../../demo/web/serve.mjs';
import { launchChromium, openPage } from '../../harness/browser.mjs';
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

describe("the web demo's GPU row", { skip: process.env.FUSELANE_TEST_ALL !== '1' && 'slow' }, () => {
  async function rowWith(t, prelude) {
    const [site, browser] = [await serveDemo(0), await launchChromium([], { webgpu: true })];
    t.after(() => browser.close().then(site.close));
    const page = await browser.newPage();
    await page.route('**/worker.js', async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: prelude + (await response.text()) });
    });
    await page.goto(site.url);
    const detail = page.locator('[data-name=fuselane-webgpu] .detail', { hasText: /./ });
    return detail.textContent({ timeout: 600_000 });
  }

  it('skips an emulated GPU', async (t) => assert.match(await rowWith(t, ''), /^Skipped/));
  it('finds the faces on a card', async (t) => {
    const card =
      "Object.defineProperty(GPUDevice.prototype, 'adapterInfo', { value: { vendor: 'testers' } });";
    assert.equal(await rowWith(t, card), 'GPU, testers · 3 faces');
  });
});
