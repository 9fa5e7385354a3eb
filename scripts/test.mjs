// npm test [-- PART...]: every part, or those named. A part is one of OWN_PARTS or a folder of tests/.
// A file tests/*/NAME.slow.mjs is a part too, which runs only when it is named or FUSELANE_TEST_ALL is 1.
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { findChromium } from '../harness/find-chromium.mjs';
import { gpuEnv } from '../harness/gpu-env.mjs';
import { CPP_PARTS } from './lib/cpp-tests.mjs';
import { buildPackage } from './lib/engines.mjs';
import { listFiles } from './lib/paths.mjs';
import { runPythonTests } from './lib/python-tests.mjs';
import { main, runNode, step, UserError } from './lib/run.mjs';
import { ensureTensorFlow } from './lib/tensorflow.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

const TEST_FILE = /\.test\.mjs$/;
const SLOW_FILE = /\.slow\.mjs$/;
const SLOW_PARTS = new Map(
  listFiles(['tests'], SLOW_FILE).map((file) => [path.basename(file).replace(SLOW_FILE, ''), file]),
);
// The other folders run a file at a time: their tests of threads and memory need the machine to themselves.
const SIDE_BY_SIDE = ['aliases', 'conformance', 'ops', 'platforms', 'tools', 'webgpu'];
const NEED_GPU = ['cli', 'tools', 'webgpu'];
// These build what they need, and not the npm package.
const OWN_PARTS = { ...CPP_PARTS, python: runPythonTests };

function runNodeTests(part, engine) {
  const slowFile = SLOW_PARTS.get(part);
  step(`${slowFile ?? `tests/${part}`}${engine ? ` (${engine})` : ''}`);
  // The tests choose engines and threads themselves, whatever the user's shell has set.
  const env = {
    ...(NEED_GPU.includes(part) ? gpuEnv() : process.env),
    FUSELANE_ENGINE: engine,
    FUSELANE_THREADS: undefined,
  };
  const files = SIDE_BY_SIDE.includes(part) ? availableParallelism() : 1;
  const flags = ['--test', `--test-concurrency=${files}`, '--test-reporter=spec'];
  runNode([...flags, ...(slowFile ? [slowFile] : listFiles([path.join('tests', part)], TEST_FILE))], { env });
}

function runPart(part) {
  if (OWN_PARTS[part]) return OWN_PARTS[part]();
  if (part !== 'ops') return runNodeTests(part);
  for (const engine of ['native', 'wasm']) runNodeTests(part, engine);
}

function chooseParts(names) {
  const folders = listFiles(['tests'], TEST_FILE).map((file) => file.split(path.sep)[1]);
  const usual = [...Object.keys(OWN_PARTS), ...new Set(folders)];
  const parts = [...usual, ...SLOW_PARTS.keys()];
  const unknown = names.find((name) => !parts.includes(name));
  if (unknown)
    throw new UserError(`There are no tests named '${unknown}'. Choose from: ${parts.join(', ')}.`);
  if (names.length > 0) return names;
  return process.env.FUSELANE_TEST_ALL === '1' ? parts : usual;
}

await main(async () => {
  const parts = chooseParts(process.argv.slice(2));
  ensureToolchain();
  if (parts.some((part) => !OWN_PARTS[part])) {
    ensureTensorFlow();
    buildPackage();
  }
  const failures = [];
  for (const part of parts) {
    try {
      if (part === 'browser') findChromium();
      await runPart(part);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      failures.push(`  ${part}: ${error.message}`);
    }
  }
  if (failures.length > 0) throw new UserError(['Failed:', ...failures].join('\n'));
  step(`Passed: ${parts.join(', ')}`);
});
