// The tuner's choice, on a timer that is made up.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { build } from 'esbuild';
import { inRoot } from '../../scripts/lib/paths.mjs';

const { outputFiles } = await build({
  entryPoints: [inRoot('js/webgpu/race.ts')],
  format: 'esm',
  write: false,
});
const { race } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

/** The winners of 1000 races, in which each sample is slowed by up to `noise` of its time. */
async function winners(costs, noise) {
  let state = 5;
  const time = async (candidate) => {
    state = (state * 48271) % 0x7fffffff;
    return costs[candidate] * (1 + (noise * state) / 0x7fffffff);
  };
  const found = [];
  while (found.length < 1000) found.push((await race(costs.length, time)).winner);
  return found;
}

const share = (list, value) => list.filter((each) => each === value).length / list.length;

it('the fastest wins, and its time is given', async () => {
  const costs = [4, 3, 5, 2, 3.5];
  assert.deepEqual(await race(5, async (i) => costs[i]), { winner: 3, defaultMs: 4, tunedMs: 2 });
});

it('a clear gain wins through noise', async () =>
  assert.equal(share(await winners([4, 4, 2, 5], 0.5), 2), 1));

it('a gain of 4% keeps the default', async () => assert.equal(share(await winners([4, 3.85], 0), 0), 1));

it('noise alone keeps the default', async () => {
  assert.equal(share(await winners([4, 4, 4, 4, 4], 0.05), 0), 1);
  const kept = share(await winners([4, 4, 4, 4, 4], 1), 0);
  assert.ok(kept > 0.98, `it was kept in ${kept} of the races`);
});

it('one lucky sample does not win', async () => {
  let luck = 1;
  const time = async (candidate) => (candidate === 1 && luck-- > 0 ? 1 : 4);
  assert.deepEqual(await race(2, time), { winner: 0, defaultMs: 4, tunedMs: 4 });
});

it('a clock that speeds up all along favours no candidate', async () => {
  let calls = 0;
  assert.equal((await race(4, async () => 9 * 0.98 ** calls++)).winner, 0);
});

it('a short shader is repeated until a coarse clock can time it', async () => {
  const rounded = async (i, repeats) => Math.floor([0.02, 0.01][i] * repeats * 10) / 10 / repeats;
  assert.equal((await race(2, rounded)).winner, 1);
  assert.equal((await race(2, async () => 0)).winner, 0);
});
