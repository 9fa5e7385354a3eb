// A user's project with both aliases under the stock names. For speed it is made of copies and links:
// tests/clients installs the tarballs.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { tensorFlowEnv } from '../../harness/tensorflow-env.mjs';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';
import { scratchFolder } from '../package/consumer.mjs';

export const ALIASES = ['tfjs-node', 'tfjs-backend-wasm'];

/** Without the settings that `npm test` hands down, which a user's shell would not have. */
export const USER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_registry)|FUSELANE_|NODE_TEST|TF_)/i.test(name),
  ),
);

/** Gives a program the checkout's stock packages in place of the aliases. */
export const ON_STOCK = {
  ...tensorFlowEnv(1),
  NODE_OPTIONS: `--require "${inRoot('tests/aliases/on-stock.cjs')}"`,
};

/** Runs a program, which must succeed and end by itself. */
export function runIn(folder, [program, ...args], env = {}) {
  const options = { cwd: folder, env: { ...USER_ENV, ...env }, encoding: 'utf8', maxBuffer: 2 ** 26 };
  const { error, status, stdout, stderr } = spawnSync(program, args, { ...options, timeout: 600_000 });
  assert.ifError(error);
  assert.equal(status, 0, `${args.join(' ')}\n${stdout}${stderr}`);
  return { stdout, stderr };
}

/** Runs a Node program whose last line of output is JSON. */
export function reportOf(folder, args, env) {
  const { stdout, stderr } = runIn(folder, [process.execPath, ...args], env);
  return { ...JSON.parse(stdout.trim().split('\n').at(-1)), stdout, stderr };
}

export function makeProject() {
  const folder = scratchFolder();
  const inProject = (...parts) => path.join(folder, ...parts);
  for (const name of ALIASES) {
    for (const part of ['package.json', 'dist']) {
      const target = inProject('node_modules/@tensorflow', name, part);
      cpSync(inRoot(`packages/fuselane-${name}`, part), target, { recursive: true });
    }
  }
  for (const linked of ['@tensorflow/tfjs', '@tensorflow/tfjs-core', '@types']) {
    symlinkSync(inRoot('node_modules', linked), inProject('node_modules', linked));
  }
  symlinkSync(ROOT, inProject('node_modules/fuselane'));
  cpSync(inRoot('tests/aliases/programs'), folder, { recursive: true });
  return {
    folder,
    inProject,
    require: createRequire(inProject('program.js')),
    report: (args, env) => reportOf(folder, args, env),
  };
}
