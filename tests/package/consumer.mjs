// A user's project outside the checkout, with the packed tarball installed.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after } from 'node:test';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';

export const ADDON = `dist/native/${process.platform}-${process.arch}/fuselane.node`;

// Without the settings that `npm test` hands down, which a user's shell would not have.
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_config_|FUSELANE_|NODE_)/i.test(name)),
);

/** `command` starts another npm than the one on PATH. */
export function npm(args, cwd, { command = ['npm'], env = {} } = {}) {
  const options = { cwd, env: { ...CLEAN_ENV, ...env }, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 };
  return execFileSync(command[0], [...command.slice(1), ...args], options);
}

/** A folder outside the checkout, which is deleted when the test or file that asked for it ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'fuselane-consumer-')));
  after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Returns the tarball's path, and the files in it. */
export function pack(folder) {
  const [{ filename, files }] = JSON.parse(npm(['pack', '--json', '--pack-destination', folder], ROOT));
  return { tarball: path.join(folder, filename), files: files.map((file) => file.path) };
}

/**
 * Packs and installs the package, beside all of TensorFlow.js or only its core. `from` replaces the arguments that
 * name the tarball, and `installer` holds the options of npm().
 */
export function installPackage({ coreOnly = false, from, installer } = {}) {
  const folder = scratchFolder();
  const inProject = (...parts) => path.join(folder, ...parts);

  const { tarball, files } = from ? {} : pack(folder);
  writeFileSync(inProject('package.json'), '{ "private": true }');
  // With an empty cache and no network, any dependency fails the install. The peer is linked in afterwards.
  const source = from ?? ['--offline', '--cache', inProject('cache'), tarball];
  npm(['install', '--legacy-peer-deps', '--no-audit', ...source], folder, installer);
  // tfjs-core's declarations use the global types of its dependency @types/long, which npm would put here.
  for (const linked of [`@tensorflow${coreOnly ? '/tfjs-core' : ''}`, '@types/long']) {
    mkdirSync(path.dirname(inProject('node_modules', linked)), { recursive: true });
    symlinkSync(inRoot('node_modules', linked), inProject('node_modules', linked));
  }
  cpSync(inRoot('tests/package/programs'), folder, { recursive: true });

  /**
   * Runs one of programs/, which must end by itself. Returns what it printed: JSON, and the log. `node` is a
   * path, or the words of a command.
   */
  function run(program, { args = [], env = {}, node = process.execPath, timeout = 60_000 } = {}) {
    const options = { cwd: folder, env: { ...CLEAN_ENV, ...env }, encoding: 'utf8', timeout };
    const [command, ...argv] = [node, program, args.map((arg) => JSON.stringify(arg))].flat();
    const { error, status, stdout, stderr } = spawnSync(command, argv, options);
    assert.notEqual(error?.code, 'ETIMEDOUT', `${program} did not exit by itself`);
    assert.ifError(error);
    assert.equal(status, 0, stderr);
    return { ...JSON.parse(stdout), log: stderr };
  }

  return {
    folder,
    files,
    inPackage: (file) => inProject('node_modules/fuselane', file),
    run,
  };
}

/** Checks the report of a program that started the backend and multiplied two matrices. */
export function assertWorks(report, expectedInfo = {}) {
  assert.equal(report.backend, 'fuselane', report.error ?? report.log);
  assert.deepEqual(report.product, [19, 22, 43, 50]);
  for (const [key, value] of Object.entries(expectedInfo)) assert.equal(report.info[key], value, key);
}
