// Holds a program's unfused results to the float64 reference, and its fused results to those.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs';
import { info } from 'fuselane';
import { arrays, randomSource, toTensor } from '../support.mjs';
import { distance, exact, isExact, UNIT } from './bounds.mjs';
import { build, drawLeaves, listing } from './program.mjs';
import { runFused, runUnfused } from './run.mjs';

export function assertWithin(actual, node, { values, errors }, label) {
  assert.deepEqual([label, actual.dtype, actual.shape], [label, node.dtype, node.shape]);
  assert.equal(actual.values.length, values.length);
  for (let i = 0; i < values.length; i++) {
    if (distance(actual.values[i], values[i]) <= errors[i]) continue;
    assert.fail(`${label}: element ${i} is ${actual.values[i]}, not ${values[i]} ± ${errors[i]}`);
  }
}

/** A meter tells what the backend under test holds, and how many steps it has run. */
const CPU_METER = {
  usage() {
    const { tensors, packedWeights, bytes } = info();
    return { tensors, packedWeights, bytes };
  },
  steps: () => info().stepsRun,
};

/** Runs `body`, expects it to free all that it used, and adds the program to any error. */
export function leakless(nodes, body, meter = CPU_METER) {
  const usage = () => ({ ...meter.usage(), held: tf.memory().numTensors });
  try {
    const before = usage();
    body();
    assert.deepEqual(usage(), before);
  } catch (error) {
    throw new Error(`${error.message}\n${listing(nodes)}`, { cause: error });
  }
}

/**
 * A fused bias starts a product's sum, where an unfused one ends it. Nothing else may change a bit. This
 * finds the products that are added to, and those additions.
 */
function reordered(nodes) {
  const found = new Set();
  const producers = (x) => (x.moves ? x.inputs.flatMap(producers) : [x]);
  const multiplies = (x) => x.multiplies || x.parts?.some(multiplies);
  for (const node of nodes.filter(({ name }) => ['add', 'sub', 'batchNorm'].includes(name))) {
    for (const product of node.inputs.flatMap(producers).filter(multiplies)) found.add(product).add(node);
  }
  return found;
}

/** Each rounding of a sum that starts from its bias is relative to that too. */
const BIAS_ROUNDING = 64 * UNIT;

/**
 * Checks each op by itself, on the inputs that it really had, so that no error builds up. Gives a map from
 * each node to its unfused values, with how far fused ones may drift from them.
 */
function checkUnfused(nodes, unfused, twoDevices) {
  const loose = reordered(nodes);
  const estimates = new Map();
  for (const [i, node] of nodes.entries()) {
    const estimate = exact(Float64Array.from(unfused.get(node).values));
    estimates.set(node, estimate);
    if (!node.reference) continue;
    const inputs = node.inputs.map((input) => estimates.get(input));
    const local = node.reference(...inputs.map(({ values }) => exact(values)));
    assertWithin(unfused.get(node), node, local, `unfused %${i}`);
    const drifts = !inputs.every(isExact);
    if (!drifts && !loose.has(node) && !twoDevices) continue;
    const { errors } = drifts ? node.reference(...inputs) : local;
    const relative = loose.has(node) ? BIAS_ROUNDING : 0;
    estimate.errors = errors.map((error, k) => {
      const value = Math.abs(estimate.values[k]);
      return error + local.errors[k] + (value < Infinity ? relative * value : 0);
    });
  }
  return estimates;
}

/** What a run of checks covered. A check that saw nothing would pass, so the tests look at this. */
export const newTally = () => ({ fusedSteps: 0, unfusedSteps: 0, read: 0, tight: 0, nans: 0, infinities: 0 });

function count(tally, { values, errors }) {
  tally.read += values.length;
  for (let i = 0; i < values.length; i++) {
    if (errors[i] > 1e-3) continue;
    tally.tight++;
    if (Number.isNaN(values[i])) tally.nans++;
    else if (!Number.isFinite(values[i])) tally.infinities++;
  }
}

/**
 * Runs a program `rounds` times on the same variables, and gives some of them new values while each
 * round is pending. `spoil(leaves, random)` may change the arrays that are drawn. With `twoDevices`, fusing
 * may move an op to the other one, which keeps the op's bound but not its bits.
 */
export function checkProgram(
  program,
  tally,
  { rounds = 3, spoil, meter = CPU_METER, twoDevices = false } = {},
) {
  const built = build(program);
  const { nodes } = built;
  const [data, random] = [arrays(program.seed), randomSource(program.seed + 1)];
  const draw = () => {
    const drawn = drawLeaves(nodes, data);
    spoil?.(drawn, random);
    return drawn;
  };
  const counted = (field, body) => {
    const before = meter.steps();
    const result = body();
    tally[field] += meter.steps() - before;
    return result;
  };
  const run = () => {
    const leaves = draw();
    const variables = new Map(
      [...leaves].map(([node, x]) => [node, tf.tidy(() => tf.variable(toTensor(x)))]),
    );
    const reassign = () => {
      for (const [node, x] of [...draw()].filter(() => random.next() < 0.4)) {
        leaves.set(node, x);
        tf.tidy(() => variables.get(node).assign(toTensor(x)));
      }
    };
    for (let round = 0; round < rounds; round++) {
      const unfused = counted('unfusedSteps', () => runUnfused(nodes, leaves));
      const estimates = checkUnfused(nodes, unfused, twoDevices);
      // The first two rounds read alike, so the second finds its plans made. The third needs others.
      const order = randomSource(program.seed + (round >> 1));
      for (const [node, actual] of counted('fusedSteps', () => runFused(built, variables, order, reassign))) {
        assertWithin(actual, node, estimates.get(node), `round ${round}, fused %${nodes.indexOf(node)}`);
        count(tally, estimates.get(node));
      }
    }
    tf.dispose([...variables.values()]);
  };
  leakless(nodes, run, meter);
}
