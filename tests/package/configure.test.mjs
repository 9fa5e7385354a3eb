import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { after, before, describe, it } from 'node:test';
import { tool } from '../../scripts/lib/toolchain.mjs';
import { ADDON, assertWorks, installPackage } from './consumer.mjs';

const project = installPackage();
const start = (options, env) => project.run('configure.mjs', { args: options ? [options] : [], env });

/** TF.js catches what a starting backend throws and logs it, so the reason may be in either place. */
function assertRefused(report, reason) {
  assert.equal(report.started, false);
  const message = report.error ?? report.log;
  // Stack frames hold line numbers and file names, which could pass for the value.
  assert.match(message.replace(/^\s+at .*$/gm, ''), reason);
}

describe('by default', () => {
  it('the addon runs on the cores that the process may use', () => {
    const { info } = start();
    assert.equal(info.engine, 'native');
    assert.ok(!('fallback' in info));
    assert.match(info.isa, process.arch === 'x64' ? /^(avx512|avx2|sse2)$/ : /^neon$/);
    // A container's CPU quota may rightly lower the count. The toolchain's Node sees it; Node 20 does not.
    const quota = Number(execFileSync(tool('node'), ['-p', 'String(os.availableParallelism())']));
    assert.ok(info.threads >= quota && info.threads <= availableParallelism(), `${info.threads} threads`);
  });

  it('WebAssembly takes plain SIMD on Node 20', { skip: !process.version.startsWith('v20.') }, () => {
    assertWorks(start({ engine: 'wasm' }), { isa: 'simd128' });
  });
});

describe('configure()', () => {
  for (const engine of ['native', 'wasm']) {
    it(`chooses the ${engine} engine and its threads`, () => {
      assertWorks(start({ engine, threads: 3 }), { engine, threads: 3, fallback: undefined });
    });
  }

  it('wins over the environment, option by option', () => {
    const env = { FUSELANE_ENGINE: 'wasm', FUSELANE_THREADS: '3' };
    assertWorks(start({ engine: 'native' }, env), { engine: 'native', threads: 3 });
    assertWorks(start({ threads: 1 }, env), { engine: 'wasm', threads: 1 });
  });

  for (const [option, value] of [
    ['engine', 'quantum'],
    ['threads', 0],
    ['threads', -2],
    ['threads', 1.5],
    ['threads', 'many'],
    ['packedWeightLimit', -7],
  ]) {
    it(`throws on ${option}: ${value}, naming the value`, () => {
      const report = start({ [option]: value });
      assert.equal(report.stage, 'configure');
      assert.ok(report.error.includes(value), report.error);
    });
  }
});

describe('the environment', () => {
  for (const engine of ['native', 'wasm']) {
    it(`chooses the ${engine} engine and its threads`, () => {
      assertWorks(start(null, { FUSELANE_ENGINE: engine, FUSELANE_THREADS: '3' }), { engine, threads: 3 });
    });
  }

  for (const [name, value] of [
    ['FUSELANE_ENGINE', 'quantum'],
    ['FUSELANE_THREADS', '-2'],
    ['FUSELANE_THREADS', '2x'],
    ['FUSELANE_THREADS', 'many'],
  ]) {
    it(`is refused with ${name}=${value}, naming the value`, () => {
      assertRefused(start(null, { [name]: value }), new RegExp(value));
    });
  }
});

const ELF_DAMAGE = [
  ['cut after its header', (bytes) => bytes.subarray(0, 4096), /cut short/],
  ['cut in half', (bytes) => bytes.subarray(0, bytes.length >> 1), /cut short/],
  // The header's number for the processor, set to RISC-V's.
  ['built for another processor', (bytes) => bytes.fill(243, 18, 19), /fuselane\.node/],
];

for (const [state, damage, reason] of [
  ['missing', undefined, /holds no addon/],
  ['empty', () => '', /fuselane\.node/],
  ['replaced by text', () => 'not a shared library'.repeat(9), /fuselane\.node/],
  ...(process.platform === 'linux' ? ELF_DAMAGE : []),
]) {
  describe(`with the addon ${state}`, () => {
    const addon = project.inPackage(ADDON);
    before(() => {
      renameSync(addon, `${addon}.saved`);
      if (damage) writeFileSync(addon, damage(readFileSync(`${addon}.saved`)));
    });
    after(() => {
      renameSync(`${addon}.saved`, addon);
    });

    it('the default is WebAssembly, and info() says why', () => {
      const report = start();
      assertWorks(report, { engine: 'wasm' });
      assert.match(report.info.fallback, reason);
    });

    it('FUSELANE_ENGINE=native is an error', () => {
      assertRefused(start(null, { FUSELANE_ENGINE: 'native' }), /native|addon/);
    });

    it("configure({engine: 'native'}) throws", () => {
      const report = start({ engine: 'native' });
      assert.equal(report.stage, 'configure');
      assertRefused(report, /native|addon/);
    });
  });
}

describe('where the addon is whole but cannot run', () => {
  const startWith = (...flags) => project.run('configure.mjs', { node: [process.execPath, ...flags] });

  it('another system gets WebAssembly, and info() names the system', () => {
    const report = startWith(
      '--import=data:text/javascript,Object.defineProperty(process,"platform",{value:"aix"})',
    );
    assertWorks(report, { engine: 'wasm' });
    assert.match(report.info.fallback, new RegExp(`aix-${process.arch}: the package holds no addon`));
  });

  it('a Node that forbids addons gets WebAssembly, and info() says so', () => {
    const report = startWith('--no-addons');
    assertWorks(report, { engine: 'wasm' });
    assert.match(report.info.fallback, /addons is disabled/);
  });
});
