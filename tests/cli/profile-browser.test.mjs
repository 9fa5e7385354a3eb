import assert from 'node:assert/strict';
import { it } from 'node:test';
import { openPage } from '../../harness/browser.mjs';

const skip = process.env.FUSELANE_TEST_ALL !== '1';

for (const isolated of [false, true]) {
  it(`profile() runs in Chromium, ${isolated ? 'with threads' : 'on a coarse clock'}`, {
    skip,
  }, async (t) => {
    const page = await openPage('tests/cli/profile-page.mjs', { isolated });
    t.after(() => page.close());
    const { steps, limits } = await page.call('profileProducts', 20);
    assert.deepEqual(
      steps.map(({ kernel, fused, calls }) => [kernel, fused, calls]),
      [['matmul', ['relu'], 20]],
    );
    for (const rate of [steps[0].gflops, limits.gflops, limits.gbps])
      assert.ok(rate > 0 && Number.isFinite(rate), `${rate}`);
    assert.deepEqual(page.problems, []);
  });
}
