// npm test [-- PART...]: every part, or those named. A part is `cpp`, `sanitize` or a folder of tests/.
import path from 'node:path';
import { findChromium } from '../harness/find-chromium.mjs';
import { buildPackage, buildPreset } from './lib/engines.mjs';
import { inRoot, listFiles } from './lib/paths.mjs';
import { main, run, runNode, step, UserError } from './lib/run.mjs';
import { ensureTensorFlow } from './lib/tensorflow.mjs';
import { ensureToolchain, tool } from './lib/toolchain.mjs';

const PRESETS = { cpp: 'native', sanitize: 'sanitize' };
const TEST_FILE = /\.test\.mjs$/;

function runGoogleTest(preset) {
  step(`GoogleTest (${preset})`);
  buildPreset(preset, 'fuselane_tests');
  const env = {
    // Without this, UBSan prints its finding and the run still passes.
    UBSAN_OPTIONS: 'halt_on_error=1:print_stacktrace=1',
    ASAN_SYMBOLIZER_PATH: tool('llvm-symbolizer'),
    ...process.env,
  };
  run(inRoot('build', preset, 'fuselane_tests'), ['--gtest_brief=1'], { env });
}

function runNodeTests(folder, engine) {
  step(`tests/${folder}${engine ? ` (${engine})` : ''}`);
  // The tests choose engines and threads themselves, whatever the user's shell has set.
  const env = { ...process.env, FUSELANE_ENGINE: engine, FUSELANE_THREADS: undefined };
  // One file at a time: the tests of threads need the cores to themselves.
  const flags = ['--test', '--test-concurrency=1', '--test-reporter=spec'];
  runNode([...flags, ...listFiles([path.join('tests', folder)], TEST_FILE)], { env });
}

function runPart(part) {
  if (PRESETS[part]) return runGoogleTest(PRESETS[part]);
  if (part !== 'ops') return runNodeTests(part);
  for (const engine of ['native', 'wasm']) runNodeTests(part, engine);
}

function chooseParts(names) {
  const folders = listFiles(['tests'], TEST_FILE).map((file) => file.split(path.sep)[1]);
  const parts = [...Object.keys(PRESETS), ...new Set(folders)];
  const unknown = names.find((name) => !parts.includes(name));
  if (unknown)
    throw new UserError(`There are no tests named '${unknown}'. Choose from: ${parts.join(', ')}.`);
  return names.length > 0 ? names : parts;
}

await main(() => {
  const parts = chooseParts(process.argv.slice(2));
  ensureToolchain();
  if (parts.some((part) => !PRESETS[part])) {
    ensureTensorFlow();
    buildPackage();
  }
  const failures = [];
  for (const part of parts) {
    try {
      if (part === 'browser') findChromium();
      runPart(part);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      failures.push(`  ${part}: ${error.message}`);
    }
  }
  if (failures.length > 0) throw new UserError(['Failed:', ...failures].join('\n'));
  step(`Passed: ${parts.join(', ')}`);
});
