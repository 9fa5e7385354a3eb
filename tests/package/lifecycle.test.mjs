import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { assertWorks, installPackage } from './consumer.mjs';

const project = installPackage();

for (const engine of ['native', 'wasm']) {
  describe(`a process that has used the ${engine} engine with 2 threads`, () => {
    let report;
    before(() => {
      report = project.run('lifecycle.mjs', { env: { FUSELANE_ENGINE: engine, FUSELANE_THREADS: '2' } });
    });

    it('exits by itself, though its pool has worked', () => {
      assertWorks(report, { engine, threads: 2 });
      assert.ok(report.info.workerTasks > 0);
    });

    it('has no new process-wide handler', () =>
      assert.deepEqual(report.handlersAfter, report.handlersBefore));

    it('burns no CPU while idle', () => {
      assert.ok(report.idleCores < 0.02, `it kept ${report.idleCores} cores busy`);
    });
  });
}
