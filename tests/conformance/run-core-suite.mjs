// node run-core-suite.mjs [--backend NAME] [--one-in N] FILE [REGEX]
// Runs the jasmine specs that tfjs-core ships, or those whose names match, on the engine that FUSELANE_ENGINE
// names. Writes `{engine, results}` to FILE as JSON, with `{name, status, message, backend}` for each spec.
// --one-in takes a fixed sample. On 'fuselane-webgpu', the file also has the count of `dispatches`.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import net from 'node:net';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import jasmineCore from 'jasmine-core';
import { useBackend } from '../../harness/start.mjs';

const { values: flags, positionals } = parseArgs({
  options: { backend: { type: 'string', default: 'fuselane' }, 'one-in': { type: 'string', default: '1' } },
  allowPositionals: true,
});
const BACKEND = flags.backend;
const ON_GPU = BACKEND === 'fuselane-webgpu';
const require = createRequire(import.meta.url);
const CORE = require.resolve('@tensorflow/tfjs-core');

/** Some specs load models from URLs. Nothing may leave the machine. */
function blockNetwork() {
  globalThis.fetch = async (url) => {
    throw new Error(`network disabled: ${url}`);
  };
  net.Socket.prototype.connect = () => {
    throw new Error('network disabled');
  };
}

/** The specs import core's internals, and without file extensions, so they are bundled with it. */
function loadCoreWithSpecs(jasmine) {
  const contents = `
    export * as tf from './index';
    export { setTestEnvs } from './jasmine_util';
    import './public/chained_ops/register_all_chained_ops';
    import './register_all_gradients';
    export const declareSpecs = () => require('./tests');`;
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: path.dirname(CORE) },
    bundle: true,
    write: false,
    platform: 'node',
    packages: 'external',
    ignoreAnnotations: true,
    logLevel: 'error',
  });
  // jasmine_util would otherwise boot a second jasmine.
  const load = (id) => (id.startsWith('jasmine-core') ? { core: () => jasmine } : createRequire(CORE)(id));
  const bundle = { exports: {} };
  const source = `${outputFiles[0].text}\n//# sourceURL=core-bundle.js`;
  new Function('module', 'require', source)(bundle, Object.assign(load, { resolve: require.resolve }));
  return bundle.exports;
}

/** Backends must register with the bundled core, so it takes the real one's place in the module cache. */
function replaceCore(tf) {
  // The cpu backend is ES5, and calls its base class, which has no state, without `new`.
  const exports = { ...tf, KernelBackend: new Proxy(tf.KernelBackend, { apply() {} }) };
  require.cache[CORE] = Object.assign(new Module(CORE), { filename: CORE, loaded: true, exports });
}

/** A failure in a hook, or between specs, counts as a failed spec. */
function collectResults(env, tf) {
  const results = [];
  let backend;
  const record = ({ fullName = '(outside any suite)', failedExpectations }, status) => {
    const name = fullName.replace(` ${BACKEND} {}`, '');
    results.push({ name, status, message: failedExpectations[0]?.message, backend });
  };
  const recordHooks = (result) => {
    if (result.failedExpectations.length > 0) record(result, 'failed');
  };
  env.addReporter({
    specStarted() {
      backend = tf.getBackend();
    },
    specDone: (result) => record(result, result.status),
    suiteDone: recordHooks,
    jasmineDone: recordHooks,
  });
  return results;
}

/** The suite restarts the backend for each group of specs, which on a GPU would compile every shader again. */
function keepBackend(tf) {
  const backend = tf.backend();
  backend.dispose = () => {};
  tf.engine().registryFactory[BACKEND].factory = () => backend;
}

const [file, pattern = ''] = positionals;
const isSampled = (name) => createHash('sha256').update(name).digest().readUInt32LE() % flags['one-in'] === 0;
const isWanted = (name) => new RegExp(pattern).test(name) && isSampled(name);
blockNetwork();
const jasmine = jasmineCore.boot(jasmineCore);
const { tf, setTestEnvs, declareSpecs } = loadCoreWithSpecs(jasmine);
replaceCore(tf);
// Some specs switch to it by name.
require('@tensorflow/tfjs-backend-cpu');
const { configure, info } = require(ON_GPU ? 'fuselane/webgpu' : 'fuselane');
if (ON_GPU) configure({ cpuElements: 0 });
await useBackend(tf, BACKEND);
if (ON_GPU) {
  keepBackend(tf);
  // One spec compiles hundreds of shaders, which on a busy machine outlasts the time that its group sets.
  const { it } = globalThis;
  globalThis.it = (name, body) => it(name, body, 1_000_000);
}
const { engine } = info().cpu ?? info();

const env = jasmine.getEnv();
env.configure({ random: false, specFilter: (spec) => isWanted(spec.getFullName()) });
setTestEnvs([{ name: BACKEND, backendName: BACKEND, isDataSync: true }]);
declareSpecs();
const results = collectResults(env, tf);
await env.execute();
writeFileSync(file, JSON.stringify({ engine, results, dispatches: info().dispatches }));
