// `fuselane bench`, as a user runs it.
import assert from 'node:assert/strict';
import { cpSync, rmSync } from 'node:fs';
import { describe, it } from 'node:test';
import { tensorFlowEnv } from '../../harness/tensorflow-env.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { convLayers, denseGraph, graphModel, node, placeholder } from './models.mjs';
import { MANIFEST, makeProject, tfjs } from './project.mjs';

const ALL = process.env.FUSELANE_TEST_ALL === '1';
const BRIEF = ['--seconds', '0.002', '--threads', '1'];
const ALONE = [...BRIEF, '--backends', 'none', '--steps', '0'];

const project = makeProject(tfjs('core', 'converter', 'layers', 'backend-cpu', 'backend-wasm', 'node'));
const dense = project.save('dense', denseGraph());

function benchJson(args, { where = project, env, status = 0 } = {}) {
  const ran = where.run(['bench', ...args, '--json'], env);
  assert.equal(ran.status, status, ran.stderr);
  return JSON.parse(ran.stdout);
}

function assertRefuses(args, status, parts, where = project) {
  const ran = where.run(args);
  assert.deepEqual([ran.status, ran.stdout], [status, ''], ran.stderr);
  for (const part of parts) assert.ok(ran.stderr.includes(part), `'${part}' is not in: ${ran.stderr}`);
  assert.doesNotMatch(ran.stderr, /^\s+at /m);
}

describe('the command line', () => {
  it('has help and a version, even without TensorFlow.js', () => {
    const bare = makeProject([]);
    assert.match(bare.run(['--help']).stdout, /bench .*\n.*tune /);
    assert.match(bare.run(['bench', '--help']).stdout, /--threads.*--input-shape.*--json/s);
    assert.match(bare.run(['help', 'tune']).stdout, /--output/);
    assert.equal(bare.run(['--version']).stdout, `${MANIFEST.version}\n`);
    assertRefuses(['bench', 'model.json'], 1, ['@tensorflow/tfjs-core is not installed'], bare);
  });

  it('names a wrong word', () => {
    for (const [args, part] of [
      [['time', dense], "no command 'time'"],
      [['bench'], 'Name a model.json'],
      [['bench', dense, '--thread', '2'], "'--thread'"],
      [['bench', dense, '--threads', '1.5'], "--threads must be a whole number from 1 to 256, not '1.5'"],
      [['bench', dense, '--input-shape', '1,-1'], "not '1,-1'"],
      [['bench', dense, '--backends', 'tfjs-node-gpu'], 'tfjs-node-gpu is not installed'],
    ]) {
      assertRefuses(args, 2, [part, '--help']);
    }
  });
});

describe('bench', () => {
  it('times a graph model beside each stock backend, and shows what was fused', () => {
    const env = { LD_PRELOAD: tensorFlowEnv(1).LD_PRELOAD };
    const { model, backends, profile } = benchJson([dense, ...BRIEF, '--input-shape', '5x6'], { env });
    assert.deepEqual(model.outputs, [{ name: 'y', dtype: 'float32', shape: [5, 4] }]);
    assert.deepEqual(
      backends.map((row) => [row.name, row.failure, row.engine, row.threads, row.outputs?.agrees]),
      [
        ['fuselane', undefined, 'native', 1, undefined],
        ['fuselane-wasm', undefined, 'wasm', 1, true],
        ...['node', 'backend-wasm', 'backend-cpu'].map((name) => [
          `tfjs-${name}`,
          undefined,
          undefined,
          1,
          true,
        ]),
      ],
    );
    assert.ok(backends.every(({ ms, firstMs }) => ms > 0 && firstMs > 0));
    const steps = profile.steps.map((step) => [step.kernel, step.fused, step.calls, step.multiplyAdds]);
    assert.deepEqual(steps, [['matmul', ['add', 'relu'], 1, 5 * 6 * 4]]);
  });

  it('prints tables for a layers model, once its open shape is given', () => {
    project.save('my conv', convLayers());
    assertRefuses(['bench', 'my conv'], 2, [
      "'conv_input' has shape [?,?,?,3]",
      '--input-shape conv_input=N,N,N,3',
    ]);
    const args = [
      'my conv',
      '--seconds=0.002',
      '--threads=2',
      '--backends=none',
      '--input-shape=[1, 8, 8, 3]',
      ...['--input-range', '-1,1'],
    ];
    const { status, stdout, stderr } = project.run(['bench', ...args]);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /^my conv.model.json: a layers model with 1 output/);
    assert.match(stdout, /fuselane \S+ \(\w+\) +2 +[\d.]+ +[\d.]+ +1\.00x/);
    assert.match(stdout, /float32 \[1,8,8,3\], random from -1 to 1/);
    assert.match(stdout, /limits: [\d.]+ GFLOP\/s, and [\d.]+ GB\/s/);
    assert.match(stdout, /conv 3x3 +\[1,8,8,3\] > \[1,6,6,4\] +add, relu/);
  });

  it('feeds several inputs, of int32 too, to a model with control flow', () => {
    const nodes = [
      placeholder('ids', [-1], 'int32'),
      placeholder('x', undefined),
      placeholder('scale', [-1, 1]),
      node('found', 'Where', 'ids'),
      node('y', 'Mul', 'x', 'scale'),
    ];
    const inputs = { tokens: { name: 'ids:0' }, x: { name: 'x:0' }, scale: { name: 'scale:0' } };
    const file = project.save('dynamic', graphModel(nodes, {}, { signature: { inputs } }));
    const shapes = ['--input-shape', 'tokens=9', '--input-shape', '2,3', '--input-range', 'ids:0=3,7'];
    const { model } = benchJson([file, ...ALONE, ...shapes]);
    assert.deepEqual(
      model.inputs.map(({ name, dtype, shape }) => [name, dtype, shape]),
      [
        ['tokens', 'int32', [9]],
        ['x', 'float32', [2, 3]],
        ['scale', 'float32', [1, 1]],
      ],
    );
    // None of the nine is 0.
    assert.deepEqual(
      model.outputs.map(({ shape }) => shape),
      [
        [9, 1],
        [2, 3],
      ],
    );
    assertRefuses(['bench', file, '--input-shape', '2,3'], 2, ['say which input', "'tokens', 'x', 'scale'"]);
  });

  it('reads a model.json as Windows saves it', () => {
    const model = denseGraph('größe');
    const file = project.save('windows', model);
    const text = `\ufeff${JSON.stringify(model.json, null, 2).replaceAll('\n', '\r\n')}\r\n`;
    for (const bytes of [
      Buffer.from(text),
      Buffer.from(text, 'utf16le'),
      Buffer.from(text, 'utf16le').swap16(),
    ]) {
      project.write(file, bytes);
      assert.equal(benchJson([file, ...ALONE]).model.inputs[0].name, 'größe');
    }
  });

  it("prints a model's names as text", () => {
    const name = "a\x1b[2J\x9b\n\u202e'$(b)";
    const file = project.save('names', denseGraph(name));
    const { stdout } = project.run(['bench', file, ...ALONE]);
    assert.ok(stdout.includes("a\\u001b[2J\\u009b\\u000a\\u202e'$(b)"), stdout);
    project.save('names', graphModel([placeholder(name, [-1]), node('y', 'Relu', name)]));
    assertRefuses(['bench', file], 2, ["--input-shape 'a\\u001b[2J\\u009b\\u000a\\u202e'\\''$(b)=N'"]);
  });

  it('names a missing shard, a file that is not a model, and a shape that does not fit', () => {
    const file = project.save('cut', denseGraph());
    rmSync(project.inProject('cut/weights.bin'));
    assertRefuses(['bench', file], 1, ['cut/weights.bin does not exist']);
    assertRefuses(['bench', 'node_modules/fuselane/package.json'], 1, [
      'package.json is not a TensorFlow.js model',
    ]);
    assertRefuses(['bench', dense, '--input-shape', '1,7'], 2, [
      "'x' has shape [?,6], which [1,7] does not fit",
    ]);
  });

  it('names the part of TensorFlow.js that the model needs', () => {
    const coreOnly = makeProject(tfjs('core'));
    for (const [model, part] of [
      [denseGraph(), 'converter'],
      [convLayers(), 'layers'],
    ]) {
      assertRefuses(
        ['bench', coreOnly.save('m', model)],
        1,
        [`npm install @tensorflow/tfjs-${part}`],
        coreOnly,
      );
    }
  });

  it('names what it cannot feed or run, and does not compare random outputs', { skip: !ALL }, () => {
    const bench = (...nodes) => ['bench', project.save('odd', graphModel(nodes)), ...BRIEF, '--steps', '0'];
    assertRefuses(bench(placeholder('words', [1], 'string')), 1, ["'words' is string"]);
    assertRefuses(bench(placeholder('x', [1]), node('y', 'Fancy', 'x')), 1, [
      'odd/model.json failed to run',
      'Fancy',
    ]);
    assertRefuses(bench(placeholder('x', [1]), node('y', 'Relu', 'z:0')), 1, ["the node 'y' reads 'z:0'"]);
    const noise = [placeholder('x', [50]), node('s', 'Shape', 'x'), node('y', 'RandomUniform', 's')];
    const { status, stdout } = project.run([...bench(...noise), '--backends', 'tfjs-backend-cpu']);
    assert.equal(status, 0);
    assert.match(stdout, /other outputs on each run/);
  });
});

describe('bench, beside backends that are not what they seem', () => {
  const where = makeProject(tfjs('core', 'converter'));
  const file = where.save('dense', denseGraph());
  function install(name, source) {
    where.write(
      `node_modules/@tensorflow/${name}/package.json`,
      `{"name": "@tensorflow/${name}", "version": "1.2.3"}`,
    );
    where.write(`node_modules/@tensorflow/${name}/index.js`, source);
  }

  it('leaves our aliases out, and gives a row to a peer that crashes or is wrong', () => {
    for (const name of ['tfjs-node', 'tfjs-backend-wasm']) {
      cpSync(
        inRoot(`packages/fuselane-${name}/package.json`),
        where.inProject(`node_modules/@tensorflow/${name}/package.json`),
      );
    }
    install(
      'tfjs-node-gpu',
      "console.log('noise'); console.error('no AVX'); process.kill(process.pid, 'SIGKILL');",
    );
    install(
      'tfjs-backend-cpu',
      `require(${JSON.stringify(inRoot('node_modules/@tensorflow/tfjs-backend-cpu'))});
      const tf = require('@tensorflow/tfjs-core');
      const kernelFunc = ({ inputs }) => tf.mul(tf.maximum(inputs.x, 0), 1.01);
      tf.registerKernel({ kernelName: 'Relu', backendName: 'cpu', kernelFunc });`,
    );
    const { status, stdout } = where.run(['bench', file, ...BRIEF, '--steps', '0'], {
      FUSELANE_ENGINE: 'wasm',
    });
    assert.equal(status, 3);
    assert.match(stdout, /tfjs-node-gpu 1\.2\.3 +failed: its process crashed with SIGKILL: no AVX/);
    assert.match(stdout, /tfjs-backend-cpu 1\.2\.3 .* DIFFER: 'y' differs by 0\.010 of its size/);
    assert.equal(stdout.match(/^@tensorflow\/tfjs-(node|backend-wasm) is Fuselane's own/gm).length, 2);
    assert.doesNotMatch(stdout, /noise|^ +(tfjs-node|tfjs-backend-wasm|fuselane-wasm) /m);
  });

  it('gives up on a peer that hangs', () => {
    install('tfjs-node-gpu', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);');
    const args = [file, ...BRIEF, '--steps', '0', '--backends', 'tfjs-node-gpu', '--timeout', '0.2'];
    assert.match(benchJson(args, { where }).backends[1].failure, /did not finish in time/);
  });
});
