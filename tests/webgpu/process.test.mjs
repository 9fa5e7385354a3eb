// A whole Node process that uses the backend, or cannot.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { makeProject } from './host/project.mjs';

const REAL = `export * from ${JSON.stringify(import.meta.resolve('webgpu'))};`;
const NEWEST_NODE = inRoot('.toolchain/build/bin/node');

function run(webgpu, { node = process.execPath, args = [], env } = {}) {
  const program = makeProject(webgpu)('program.cjs');
  cpSync(inRoot('tests/webgpu/host/program.cjs'), program);
  const options = { env: { ...process.env, ...env }, encoding: 'utf8', timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync(node, [program, ...args], options);
  assert.equal(status, 0, stderr);
  return { ...JSON.parse(stdout), stderr };
}

for (const [title, engine, options] of [
  ['a program', 'native', {}],
  [
    'a worker thread, with FUSELANE_ENGINE=wasm,',
    'wasm',
    { args: ['worker'], env: { FUSELANE_ENGINE: 'wasm' } },
  ],
  ['a worker thread of the newest Node', 'native', { args: ['worker'], node: NEWEST_NODE }],
]) {
  it(`${title} gets its last read, idles at no cost, and ends by itself`, () => {
    const { idleCores, stderr, ...report } = run(REAL, options);
    assert.deepEqual(report, {
      started: true,
      values: [1998, 2997],
      downloads: 2,
      capped: [256, 2 ** 28],
      engine,
    });
    assert.ok(idleCores < 0.1, `it kept ${idleCores} cores busy`);
    assert.doesNotMatch(stderr, /fuselane|Error/);
  });
}

it('process.exit() while the GPU is busy is a clean exit, and its handlers can still read', () => {
  assert.doesNotMatch(run(REAL, { args: ['exit'] }).stderr, /FATAL/);
  assert.equal(run(REAL, { args: ['exit', 'and read'] }).atExit, 3996);
});

const standIn = (requestAdapter) =>
  `export const globals = {}; export const create = () => ({ requestAdapter: ${requestAdapter} });`;

for (const [title, webgpu, reason] of [
  ["no package 'webgpu'", undefined, /Run: npm install webgpu/],
  ['a package that does not load', "throw new Error('GLIBC_2.38 not found');", /did not load: GLIBC_2.38/],
  ['no adapter', standIn('async () => null'), /found no adapter/],
  ["a GPU's thread that ends", standIn('() => process.exit(3)'), /its thread ended/],
]) {
  it(`with ${title}, setBackend() resolves false and says why`, () => {
    const { started, stderr } = run(webgpu);
    assert.equal(started, false);
    assert.match(stderr, reason);
  });
}
