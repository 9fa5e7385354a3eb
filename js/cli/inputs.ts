/** Settles the shapes of a model's inputs, and makes up their values. */
import type { ForInput, ModelArguments } from './arguments';
import { UsageError } from './errors';
import { shellWord } from './terminal';

/** An input as the model states it. */
export interface Declared {
  /** The first is the one to show. */
  names: string[];
  dtype: string;
  /** -1 is an open size. There is no shape where even the rank is open. */
  shape?: number[];
  /** It has a default, and is fed only if an option names it. */
  optional?: boolean;
}

export interface Input {
  name: string;
  dtype: 'float32' | 'int32' | 'bool';
  shape: number[];
  range: number[];
}

const ARRAYS = { float32: Float32Array, int32: Int32Array, bool: Uint8Array };
const MAX_ELEMENTS = 2 ** 29;

const isOpen = (dim: number): boolean => dim < 0;
const dims = (shape: number[], open: string): string =>
  shape.map((dim) => (isOpen(dim) ? open : dim)).join(',');
const sizeOf = (shape: number[]): number => shape.reduce((size, dim) => size * dim, 1);

/** The shape with a batch of 1, if that settles it. The one axis of a vector is no batch. */
function usualShape({ shape }: Declared): number[] | undefined {
  const batched = shape?.map((dim, axis) => (axis === 0 && shape.length > 1 && isOpen(dim) ? 1 : dim));
  return batched?.some(isOpen) ? undefined : batched;
}

/** Options without a name go, in order, to the first list of `candidates` that has just so many inputs left. */
function assign(
  flag: string,
  given: ForInput[],
  all: Declared[],
  candidates: Declared[][],
): Map<Declared, number[]> {
  const listed = all.map(({ names }) => `'${names[0]}'`).join(', ');
  const assigned = new Map<Declared, number[]>();
  const plain = (name: string): string => name.replace(/:0$/, '');
  for (const { name, numbers } of given) {
    if (name === undefined) continue;
    const input = all.find(({ names }) => names.map(plain).includes(plain(name)));
    if (!input) throw new UsageError(`--${flag}: the model has no input '${name}', only ${listed}`);
    if (assigned.has(input)) throw new UsageError(`--${flag} is given twice for '${name}'`);
    assigned.set(input, numbers);
  }
  const unnamed = given.filter(({ name }) => name === undefined);
  if (unnamed.length === 0) return assigned;
  const takers = candidates
    .map((inputs) => inputs.filter((input) => !assigned.has(input)))
    .find((inputs) => inputs.length === unnamed.length);
  if (!takers)
    throw new UsageError(`--${flag}: say which input each is for, as NAME=. The model has ${listed}`);
  for (const [i, input] of takers.entries()) assigned.set(input, unnamed[i].numbers);
  return assigned;
}

function shapeOf(input: Declared, given: number[] | undefined): number[] {
  const { names, shape: declared } = input;
  const stated = declared ? `shape [${dims(declared, '?')}]` : 'a shape of any rank';
  const shape = given ?? usualShape(input);
  if (!shape) {
    const example = shellWord(`${names[0]}=${declared ? dims(declared, 'N') : 'N,N'}`);
    throw new UsageError(
      `The input '${names[0]}' has ${stated}, which is open. Add --input-shape ${example}, with a size for each N`,
    );
  }
  const fits =
    !declared ||
    (declared.length === shape.length && declared.every((dim, axis) => isOpen(dim) || dim === shape[axis]));
  if (!fits)
    throw new UsageError(
      `--input-shape: the input '${names[0]}' has ${stated}, which [${shape}] does not fit`,
    );
  if (sizeOf(shape) >= MAX_ELEMENTS) {
    throw new UsageError(`The input '${names[0]}' would take 2 GiB or more at shape [${shape}]`);
  }
  return shape;
}

function rangeOf({ name, dtype, shape }: Omit<Input, 'range'>, given: number[] | undefined): number[] {
  // Other whole numbers are often indices, and 0 and 1 lie within any table.
  if (!given) return [0, dtype === 'int32' && shape.length === 4 ? 255 : 1];
  const isValue = (end: number): boolean => (dtype === 'bool' ? end === 0 || end === 1 : end === (end | 0));
  if (dtype !== 'float32' && !given.every(isValue)) {
    throw new UsageError(
      `--input-range: the input '${name}' is ${dtype}, which cannot hold ${given.join(' to ')}`,
    );
  }
  return given;
}

export function settleInputs(all: Declared[], options: Pick<ModelArguments, 'shapes' | 'ranges'>): Input[] {
  const needed = all.filter(({ optional }) => !optional);
  const open = needed.filter((input) => !usualShape(input));
  const shapes = assign('input-shape', options.shapes, all, [needed, open]);
  const ranges = assign('input-range', options.ranges, all, [needed]);
  const fed = all.filter((input) => !input.optional || shapes.has(input) || ranges.has(input));
  return fed.map((input) => {
    const { names, dtype } = input;
    if (!Object.hasOwn(ARRAYS, dtype)) {
      throw new Error(
        `The input '${names[0]}' is ${dtype}, and only float32, int32 and bool values can be made up`,
      );
    }
    const settled = {
      name: names[0],
      dtype: dtype as Input['dtype'],
      shape: shapeOf(input, shapes.get(input)),
    };
    return { ...settled, range: rangeOf(settled, ranges.get(input)) };
  });
}

/** The same in every process. */
export function valuesOf(
  { dtype, shape, range: [low, high] }: Input,
  seed: number,
): Float32Array | Int32Array | Uint8Array {
  const values = new ARRAYS[dtype](sizeOf(shape));
  let state = Math.imul(seed + 1, 0x9e3779b9);
  for (let i = 0; i < values.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const share = state / 2 ** 32;
    values[i] = low + (dtype === 'float32' ? share * (high - low) : Math.floor(share * (high - low + 1)));
  }
  return values;
}

export const describeInput = ({ name, dtype, shape, range }: Input): string =>
  `Input '${name}': ${dtype} [${shape}], random from ${range[0]} to ${range[1]}`;
