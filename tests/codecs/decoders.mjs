// Gives each implementation of `tf.node` a process, for the tests and the benchmark.
import { fork } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { tensorFlowEnv } from '../../harness/tensorflow-env.mjs';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';

export const OURS = ['native', 'wasm'];
export const PACKAGE = inRoot('packages/fuselane-tfjs-node');

// In the checkout, the package finds 'fuselane' only through NODE_PATH.
const modules = mkdtempSync(path.join(tmpdir(), 'fuselane-codecs-'));
symlinkSync(ROOT, path.join(modules, 'fuselane'));
process.on('exit', () => rmSync(modules, { recursive: true }));

export const ourEnv = (engine, threads = 1) => ({
  ...process.env,
  NODE_PATH: [modules, inRoot('node_modules')].join(path.delimiter),
  FUSELANE_ENGINE: engine,
  FUSELANE_THREADS: String(threads),
});

/**
 * `name` is one of OURS, or 'tfjs-node'. `call()` runs one of the CALLS of in-process.mjs, one at a time,
 * and rejects if the process dies.
 */
export function openDecoder(name, { threads = 1, folder = PACKAGE } = {}) {
  const isStock = name === 'tfjs-node';
  const child = fork(inRoot('tests/codecs/in-process.mjs'), isStock ? [] : [folder], {
    env: isStock ? tensorFlowEnv(threads) : ourEnv(name, threads),
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    execArgv: ['--expose-gc'],
    serialization: 'advanced',
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => {
      printed += text;
    });
  let answer;
  let death;
  child.on('message', (message) => answer(message));
  child.on('close', (status, signal) => {
    death = { failure: `the process of ${name} ended (${signal ?? status}): ${printed.slice(-2000)}` };
    answer?.(death);
  });
  const call = async (...request) => {
    const { value, failure } =
      death ??
      (await new Promise((resolve) => {
        answer = resolve;
        child.send(request);
      }));
    if (failure) throw new Error(failure);
    return value;
  };
  return {
    call,
    decode: (...request) => call('decode', ...request),
    printed: () => printed,
    close: () => child.kill(),
  };
}
