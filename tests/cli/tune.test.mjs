// `fuselane tune`, as a user runs it.
import assert from 'node:assert/strict';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { it } from 'node:test';
import { workgroupsFile } from '../webgpu/workgroups-file.mjs';
import { graphModel, node, placeholder } from './models.mjs';
import { makeProject, tfjs } from './project.mjs';

const SOFTWARE = process.platform === 'linux' && process.env.FUSELANE_REAL_GPU !== '1';
const MODEL = graphModel([placeholder('x', [-1, -1]), node('y', 'Relu', 'x')]);
const OTHER = workgroupsFile([{ name: 'Another card', workgroups: [{ size: [4, 2, 1], nodes: [0] }] }]);

const project = makeProject([...tfjs('core', 'converter'), 'webgpu']);
const model = project.save('net', MODEL);
const read = (file) => readFileSync(project.inProject(file));
const tune = (args, env, where = project) =>
  where.run(['tune', model, '--input-shape', '32,32', '--seconds', '0.002', ...args], env);

function assertRefusesBeforeTuning({ status, stdout, stderr }, message) {
  assert.deepEqual([status, stdout], [1, ''], stderr);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /^\[1\/|^\s+at .*\.[cm]js/m);
}

it('writes a file beside the model, and shows its progress and the times', () => {
  const { status, stdout, stderr } = tune([]);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /^\[1\/1\] \S.* ms/m);
  assert.match(stdout, /takes [\d.]+ ms with the default sizes, and [\d.]+ ms with the tuned ones/);
  if (SOFTWARE) assert.match(stdout, /^Device: .*a software adapter/);
  assert.match(stdout, /Wrote net.model.workgroups.bin/);
  assert.equal(read('net/model.workgroups.bin').toString('latin1', 4, 8), 'AFFL');
  assert.deepEqual(readdirSync(project.inProject('net')), [
    'model.json',
    'model.workgroups.bin',
    'weights.bin',
  ]);
});

it("merges into another device's file, through a link, and keeps its mode", () => {
  project.write('sizes/all.bin', OTHER);
  chmodSync(project.inProject('sizes/all.bin'), 0o640);
  const { ino } = statSync(project.inProject('sizes/all.bin'));
  symlinkSync('sizes/all.bin', project.inProject('link.bin'));
  const { status, stdout, stderr } = tune(['--output', 'link.bin', '--json']);
  assert.equal(status, 0, stderr);
  const { adapter, merged, shaders } = JSON.parse(stdout);
  assert.deepEqual([merged, shaders.length], [true, 1]);
  assert.ok(read('sizes/all.bin').includes('Another card'));
  // Only a size that beat the default is written.
  const [{ key, defaultMs, tunedMs }] = shaders;
  for (const text of [adapter.name, key])
    assert.equal(read('sizes/all.bin').includes(text), tunedMs < defaultMs, text);
  assert.notEqual(statSync(project.inProject('sizes/all.bin')).ino, ino, 'it is replaced by a rename');
  assert.ok(lstatSync(project.inProject('link.bin')).isSymbolicLink());
  assert.equal(statSync(project.inProject('sizes/all.bin')).mode & 0o777, 0o640);
});

it('leaves a damaged file as it is', () => {
  const cut = Buffer.from(OTHER.subarray(0, OTHER.length - 12));
  project.write('cut.bin', cut);
  assertRefusesBeforeTuning(tune(['-o', 'cut.bin']), /cut\.bin is left as it is/);
  assert.deepEqual(read('cut.bin'), cut);
});

it('keeps both files if another machine writes during the tuning', () => {
  // The first line of progress is printed after the file is read, and before it is written.
  project.write('other.bin', OTHER);
  project.write(
    'meanwhile.cjs',
    `const { write } = process.stderr;
    process.stderr.write = function (text) {
      if (text.startsWith('[1/')) require('node:fs').copyFileSync('other.bin', 'shared.bin');
      return write.call(this, text);
    };`,
  );
  const { status, stderr } = tune(['-o', 'shared.bin'], { NODE_OPTIONS: '--require ./meanwhile.cjs' });
  assert.equal(status, 1);
  const [, kept] = stderr.match(/kept as (\S+): the file has changed/);
  assert.equal(read(kept).toString('latin1', 4, 8), 'AFFL');
  assert.deepEqual(read('shared.bin'), Buffer.from(OTHER));
});

it('finds out first that it cannot write', () => {
  assertRefusesBeforeTuning(tune(['-o', 'nowhere/sizes.bin']), /the folder nowhere does not exist/);
  assertRefusesBeforeTuning(tune(['-o', 'net']), /Cannot write net: it is a folder/);
});

it('says that there is no adapter', { skip: !SOFTWARE }, () => {
  assertRefusesBeforeTuning(
    tune([], { VK_ICD_FILENAMES: project.inProject('none.json') }),
    /found no adapter/,
  );
});

it('says which package to install', () => {
  const without = makeProject(tfjs('core', 'converter'));
  without.save('net', MODEL);
  assertRefusesBeforeTuning(tune([], {}, without), /npm install webgpu/);
});
