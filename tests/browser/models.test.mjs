import assert from 'node:assert/strict';
import { availableParallelism } from 'node:os';
import { after, before, describe, it } from 'node:test';
import { openPage } from '../../harness/browser.mjs';
import { testModels } from '../models/suite.mjs';

const PAGE = 'tests/browser/page.mjs';

for (const { title, isolated, options, threads } of [
  { title: 'an ordinary page, with no set-up', isolated: false, threads: 1 },
  { title: 'a cross-origin-isolated page, 2 threads', isolated: true, options: { threads: 2 }, threads: 2 },
]) {
  describe(`models in Chromium: ${title}`, () => {
    let page;
    let started;
    before(async () => {
      page = await openPage(PAGE, { isolated });
      started = await page.call('start', options);
    });
    after(() => page?.close());

    it(`runs relaxed SIMD on ${threads} thread(s)`, () => {
      assert.deepEqual(
        [started.isolated, started.engine, started.isa, started.threads],
        [isolated, 'wasm', 'relaxed-simd', threads],
      );
    });
    testModels({ threads, runModel: (name) => page.call('runModel', name) });
    it('logged no warning or error', () => assert.deepEqual(page.problems, []));
  });
}

describe('threads in Chromium', () => {
  async function threadsOf(t, isolated, options) {
    const page = await openPage(PAGE, { isolated });
    t.after(() => page.close());
    return (await page.call('start', options)).threads;
  }

  it('are on by default in an isolated page', { skip: availableParallelism() < 2 }, async (t) => {
    assert.ok((await threadsOf(t, true)) > 1);
  });

  it('stay off in an ordinary page that asks for two', async (t) => {
    assert.equal(await threadsOf(t, false, { threads: 2 }), 1);
  });
});
