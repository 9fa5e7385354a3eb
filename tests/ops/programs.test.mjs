// Random programs, where recording, fusion, threads and the caches meet.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import fc from 'fast-check';
import { info } from 'fuselane';
import { checkProgram, newTally } from './programs/check.mjs';
import { FUSIBLE, programs, search, tour } from './programs/program.mjs';
import { startWithThreads } from './programs/run.mjs';

before(() => startWithThreads(2));

for (const [kind, arbitrary, runs] of [
  ['small', programs('small', 14), 60],
  ['medium', programs('medium', 8), 15],
  ['fusible', programs('small', 10, FUSIBLE), 50],
]) {
  test(`${kind} programs agree fused, unfused and in float64, and free all that they used`, () => {
    const tally = newTally();
    fc.assert(
      fc.property(arbitrary, (program) => checkProgram(program, tally)),
      search(runs),
    );
    assert.ok(tally.fusedSteps < 0.8 * tally.unfusedSteps, 'little was fused');
    assert.ok(tally.tight > 0.9 * tally.read, 'many bounds were too wide to mean much');
  });
}

test('every step agrees at a size that is shared among threads', () => {
  const { workerTasks } = info();
  for (const program of tour('large', 4)) checkProgram(program, newTally(), { rounds: 1 });
  assert.ok(info().workerTasks > workerTasks, 'no worker took a task');
});
