import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { describe, it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { ensurePython, PYTHON } from '../../scripts/lib/python.mjs';
import { assertClose } from './assert-close.mjs';
import { makeProject, ON_STOCK, runIn } from './project.mjs';

const { folder, inProject, report, require } = makeProject();
const ours = report(['train.cjs', 'ours']);
const stock = report(['train.cjs', 'stock'], ON_STOCK);

describe('fit', () => {
  it('prints the lines that the stock package prints, and no bar into a pipe', () => {
    const untimed = ({ stdout }) => stdout.replace(/^\d+ms \d+us\/step/gm, 'TIME');
    assert.match(untimed(ours), /^Epoch 1 \/ 3\nTIME - loss=\S+ mae=\S+ val_loss=\S+ val_mae=\S+ \n/);
    assert.equal(untimed(ours), untimed(stock));
    assert.equal(ours.stderr, '');
  });

  it('draws a bar that fits the terminal', () => {
    const epochs = report(['train.cjs', 'bar', '40']).stderr.split('\n').slice(0, -1);
    const frames = epochs.map((epoch) => epoch.replaceAll('\x1b[K', '').split('\r').slice(1));
    assert.equal(frames.length, 4);
    assert.match(frames[0][0], /^eta=\d+\.\d ={9}>-{10} loss=/);
    assert.match(frames[3][0], /^batch 1 loss=/);
    for (const epoch of frames) assert.match(epoch.at(-1), /^eta=0\.0 ={19}> $/);
    for (const frame of frames.flat()) assert.ok(frame.length < 40, frame);
  });
});

describe('TensorBoard', () => {
  const tf = require('@tensorflow/tfjs-node');
  const read = (...logs) => {
    ensurePython();
    return JSON.parse(runIn(folder, [PYTHON, '-I', inRoot('tests/aliases/read_events.py'), ...logs]).stdout);
  };

  it("reads from our files what it reads from the stock package's", () => {
    const [found, expected] = read('ours', 'stock');
    assert.deepEqual(found['train: batch_loss'].steps, [1, 2, 3, 4, 5, 6]);
    assert.deepEqual(found['val: epoch_mae'].steps, [1, 2, 3]);
    assert.deepEqual(found['train: line/kernel'].steps, [0, 2]);
    assert.deepEqual(found['own: spread'].values, [
      [
        [0, 1, 2],
        [1, 2, 1],
        [2, 3, 2],
        [3, 4, 1],
      ],
    ]);
    assertClose(found, expected, 1e-5);
  });

  it('reads a run that diverges, long steps and descriptions, after its folder was cleared', () => {
    const writer = tf.node.summaryFileWriter(inProject('edges'));
    writer.scalar('cleared', 1, 1);
    rmSync(inProject('edges'), { recursive: true });
    writer.scalar('loss', 2, -1, 'The loss');
    writer.scalar('loss', 3, 2 ** 40);
    writer.histogram('weights', tf.tensor([Number.NaN, -3e38, 3e38, Number.POSITIVE_INFINITY]), 1, 2);
    // The stock package throws for this one.
    writer.histogram('same', tf.fill([2, 3], 2, 'int32'), 1);
    const [found] = read('edges');
    const halves = [
      [-3e38, 0, 1],
      [0, 3e38, 1],
    ];
    const expected = {
      '.: loss': { plugin: 'scalars', description: 'The loss', steps: [-1, 2 ** 40], values: [2, 3] },
      '.: same': { plugin: 'histograms', description: '', steps: [1], values: [[[1.5, 2.5, 6]]] },
      '.: weights': { plugin: 'histograms', description: '', steps: [1], values: [halves] },
    };
    assertClose(found, expected, 1e-7);
    assert.deepEqual(found['.: loss'].steps, [-1, 2 ** 40]);
  });

  it('names what is wrong with a call', () => {
    const writer = tf.node.summaryFileWriter(inProject('wrong'));
    assert.throws(() => writer.scalar('loss', 1), /step of 'loss'.*undefined/);
    assert.throws(() => writer.scalar('loss', tf.ones([2]), 1), /'loss'.*rank 0/);
    assert.throws(() => writer.scalar('loss', undefined, 1), /'loss' must be a number/);
    assert.throws(() => writer.histogram('w', [1, 2], 1), /'w' must be a numeric tensor/);
    assert.throws(() => writer.histogram('w', tf.ones([2]), 1, 1e9), /1 to 100000 buckets/);
    assert.throws(() => tf.node.summaryFileWriter(''), /logdir/);
    assert.throws(() => tf.node.tensorBoard('logs', { updateFreq: 'step' }), /updateFreq.*'step'/);
    assert.throws(() => tf.node.tensorBoard('logs', { histogramFreq: 0.5 }), /histogramFreq.*0\.5/);
  });
});
