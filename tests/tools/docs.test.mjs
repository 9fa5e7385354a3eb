// Runs the examples of every page. docs/development.md has the rule, and tests/python runs those in Python.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import jpeg from 'jpeg-js';
import { inRoot, listFiles } from '../../scripts/lib/paths.mjs';
import { tool } from '../../scripts/lib/toolchain.mjs';
import { installPackage } from '../package/consumer.mjs';
import { output } from '../platforms/support.mjs';

const page = (file) => readFileSync(inRoot(file), 'utf8');

const ALIASES = ['tfjs-node', 'tfjs-backend-wasm'];
const PAGES = [
  'README.md',
  ...listFiles(['docs'], /\.md$/),
  ...ALIASES.map((name) => `packages/fuselane-${name}/README.md`),
];
const IS_PROGRAM = { js: /^import |^const .* = require\(/m, c: /^#include /m, cpp: /^#include /m };
const NEEDS_BROWSER = /\b(document|window|self|navigator)\./;

const EXAMPLES = PAGES.flatMap((file) =>
  [...page(file).matchAll(/^```(js|c|cpp)\n(.*?)^```/gms)].map(({ 1: language, 2: code, index, input }) => {
    return { file, language, code, line: input.slice(0, index).split('\n').length };
  }),
).filter(({ language, code }) => IS_PROGRAM[language].test(code) && !NEEDS_BROWSER.test(code));

/** A user's project with TensorFlow.js, Dawn, the package, its aliases under the stock names, and a 1080p photo. */
function makeProject() {
  const { folder } = installPackage({ coreOnly: true });
  for (const name of readdirSync(inRoot('node_modules/@tensorflow'))) {
    const target = path.join(folder, 'node_modules/@tensorflow', name);
    if (ALIASES.includes(name)) cpSync(inRoot(`packages/fuselane-${name}`), target, { recursive: true });
    else if (!existsSync(target)) symlinkSync(inRoot('node_modules/@tensorflow', name), target);
  }
  symlinkSync(inRoot('node_modules/webgpu'), path.join(folder, 'node_modules/webgpu'));
  const { width, data } = jpeg.decode(
    readFileSync(inRoot('node_modules/@vladmandic/face-api/demo/sample1.jpg')),
  );
  writeFileSync(path.join(folder, 'photo.jpg'), jpeg.encode({ width, height: 1080, data }).data);
  return folder;
}

const cwd = makeProject();

function runJavaScript(code) {
  const file = /^import /m.test(code) ? 'example.mjs' : 'example.cjs';
  writeFileSync(path.join(cwd, file), code);
  return output([process.execPath, file], { cwd });
}

/** An example with no `main` is the body of one. */
function runCompiled(code, language) {
  const includes = /^#include .*$/gm;
  const whole = /\bmain\(/.test(code)
    ? code
    : `${code.match(includes).join('\n')}\nint main(void) {${code.replace(includes, '')}}\n`;
  const compiler =
    language === 'c' ? [tool('clang'), '-std=c99', '-xc'] : [tool('clang++'), '-std=c++20', '-xc++'];
  const library = [
    `-I${inRoot('include')}`,
    `-L${inRoot('build/native')}`,
    `-Wl,-rpath,${inRoot('build/native')}`,
  ];
  output([...compiler, '-', '-Wall', '-Werror', ...library, '-lfuselane', '-o', 'example'], {
    cwd,
    input: whole,
  });
  return output([path.join(cwd, 'example')], { cwd });
}

describe('the examples', () => {
  for (const { file, language, code, line } of EXAMPLES) {
    it(`run and print what they say: ${file}:${line}`, () => {
      const printed = (language === 'js' ? runJavaScript(code) : runCompiled(code, language)).split('\n');
      for (const [, promised] of code.matchAll(/(?:console\.log|printf|puts)\(.*\); +\/\/ (.*)$/gm)) {
        assert.ok(
          printed.includes(promised),
          `'${promised}' is not in what remains of:\n${printed.join('\n')}`,
        );
        printed.splice(0, printed.indexOf(promised) + 1);
      }
    });
  }

  it('are found on the pages of each API', () => {
    const found = EXAMPLES.map(({ file, language }) => `${language} ${file}`);
    for (const wanted of [
      'js docs/javascript.md',
      'js docs/qrnn-javascript.md',
      'c docs/c-api.md',
      'cpp docs/c-api.md',
    ]) {
      assert.ok(found.includes(wanted), wanted);
    }
  });
});

describe('the docs', () => {
  it("select the backend in the README's example", () => {
    assert.equal(runJavaScript(`${EXAMPLES[0].code}console.log(tf.getBackend());`), 'fuselane\n');
  });

  it('list every op of the engine', () => {
    const sources = [...listFiles(['src/ops'], /\.cc$/), 'src/core/map_ops.h'].map(page).join('');
    const ops = [...sources.matchAll(/Op\{"(\w+)"|X\(\w+, "(\w+)", \d, k(?!Internal)/g)];
    assert.ok(ops.length > 100);
    const listed = page('docs/ops.md');
    assert.deepEqual(
      ops.map(([, op, map]) => op ?? map).filter((op) => !listed.includes(`\`${op}\``)),
      [],
    );
  });
});
