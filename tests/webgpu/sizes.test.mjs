// Every shader that can be tuned is right at any valid size and tile, and at the extremes of its work.
import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { foPool } from 'fuselane';
import { info, listShaders, loadWorkgroups } from 'fuselane/webgpu';
import { useBackend } from '../../harness/start.mjs';
import { search } from '../ops/programs/program.mjs';
import { arrays, assertClose, evaluate, randomSource, range, toArray, toTensor } from '../ops/support.mjs';
import { ALL, sample, startGpu } from './conformance.mjs';
import { CASES } from './sizes-cases.mjs';
import { workgroupsFile } from './workgroups-file.mjs';

before(async () => {
  await useBackend(tf, 'fuselane');
  await startGpu();
});

/** The documented rule, written apart from the one under test. */
function clamped(size) {
  const { limits } = info();
  const fitted = size.map((extent, axis) => {
    while (extent > limits[`maxComputeWorkgroupSize${'XYZ'[axis]}`]) extent >>>= 1;
    return extent;
  });
  while (fitted[0] * fitted[1] * fitted[2] > limits.maxComputeInvocationsPerWorkgroup)
    fitted[fitted.indexOf(Math.max(...fitted))] >>>= 1;
  return fitted;
}

/** Runs a case with `launch` loaded for every node, against the CPU engine, and gives its shaders. */
async function compare({ inputs, op, tolerance }, launch, label) {
  const workgroups = [{ ...launch, nodes: range(0, 999) }];
  const { vendor, architecture } = info().adapter;
  loadWorkgroups(launch ? workgroupsFile([{ name: 'any', vendor, architecture, workgroups }]) : null);
  const { cpuPrimitives } = info();
  let actual;
  const shaders = await listShaders(() => {
    const tensors = inputs.map(toTensor);
    const result = tf.tidy(() => op(...tensors));
    actual = toArray(result);
    return result;
  });
  assert.equal(info().cpuPrimitives, cpuPrimitives, `${label}: work ran on the CPU`);
  assertClose(actual, evaluate('fuselane', op, inputs)[0], { label, tolerance });
  return shaders;
}

function drawLaunch(random) {
  const upTo = (...most) => most.map((high) => random.between(1, high));
  const size = random.pick([
    [1, 1, 1],
    upTo(9, 9, 1),
    upTo(7, 7, 7),
    upTo(5, 3, 9),
    upTo(200, 2, 2),
    upTo(2, 200, 2),
    upTo(2, 2, 100),
    upTo(5000, 5000, 5000),
    upTo(2, 2, 2).with(random.between(0, 2), 2 ** 32 - 1),
  ]);
  // The largest tiles take seconds to compile.
  const [rows, vectors] = random.pick(
    ALL ? [upTo(5, 3), upTo(16, 2), upTo(2, 8), upTo(16, 8)] : [upTo(4, 3)],
  );
  return { size, tile: random.next() < 0.2 ? undefined : { rows, vectors, shared: random.next() < 0.5 } };
}

describe('at a random size and tile', () => {
  const { seed, numRuns } = search(ALL ? 20 : 4);
  for (const [index, [name, draw]] of Object.entries(CASES).entries()) {
    it(name, async () => {
      for (let run = 0; run < numRuns; run++) {
        const random = randomSource(seed * 1e6 + index * 1e4 + run);
        const call = draw(random, arrays(run));
        const launch = drawLaunch(random);
        const label = JSON.stringify({ run, ...launch, ...call.about, of: call.inputs.map((x) => x.shape) });
        const shaders = await compare(call, launch, label);
        const shader = shaders.find(({ key }) => key.startsWith(call.kernel));
        assert.ok(shader, `${label} ran ${shaders.map(({ key }) => key).join(' and ')}`);
        assert.deepEqual([label, shader.source, shader.size], [label, 'file', clamped(launch.size)]);
        if (launch.tile && /^(conv|depthwise|matmul)/.test(call.kernel))
          assert.deepEqual(shader.tile, launch.tile);
      }
    });
  }
});

// Software adapters end an invocation's loops, silently, after 65,535 iterations in all. One invocation has the
// longest loops, and the most workgroups. The values are small and whole, so that any order of a sum is exact.
describe('at the extremes', () => {
  const LOOP = 16384;
  const data = arrays();
  const whole = (shape, low = -2, high = 2) => {
    const { values } = data.ints(shape, low, high);
    return { shape, dtype: 'float32', values: Float32Array.from(values) };
  };
  const rising = (count) => ({ ...whole([count]), values: new Float32Array(count).map((_, i) => i) });
  const of =
    (op, ...shapes) =>
    () => ({ op, inputs: shapes.map((shape) => whole(shape)) });
  const scaledSoftmax = (x) => x.softmax().mul(x.shape[1]);
  const softmax =
    (length, before = (x) => x) =>
    () => ({
      op: (x) => scaledSoftmax(before(x).reshape([1, -1])),
      inputs: [whole(length)],
      // One invocation adds up to LOOP weights in turn.
      tolerance: 1e-4,
    });
  const gated = (x, forget) => foPool(x, forget.abs().mul(0.25));
  const conv = (x, filter) => tf.conv2d(x, filter, 1, 'valid');

  const CALLS = {
    'the longest softmax that a size is loaded for': softmax([LOOP - 1]),
    'the deepest matmul that a size is loaded for': of(tf.matMul, [2, 4 * LOOP], [4 * LOOP, 3]),
    'a sum of remainders of huge numbers': of(
      (x) =>
        x
          .mul(2 ** 120)
          .mod(7)
          .sum(),
      [LOOP / 4 - 1],
    ),
    'more than 65,535 workgroups of a map': of((x) => x.square(), [4 * 70_001]),
    'a concat of hundreds': of(
      (...parts) => tf.concat(parts, 1),
      ...range(1, 300).map((i) => [2, 1 + (i % 2)]),
    ),
    'a longer softmax': softmax([100 * LOOP + 1]),
    'a softmax of a pool': softmax([1, 254, 258, 1], (x) => x.maxPool(2, 2, 'valid')),
    'a sum of wide pools': of((x) => x.maxPool(8, 1, 'valid').sum(), [1, 70, 70, 1]),
    'a sum of millions': of((x) => x.sum(), [3_000_001]),
    'sums down long columns': of((x) => x.sum(0), [100_003, 3]),
    'argMax of the longest line that a size is loaded for': () => ({ op: tf.argMax, inputs: [rising(LOOP)] }),
    'argMax of millions': () => ({ op: tf.argMax, inputs: [rising(2_000_001)] }),
    'the longest scan that a size is loaded for': of(gated, [1, LOOP, 1], [1, LOOP, 1]),
    'a longer scan': of(gated, [1, 70 * LOOP + 1, 1], [1, 70 * LOOP + 1, 1]),
    'a deeper matmul': of(tf.matMul, [2, 1_000_001], [1_000_001, 3]),
    'a deep convolution': of(conv, [1, 4, 3, 7200], [3, 3, 7200, 2]),
    'a convolution of many taps': of(conv, [1, 65, 64, 16], [64, 64, 16, 2]),
    'a convolution of many taps, deeper': of(conv, [1, 65, 64, 130], [64, 64, 130, 2]),
    'a transposed convolution of many taps': of(
      (x, filter) => tf.conv2dTranspose(x, filter, [1, 6, 4, 2], 2, 'same'),
      [1, 3, 2, 16],
      [64, 64, 2, 16],
    ),
    'a depthwise convolution of many taps': of(
      (x, f) => x.depthwiseConv2d(f, 1, 'valid'),
      [1, 65, 66, 3],
      [64, 64, 3, 1],
    ),
    'a pool of many taps': of((x) => x.avgPool(64, 1, 'valid'), [1, 65, 66, 3]),
    'more than 65,535 workgroups of a matmul': of(tf.matMul, [70_001, 2], [2, 3]),
    'more than 65,535 workgroups of a reduction': of((x) => x.max(1), [70_001, 3]),
    'more than 65,535 workgroups of a depthwise convolution': of(
      (x, filter) => x.depthwiseConv2d(filter, 1, 'same'),
      [1, 200, 120, 3],
      [3, 3, 3, 1],
    ),
  };
  const alone = (shared) => ({ size: [1, 1, 1], tile: { rows: 1, vectors: 1, shared } });
  const LAUNCHES = sample([alone(false), alone(true), undefined], 3);

  for (const [name, make] of Object.entries(CALLS).slice(0, ALL ? undefined : 8)) {
    it(name, async () => {
      const call = make();
      for (const launch of LAUNCHES) await compare(call, launch, JSON.stringify(launch) ?? 'by default');
    });
  }
});
