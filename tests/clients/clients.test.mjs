// The real clients, unchanged, give through the aliases what they give on the stock packages.
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { it } from 'node:test';
import jpeg from 'jpeg-js';
import { SAMPLE_PHOTO } from '../../harness/assets.mjs';
import { assertClose } from '../aliases/assert-close.mjs';
import { ALIASES, ON_STOCK, reportOf, runIn } from '../aliases/project.mjs';
import { scratchFolder } from '../package/consumer.mjs';
import { ALL, installTools } from '../platforms/support.mjs';
import { runPage } from './in-browser.mjs';
import { blockOf, installers, installProject, linesOf, VENDOR } from './install.mjs';

// What the models' outputs are held to elsewhere.
const TOLERANCE = 2e-3;
// Human rounds its scores to hundredths and its meshes to pixels, so the least difference can be one such step.
const HUMAN_TOLERANCE = 0.0101;

// By their headings in docs/switching.md. `found` names a list that must not be empty.
const CLIENTS = {
  'face-api': { program: 'face-api.cjs', backend: 'tensorflow', found: 'face' },
  'face-api on wasm': { program: 'face-api.cjs', backend: 'wasm', found: 'face' },
  Human: { program: 'human.cjs', backend: 'tensorflow', found: 'face', tolerance: HUMAN_TOLERANCE },
  'Human on wasm': { program: 'human.cjs', backend: 'wasm', found: 'face', tolerance: HUMAN_TOLERANCE },
  nsfwjs: { program: 'nsfwjs.cjs', backend: 'tensorflow', found: 'graph' },
  upscaler: { program: 'upscaler.cjs', backend: 'tensorflow', found: 'patches' },
};

function copyPhoto(name, folder) {
  const file = path.join(folder, name);
  copyFileSync(path.join(path.dirname(SAMPLE_PHOTO), name), file);
  const { width, height, data } = jpeg.decode(readFileSync(file));
  writeFileSync(`${file}.shape`, JSON.stringify([height, width, 4]));
  writeFileSync(`${file}.rgba`, data);
  return file;
}

const photoFolder = scratchFolder();
const photos = (ALL ? [3, 1, 2, 4, 5, 6] : [3]).map((n) => copyPhoto(`sample${n}.jpg`, photoFolder));
const onStock = {};

function run(folder, name, env) {
  const { program, backend } = CLIENTS[name];
  const report = reportOf(folder, [program, backend, ...photos], env);
  assert.equal(report.backend, backend);
  assert.equal(report.fuselaneSteps > 0, env !== ON_STOCK);
  return report.results;
}

function expected(folder, name) {
  onStock[name] ??= run(folder, name, ON_STOCK);
  assert.ok(onStock[name][0][CLIENTS[name].found].length > 0);
  return onStock[name];
}

const compare = (t, folder, name, engine = 'native') =>
  t.test(`${name} agrees with the stock backend, on the ${engine} engine`, () =>
    assertClose(
      run(folder, name, { FUSELANE_ENGINE: engine }),
      expected(folder, name),
      CLIENTS[name].tolerance ?? TOLERANCE,
    ),
  );

async function compareInBrowser(folder, isolated) {
  const { results, threads, ...found } = await runPage(folder, isolated);
  assert.deepEqual(found, { backend: 'wasm', isFuselane: true, flags: [true, isolated], binaries: 0 });
  assert.equal(threads, isolated ? 2 : 1);
  assertClose(results.human, expected(folder, 'Human on wasm')[0], HUMAN_TOLERANCE);
  assertClose(results.faceApi, expected(folder, 'face-api on wasm')[0].face, TOLERANCE);
}

/** A project with these clients, a library that depends on an old stock package, and the override for that. */
function installTogether(manager, installer, names) {
  const library = scratchFolder();
  const manifest = { name: 'library', version: '1.0.0', dependencies: { '@tensorflow/tfjs-node': '^3.0.0' } };
  writeFileSync(path.join(library, 'package.json'), JSON.stringify(manifest));
  writeFileSync(path.join(library, 'index.js'), "module.exports = require('@tensorflow/tfjs-node');");
  runIn(library, ['npm', 'pack']);
  const dependencies = Object.assign(
    { library: `file:${path.join(library, 'library-1.0.0.tgz')}` },
    ...names.map((name) => linesOf(name).dependencies),
  );
  return manager === 'pnpm'
    ? installProject(installer, { dependencies }, { 'pnpm-workspace.yaml': blockOf(manager) })
    : installProject(installer, { dependencies, ...linesOf(manager) });
}

for (const [manager, installer] of Object.entries(installers())) {
  // upscaler is left out, since it brings an older TensorFlow.js than the others' lines name.
  const together = Object.keys(CLIENTS).filter((name) => name !== 'upscaler');

  it(`installed together by ${manager}`, async (t) => {
    const folder = installTogether(manager, installer, together);
    await t.test("the override reaches a library's own copy", () => {
      const program =
        "require('library') === require('@tensorflow/tfjs-node') && require('fuselane').info().engine";
      assert.equal(runIn(folder, [process.execPath, '-p', program]).stdout, 'native\n');
    });
    // In the browser, the two wasm clients are compared anyway.
    for (const name of together.filter((one) => CLIENTS[one].backend !== 'wasm'))
      await compare(t, folder, name);
    for (const isolated of ALL ? [true, false] : [true]) {
      const title = `Human and face-api agree in Chromium, ${isolated ? 'with' : 'without'} threads`;
      await t.test(title, () => compareInBrowser(folder, isolated));
    }
  });

  for (const name of ALL ? Object.keys(CLIENTS) : ['upscaler']) {
    it(`installed alone by ${manager}`, async (t) => {
      const folder = installProject(installer, linesOf(name));
      await compare(t, folder, name);
      if (ALL && manager === 'npm') await compare(t, folder, name, 'wasm');
    });
  }
}

it('the tarballs pass publint and are-the-types-wrong', () => {
  const inTools = installTools({ publint: '0.3.25', '@arethetypeswrong/cli': '0.18.6' });
  for (const name of ALIASES) {
    const tarball = readdirSync(VENDOR).find((file) => file.startsWith(`fuselane-${name}`));
    runIn(VENDOR, [process.execPath, inTools('publint/src/cli.js'), 'run', tarball, '--strict']);
    runIn(VENDOR, [process.execPath, inTools('@arethetypeswrong/cli/dist/index.js'), tarball]);
  }
});
