// The suite that tfjs-core ships, for backends to prove themselves on.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { before, describe, it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { WRONG_SPECS } from './wrong-specs.mjs';

const SPECS = 4225;

/** tfjs-core has turned these off itself, with xit(), for every backend. */
const TURNED_OFF = [
  'IS_BROWSER isBrowser: false',
  'IS_BROWSER isBrowser: true',
  'debug on A x B',
  'gradient registry warning when registering the same gradient twice',
  'kernel_registry errors when registering the same kernel twice',
];

/** In a process of its own, because it replaces tfjs-core, the network and jasmine's globals. */
function runSuite(engine, backend, flags) {
  mkdirSync(inRoot('build'), { recursive: true });
  const file = inRoot('build', `core-suite-${backend}-${engine}.json`);
  const script = inRoot('tests/conformance/run-core-suite.mjs');
  const { status, signal, stderr } = spawnSync(process.execPath, [script, ...flags, file], {
    env: { ...process.env, FUSELANE_ENGINE: engine },
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
    maxBuffer: Infinity,
    timeout: 1_800_000,
  });
  assert.equal(status, 0, `The suite ended with ${signal ?? status}:\n${stderr.slice(-3000)}`);
  return JSON.parse(readFileSync(file));
}

/** Runs one spec in `oneIn`, always the same ones. */
export function testCoreSuite(engine, { backend = 'fuselane', oneIn = 1 } = {}) {
  describe("tfjs-core's suite", () => {
    let report;
    before(() => {
      report = runSuite(engine, backend, [`--backend=${backend}`, `--one-in=${oneIn}`]);
    });
    const withStatus = (...statuses) => report.results.filter(({ status }) => statuses.includes(status));
    const isWrong = ({ name }) => WRONG_SPECS.some((spec) => spec.name === name);
    const namesOf = (specs) => specs.map(({ name }) => name).sort();

    const ran = () => withStatus('passed', 'failed');

    if (oneIn === 1) {
      it(`runs ${SPECS} specs, and skips only those that tfjs-core has turned off`, () => {
        assert.equal(ran().length, SPECS);
        assert.deepEqual(namesOf(withStatus('pending', 'excluded')), TURNED_OFF);
      });
    } else {
      it(`runs about one spec in ${oneIn}`, () => assert.ok(ran().length > (0.8 * SPECS) / oneIn));
    }

    if (backend === 'fuselane-webgpu')
      it('runs on the GPU', () => assert.ok(report.dispatches > ran().length / 3));

    // The suite starts the backend anew for each group of specs, and would not notice if that failed.
    it('never falls back to another backend', () => {
      assert.equal(report.engine, engine);
      assert.deepEqual(
        namesOf(report.results.filter((spec) => spec.backend && spec.backend !== backend)),
        [],
      );
    });

    it('passes every spec that is right', () => {
      const failures = withStatus('failed').filter((spec) => !isWrong(spec));
      const lines = failures.map(
        ({ name, message }) => `${name}\n    ${message.replace(/\s+/g, ' ').slice(0, 300)}`,
      );
      assert.ok(failures.length === 0, `${failures.length} specs failed:\n${lines.join('\n')}`);
    });

    it('fails every spec that is wrong', () => {
      const wrong = oneIn === 1 ? WRONG_SPECS : ran().filter(isWrong);
      assert.deepEqual(namesOf(withStatus('failed').filter(isWrong)), namesOf(wrong));
    });
  });
}
