// A program is plain data that fast-check can shrink: an input's shape and a list of instructions.
import fc from 'fast-check';
import { between, randomSource, size } from '../support.mjs';
import { slice } from './movement.mjs';
import { ancestry, leaf } from './node.mjs';
import { STEPS } from './steps.mjs';

const OFTEN = [
  'layer',
  'layer',
  'channelsFirst',
  'conv',
  'bias',
  'arithmetic',
  'activate',
  'join',
  'transpose',
];

/** What the passes rewrite. Programs of these alone try many more of their combinations. */
export const FUSIBLE = [
  'layer',
  'channelsFirst',
  'paddedPool',
  'conv',
  'depthwise',
  'dense',
  'matMul',
  'bias',
  'arithmetic',
  'prelu',
  'activate',
  'join',
  'gate',
  'pad',
  'transpose',
  'reshape',
  'slice',
  'concat',
];

const WIDTHS = [1, 2, 3, 4, 7, 8, 16, 17, 24, 33, 70];

/** The sides of an input, and the most elements that a step takes. */
export const SCALES = {
  small: { sides: [1, 9], elements: 2500 },
  medium: { sides: [9, 22], elements: 12_000 },
  large: { sides: [40, 70], elements: 80_000 },
};

/** `PROGRAMS_SEED=7 PROGRAMS_FACTOR=20` searches further than the usual run. */
export const search = (runs) => ({
  seed: Number(process.env.PROGRAMS_SEED ?? 1),
  numRuns: runs * Number(process.env.PROGRAMS_FACTOR ?? 1),
  unbiased: true,
  includeErrorInReport: true,
});

export function programs(scale, maxLength, steps = [...Object.keys(STEPS), ...OFTEN, ...OFTEN]) {
  const oneIn = (count) => fc.nat(count - 1).map((value) => value === count - 1);
  const seed = fc.noShrink(fc.nat());
  const side = between(...SCALES[scale].sides);
  const instruction = fc.record({
    step: fc.constantFrom(...steps),
    seed,
    /** It starts from an earlier result than the last. */
    branch: oneIn(6),
    /** Its result is held to the end, though nothing needs it. */
    keep: oneIn(4),
    /** After it, some live tensor is read. */
    read: oneIn(10),
  });
  return fc.record({
    scale: fc.constant(scale),
    shape: fc.tuple(between(1, 2), side, side, fc.constantFrom(1, 3, 4, 8, 16, 19, 32, 67, 290)),
    instructions: fc.array(instruction, { minLength: 1, maxLength, size: 'max' }),
    seed,
  });
}

/** Programs of `length` instructions that between them take every step, and keep every result. */
export function tour(scale, length) {
  const steps = Object.keys(STEPS);
  const count = Math.ceil(steps.length / length);
  return fc.sample(programs(scale, 1), search(count)).map((program, i) => ({
    ...program,
    shape: program.shape.with(3, [19, 32, 67][i % 3]),
    instructions: steps
      .filter((_, k) => k % count === i % count)
      .map((step, k) => ({ step, seed: program.seed + k, branch: true, keep: true, read: false })),
  }));
}

function cropped(x, elements) {
  const shape = [...x.shape];
  while (size(shape) > elements) {
    const longest = shape.indexOf(Math.max(...shape.with(3, shape[3] / 4)));
    const axis = longest < 0 ? 3 : longest;
    shape[axis] = Math.floor(shape[axis] * 0.8);
  }
  return size(shape) < size(x.shape) ? slice(x, [0, 0, 0, 0], shape) : x;
}

/**
 * Gives the `nodes` in order, and the `results` of the instructions, each with its flags. With
 * `differentiable`, it leaves out each instruction that needs a gradient which tfjs-core lacks.
 */
export function build({ scale, shape, instructions }, { differentiable = false } = {}) {
  const { elements } = SCALES[scale];
  const input = leaf(shape, (data) => data.floats(shape, -2, 2));
  const made = [input];
  const results = [];
  const variables = new Map();
  for (const { step, seed, branch, keep, read } of instructions) {
    const random = randomSource(seed);
    const x = cropped(branch ? random.pick(made) : made.at(-1), elements);
    const y = STEPS[step](x, {
      random,
      weights(dims, depth = 3) {
        const key = `${dims} ${depth}`;
        if (!variables.has(key) || random.next() < 0.75) {
          variables.set(
            key,
            leaf(dims, (data) => data.weights(dims, 3 * depth)),
          );
        }
        return variables.get(key);
      },
      ints: (dims, low, high) => leaf(dims, (data) => data.ints(dims, low, high), 'int32'),
      other: () => random.pick([x, ...made.filter((earlier) => `${earlier.shape}` === `${x.shape}`)]),
      width: (cost) =>
        random.pick([x.shape[3], ...WIDTHS].filter((n) => n === 1 || n * cost <= 150 * elements)),
    });
    if (!y) continue;
    const lacksGradient = (each) => each.gradient === false && ancestry([each]).some(isFloatLeaf);
    if (differentiable && ancestry([y], made).some(lacksGradient)) continue;
    made.push(y);
    results.push({ node: y, keep, read });
  }
  return { nodes: ancestry(made), results };
}

export const isLeaf = (node) => node.draw !== undefined;
export const isFloatLeaf = (node) => isLeaf(node) && node.dtype === 'float32';

/** A map from each leaf to an array for it. */
export const drawLeaves = (nodes, data) =>
  new Map(nodes.filter(isLeaf).map((each) => [each, each.draw(data)]));

export const listing = (nodes) =>
  nodes
    .map(
      ({ name, shape, inputs }, i) =>
        `  %${i} [${shape}] = ${name} ${inputs.map((x) => `%${nodes.indexOf(x)}`)}`,
    )
    .join('\n');
