// The vector maths against float64, in units in the last place, across every magnitude of float.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import { BINARY, exactPowers, FLUSHING, hypot, MATHS, ODD, PAIRS, SWEEP, ulpsBetween } from './maths.mjs';
import { array, check, EXACT, evaluate, ops, useFuselane } from './support.mjs';

useFuselane();

for (const [name, [exact, bound]] of Object.entries(MATHS)) {
  test(`${name}: within ${bound} ULP at every magnitude`, () => {
    const [{ values }] = evaluate('fuselane', ops[name], [SWEEP]);
    SWEEP.values.forEach((x, i) => {
      if (FLUSHING.includes(name) && values[i] === 0 && exact(x) < 2 ** -126) return;
      const error = ulpsBetween(values[i], exact(x));
      if (error > bound) assert.fail(`${name}(${x}) is ${values[i]}, ${error} ULP from ${exact(x)}`);
    });
  });
}

test('zero keeps its sign', () => {
  for (const name of ODD) {
    const [{ values }] = evaluate('fuselane', ops[name], [array([2], [0, -0])]);
    assert.deepEqual([name, ...values], [name, 0, -0]);
  }
});

for (const [name, [exact, bound]] of Object.entries(BINARY)) {
  test(`${name}: within ${bound} ULP at every pair of magnitudes, with the sign of a zero`, () => {
    const [{ values }] = evaluate('fuselane', ops[name] ?? hypot, PAIRS);
    values.forEach((got, i) => {
      const [a, b] = PAIRS.map((side) => side.values[i]);
      const want = exact(a, b);
      const sameSign = got !== 0 || 1 / got > 0 === 1 / want > 0;
      if (!sameSign || ulpsBetween(got, want) > bound)
        assert.fail(`${name}(${a}, ${b}) is ${got}, not ${want}`);
    });
  });
}

test('pow: a power that a float can hold is exact', () => {
  const { inputs, expected } = exactPowers();
  check(tf.pow, inputs, { ...EXACT, expected });
});
