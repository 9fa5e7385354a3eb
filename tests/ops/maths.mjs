// The elementwise functions in float64, and inputs of every magnitude to try them on.
import * as tf from '@tensorflow/tfjs';
import { array, randomSource, range } from './support.mjs';

export const SPECIALS = [NaN, Infinity, 3e38, 2 ** 24, 2 ** 24 - 1, 3, 2, 1.5, 1, 0.5, 1e-45, 0].flatMap(
  (x) => [x, -x],
);

function roundHalfToEven(x) {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** By a series of positive terms, in which nothing cancels. */
function erf(x) {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  let sum = x;
  for (let n = 3, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); n += 2) {
    term *= (2 * x * x) / n;
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

function floorMod(a, b) {
  const rest = a % b;
  return rest !== 0 && rest < 0 !== b < 0 ? rest + b : rest;
}

// JavaScript gives NaN for these powers of 1 and -1, and IEEE 754 gives 1.
const power = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);

// Each op's definition, and its bound in units in the last place. 0.5 is correct rounding.
export const MATHS = {
  abs: [Math.abs, 0],
  neg: [(x) => -x, 0],
  sign: [(x) => Math.sign(x) || 0, 0],
  relu: [(x) => Math.max(x, 0), 0],
  relu6: [(x) => Math.min(Math.max(x, 0), 6), 0],
  floor: [Math.floor, 0],
  ceil: [Math.ceil, 0],
  round: [roundHalfToEven, 0],
  square: [(x) => x * x, 0.5],
  sqrt: [Math.sqrt, 0.5],
  reciprocal: [(x) => 1 / x, 0.5],
  rsqrt: [(x) => 1 / Math.sqrt(x), 1.5],
  exp: [Math.exp, 1.25],
  expm1: [Math.expm1, 2],
  elu: [(x) => (x < 0 ? Math.expm1(x) : x), 1.25],
  log: [Math.log, 1],
  log1p: [Math.log1p, 1.5],
  sigmoid: [(x) => 1 / (1 + Math.exp(-x)), 2.5],
  tanh: [Math.tanh, 2.5],
  softplus: [(x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))), 2.25],
  sin: [Math.sin, 1.75],
  cos: [Math.cos, 1.75],
  tan: [Math.tan, 3.75],
  asin: [Math.asin, 2.5],
  acos: [Math.acos, 1.25],
  atan: [Math.atan, 1.75],
  sinh: [Math.sinh, 1.75],
  cosh: [Math.cosh, 1.75],
  asinh: [Math.asinh, 2.25],
  acosh: [Math.acosh, 2.75],
  atanh: [Math.atanh, 2.75],
  erf: [erf, 1.5],
  selu: [(x) => 1.0507009873554805 * (x < 0 ? 1.6732632423543772 * Math.expm1(x) : x), 2],
};

export const BINARY = {
  div: [(a, b) => a / b, 0.5],
  mod: [floorMod, 0.5],
  hypot: [Math.hypot, 0.501],
  pow: [power, 0.55],
  atan2: [Math.atan2, 2],
};

/** Both ends of each power of two and points between, then the range where most work happens. */
function sweep() {
  const random = randomSource(1);
  const bits = range(0, 511).flatMap((top) =>
    [0, 1, 2 ** 22, 2 ** 23 - 1, ...range(1, 24).map(() => random.between(0, 2 ** 23 - 1))].map(
      (mantissa) => top * 2 ** 23 + mantissa,
    ),
  );
  const near = [1, 4, 20, 110].flatMap((reach) => range(1, 10000).map(() => reach * (2 * random.next() - 1)));
  // Reducing an angle cancels most at the multiples of pi / 2.
  const turns = range(1, 4000).map((i) => ((i < 1000 ? i : random.between(1, 2 ** 26)) * Math.PI) / 2);
  const values = [...new Float32Array(Uint32Array.from(bits).buffer), ...near, ...turns, ...SPECIALS];
  return array([values.length], values);
}

export function ulpsBetween(actual, exact) {
  if (!Number.isFinite(actual) || !Number.isFinite(exact))
    return Object.is(actual, Math.fround(exact)) ? 0 : Infinity;
  const exponent = Math.max(Math.floor(Math.log2(Math.abs(exact))), -126);
  return Math.abs(actual - exact) / 2 ** (exponent - 23);
}

// These give 0 in place of a subnormal result, as TensorFlow does.
export const FLUSHING = ['exp', 'sigmoid', 'softplus'];

export const SWEEP = sweep();

export const columnsOf = (pairs, dtype) =>
  [0, 1].map((side) =>
    array(
      [pairs.length],
      pairs.map((pair) => pair[side]),
      dtype,
    ),
  );

function pairSweep() {
  const random = randomSource(2);
  const uniform = (low, high) => low + (high - low) * random.next();
  const pairs = [...SWEEP.values.filter((_, i) => i % 3 === 0)].flatMap((a) => [
    [a, random.pick(SWEEP.values)],
    // Quotients near 1, and up to those that mod leaves to libm.
    [a, a * uniform(-2, 2) * 2 ** random.pick([0, uniform(-31, 0)])],
    // Powers across the whole range of results, and small ones in halves.
    [a, uniform(-151, 129) / Math.log2(Math.abs(a))],
    [a, random.between(-8, 8) / 2],
  ]);
  // In runs, so that whole vectors have one exponent.
  return columnsOf([...pairs, ...SPECIALS.flatMap((b) => SPECIALS.map((a) => [a, b]))]);
}

// TensorFlow.js reaches the engine's hypot only as the size of a complex number.
export const hypot = (a, b) => tf.engine().makeTensorFromTensorInfo(tf.backend().apply('hypot', [a, b]));

export const PAIRS = pairSweep();

/** These keep the sign of a zero. */
export const ODD = 'sqrt expm1 log1p elu selu erf sin tan asin atan sinh tanh asinh atanh'.split(' ');

/** Whole powers of whole numbers that a float can hold. */
export function exactPowers() {
  const cases = range(-300, 300)
    .flatMap((base) => range(1, 24).map((n) => [base, n, BigInt(base) ** BigInt(n)]))
    .filter(([, , exact]) => exact <= 2 ** 24 && exact >= -(2 ** 24));
  const expected = array(
    [cases.length],
    cases.map(([, , exact]) => Number(exact)),
  );
  return { inputs: columnsOf(cases), expected };
}
