// Each way to install, on each Node. git.slow.mjs has the install from git that really compiles.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { findProgram, inRoot } from '../../scripts/lib/paths.mjs';
import { installPackage, pack, scratchFolder } from '../package/consumer.mjs';
import { installNodes } from './nodes.mjs';
import { ALL, assertClassifies, output } from './support.mjs';

/** A repository with the checkout's manifest, settings and scripts, but nothing to download. Returns its URL. */
function repository({ build } = {}) {
  const folder = scratchFolder();
  for (const file of ['.gitignore', '.npmrc', 'environment.yml', 'scripts']) {
    cpSync(inRoot(file), path.join(folder, file), { recursive: true });
  }
  const manifest = JSON.parse(readFileSync(inRoot('package.json'), 'utf8'));
  for (const field of ['devDependencies', 'peerDependencies', 'overrides']) delete manifest[field];
  writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest));
  if (build) writeFileSync(path.join(folder, 'scripts/prepare.mjs'), build);
  const git = (...args) =>
    output(['git', '-c', 'user.name=t', '-c', 'user.email=t@t', ...args], { cwd: folder });
  git('init');
  git('add', '.');
  git('commit', '--no-gpg-sign', '--no-verify', '--message=Everything');
  return `git+${pathToFileURL(folder)}`;
}

const offline = () => ['--offline', '--cache', scratchFolder()];
const { tarball } = pack(scratchFolder());
// In place of minutes of compiling, this build copies what the real one made.
const prebuilt = repository({
  build: `(await import('node:fs')).cpSync(${JSON.stringify(inRoot('dist'))}, 'dist', { recursive: true });`,
});
const nodes = process.platform === 'linux' ? installNodes({ official: ALL }) : [];

for (const { major, node, installer, npmMajor } of nodes) {
  describe(`Node ${major} with npm ${npmMajor}`, () => {
    it('installs the tarball, and runs both engines', () => {
      const project = installPackage({ coreOnly: true, from: [...offline(), tarball], installer });
      assertClassifies(project, { node }, { engine: 'native' });
      const isa = major >= 24 ? 'relaxed-simd' : 'simd128';
      assertClassifies(project, { node, env: { FUSELANE_ENGINE: 'wasm' } }, { engine: 'wasm', isa });
    });

    it('builds what it installs from a git URL', () => {
      const from = [...offline(), ...(npmMajor >= 12 ? ['--allow-git=root'] : []), prebuilt];
      assertClassifies(installPackage({ coreOnly: true, from, installer }), { node }, { engine: 'native' });
    });
  });
}

it('names micromamba when an install from git cannot find it', () => {
  const bin = scratchFolder();
  // git's own scripts call the last three.
  for (const name of ['git', 'node', 'npm', 'sh', 'basename', 'sed', 'uname']) {
    symlinkSync(findProgram([name]), path.join(bin, name));
  }
  const installer = { env: { PATH: bin, MAMBA_EXE: undefined, CONDA_EXE: undefined } };
  assert.throws(
    () => installPackage({ from: [...offline(), repository()], installer }),
    /Building Fuselane needs micromamba/,
  );
});

it('builds nothing when an unpacked tarball is installed as a folder', () => {
  const folder = scratchFolder();
  output(['tar', '-xzf', tarball], { cwd: folder });
  const from = [...offline(), '--install-links', path.join(folder, 'package')];
  assertClassifies(installPackage({ coreOnly: true, from }), {}, { engine: 'native' });
});
