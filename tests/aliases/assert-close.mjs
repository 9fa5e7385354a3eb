import assert from 'node:assert/strict';

/** Like deepEqual on JSON, but numbers may differ by `tolerance`, which is relative above 1. */
export function assertClose(actual, expected, tolerance, where = 'result') {
  if (typeof expected === 'number') {
    const isClose = Math.abs(actual - expected) <= tolerance * Math.max(1, Math.abs(expected));
    assert.ok(typeof actual === 'number' && isClose, `${where} is ${actual}, not ${expected}`);
  } else if (typeof expected === 'object' && expected !== null) {
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), `${where} has other keys`);
    for (const key of Object.keys(expected))
      assertClose(actual[key], expected[key], tolerance, `${where}.${key}`);
  } else {
    assert.equal(actual, expected, `${where} is ${actual}, not ${expected}`);
  }
}
