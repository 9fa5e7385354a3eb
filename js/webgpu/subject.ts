/** Runs the function that is being tuned, and compares its results. */
import { type TensorContainer, tensor_util, engine as tfEngine } from '@tensorflow/tfjs-core';

/** It is run several times, and must give the same tensors each time. What it makes is disposed. */
export type Subject = () => TensorContainer | Promise<TensorContainer>;

export type Results = ArrayLike<number | string>[];

// Another size may sum in another order.
const TOLERANCE = 1e-3;

export async function resultsOf(fn: Subject): Promise<Results> {
  if (typeof fn !== 'function')
    throw new TypeError(`fuselane-webgpu: give a function that returns tensors, not ${typeof fn}`);
  // As tidy() does, which cannot wait. A tensor from before the scope is left alone.
  tfEngine().startScope();
  try {
    // The scope takes whatever the program makes while it is open, so it lasts no longer than the function.
    const result = fn();
    const tensors = tensor_util.getTensorsInContainer(result instanceof Promise ? await result : result);
    if (tensors.length === 0)
      throw new Error('fuselane-webgpu: the function must return tensors, which are what makes it run');
    return Promise.all(tensors.map((tensor) => tensor.data()));
  } finally {
    tfEngine().endScope();
  }
}

/** Says how the results differ, if by more than rounding. */
export function findChange(before: Results, after: Results): string | undefined {
  if (before.length !== after.length) return 'the number of results changed';
  for (const [i, was] of before.entries()) {
    const now = after[i];
    if (was.length !== now.length) return `result ${i} changed its size`;
    let size = 0;
    let error = 0;
    for (let at = 0; at < was.length; at++) {
      const [a, b] = [was[at], now[at]];
      if (Number.isFinite(a)) size += (a as number) ** 2;
      if (!Object.is(a, b)) error += ((a as number) - (b as number)) ** 2;
    }
    if (!(error <= TOLERANCE ** 2 * size))
      return `result ${i} changed by ${Math.sqrt(error / size).toPrecision(2)} of its size`;
  }
  return undefined;
}
