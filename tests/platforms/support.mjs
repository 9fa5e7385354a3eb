// What the tests of other Nodes, processors and compilers share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { findProgram } from '../../scripts/lib/paths.mjs';
import { assertWorks, CLEAN_ENV, npm, scratchFolder } from '../package/consumer.mjs';

const require = createRequire(import.meta.url);

export const ALL = process.env.FUSELANE_TEST_ALL === '1';

/** The reason to skip a test that needs one of the system's programs. In CI, a missing one is a failure. */
export const lacks = (program) => !process.env.CI && !findProgram([program]) && `needs ${program}`;

export const notLinuxX64 = `${process.platform}-${process.arch}` !== 'linux-x64' && 'needs Linux on x64';

/** Runs a command that must succeed, and returns what it printed. */
export function output([program, ...args], options = {}) {
  const result = spawnSync(program, args, {
    env: CLEAN_ENV,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    ...options,
  });
  assert.ifError(result.error);
  assert.equal(result.status, 0, `${program}: ${result.signal ?? ''}\n${result.stdout}${result.stderr}`);
  return result.stdout;
}

/** Installs packages, even those of another processor. Returns a function that gives paths in node_modules. */
export function installTools(dependencies) {
  const folder = scratchFolder();
  writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ dependencies }));
  npm(['install', '--force', '--ignore-scripts', '--no-bin-links', '--no-audit', '--prefer-offline'], folder);
  return (...parts) => path.join(folder, 'node_modules', ...parts);
}

let expected;

/** Runs a small network in the project, and compares it with TensorFlow.js's cpu backend. Returns info(). */
export function assertClassifies(project, options, expectedInfo) {
  require('@tensorflow/tfjs-backend-cpu');
  const tf = require('@tensorflow/tfjs-core');
  // Silences its advice to install tfjs-node.
  tf.env().set('PROD', true);
  expected ??= require('../package/programs/network.cjs')(tf);
  const report = project.run('classify.cjs', options);
  assertWorks(report, expectedInfo);
  assert.equal(report.scores.length, expected.length);
  for (const [i, score] of report.scores.entries()) {
    assert.ok(Math.abs(score - expected[i]) < 1e-5, `score ${i} is ${score}, not ${expected[i]}`);
  }
  return report.info;
}

/** Runs the GoogleTest cases that `filter` picks. Some must have run on `isa`, and none on another set. */
export function assertKernelsPass(command, isa, filter = '*') {
  const log = output([...command, `--gtest_filter=${filter}`]);
  const sets = [...log.matchAll(/^\[ +OK \] \S+\/(\w+?)_x\d+ /gm)].map((match) => match[1]);
  assert.deepEqual([...new Set(sets)], [isa]);
  return log.match(/^\[ +PASSED +\] (.*)$/m)[1];
}
