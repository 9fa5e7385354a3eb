/** Says whether two backends gave the same outputs. */

export interface Output {
  name: string;
  shape: number[];
  dtype: string;
  values: ArrayLike<number | string>;
}

export interface Agreement {
  agrees: boolean;
  /** The greatest relative error of a float output. */
  error: number;
  /** How they differ, if they do. */
  difference?: string;
}

// The bound to which the engine is tested against TensorFlow.
const TOLERANCE = 2e-3;
// An output whose values are smaller than this may be nothing but rounding.
const LEAST_SCALE = 1e-4;

/** The relative error in the L2 norm, and how many values that must be equal are not. */
function measure(ours: Output, theirs: Output): { error: number; unequal: number } {
  const rounds = ours.dtype === 'float32' || ours.dtype === 'complex64';
  let [size, error, unequal] = [0, 0, 0];
  for (let i = 0; i < ours.values.length; i++) {
    const [a, b] = [ours.values[i], theirs.values[i]];
    if (rounds && Number.isFinite(a) && Number.isFinite(b)) {
      size += (a as number) ** 2;
      error += ((a as number) - (b as number)) ** 2;
    } else if (a !== b && !Object.is(a, b)) {
      unequal++;
    }
  }
  return {
    error: error && Math.sqrt(error / Math.max(size, ours.values.length * LEAST_SCALE ** 2)),
    unequal,
  };
}

export function compare(ours: Output[], theirs: Output[]): Agreement {
  let worst = 0;
  let difference: string | undefined;
  for (const [i, output] of ours.entries()) {
    const { name, shape, values } = output;
    if (String(shape) !== String(theirs[i].shape)) {
      difference ??= `'${name}' has shape [${theirs[i].shape}], not [${shape}]`;
      continue;
    }
    const { error, unequal } = measure(output, theirs[i]);
    worst = Math.max(worst, error);
    if (unequal > 0) difference ??= `'${name}' differs in ${unequal} of ${values.length} values`;
    if (error > TOLERANCE) difference ??= `'${name}' differs by ${error.toPrecision(2)} of its size`;
  }
  return { agrees: difference === undefined, error: worst, difference };
}
