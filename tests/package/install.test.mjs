import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { TSC } from '../../scripts/lib/sources.mjs';
import { tool } from '../../scripts/lib/toolchain.mjs';
import { ADDON, assertWorks, installPackage } from './consumer.mjs';
import { assertSelfContained } from './elf.mjs';

const project = installPackage();
// The declarations of tfjs-layers fail --strict by themselves, so ours are checked where it is absent.
const coreProject = installPackage({ coreOnly: true });

describe('the installed package', () => {
  it('has nothing to run, build or download at install', () => {
    const manifest = JSON.parse(readFileSync(project.inPackage('package.json'), 'utf8'));
    // npm runs `prepare` for a git URL or a folder, and never for a tarball.
    const hooks = Object.keys(manifest.scripts).filter((name) => /install|prepublish/.test(name));
    assert.deepEqual(hooks, []);
    assert.deepEqual({ ...manifest.dependencies, ...manifest.optionalDependencies }, {});
    // npm compiles a package that has this file, even with no script.
    assert.ok(!project.files.includes('binding.gyp'));
  });

  it('holds the addon, the licence, and the files that the GPU backend opens by name', () => {
    for (const file of [ADDON, 'LICENSE', 'dist/webgpu-worker.mjs', 'dist/wasm/fuselane-webgpu.wasm'])
      assert.ok(project.files.includes(file), file);
  });

  for (const program of ['import.mjs', 'require.cjs']) {
    it(`takes the addon, without a warning, in ${program}`, () => {
      const report = project.run(program);
      assertWorks(report, { engine: 'native' });
      assert.equal(report.log, '');
    });

    it(`runs WebAssembly in ${program}`, () => {
      assertWorks(project.run(program, { env: { FUSELANE_ENGINE: 'wasm' } }), { engine: 'wasm' });
    });
  }

  it('is one backend when a process both imports and requires it', () => {
    const report = project.run('both.mjs');
    assertWorks(report, { engine: 'wasm', threads: 1 });
    assert.doesNotMatch(report.log, /already registered/);
  });

  for (const [consumer, ...args] of [
    ['an ES module', '--module', 'node16', 'types.mts'],
    ['a CommonJS module', '--module', 'node16', 'types.cts'],
    ['a bundled page', '--module', 'preserve', '--moduleResolution', 'bundler', 'types.mts'],
  ]) {
    it(`has types for ${consumer}`, () => {
      const flags = ['--noEmit', '--strict', '--target', 'es2022'];
      const options = { cwd: coreProject.folder, encoding: 'utf8' };
      const { status, stdout } = spawnSync(process.execPath, [inRoot(TSC), ...flags, ...args], options);
      assert.equal(status, 0, stdout);
    });
  }
});

describe("on the toolchain's newer Node", () => {
  const node = tool('node');

  it('the same addon runs', () => assertWorks(project.run('import.mjs', { node }), { engine: 'native' }));

  it('WebAssembly takes relaxed SIMD', () => {
    const report = project.run('import.mjs', { node, env: { FUSELANE_ENGINE: 'wasm' } });
    assertWorks(report, { engine: 'wasm', isa: 'relaxed-simd' });
  });
});

it('the addon needs only glibc 2.28', { skip: process.platform !== 'linux' && 'reads ELF headers' }, () => {
  assertSelfContained(project.inPackage(ADDON));
});
