/** The shape of a kernel: it turns TensorFlow.js's inputs and attributes into ops of the engine. */
import type { DataType, TensorInfo } from '@tensorflow/tfjs-core';
import type { FuselaneBackend } from '../backend';
import { DTYPES, type EngineDType } from '../engine';

export type Backend = FuselaneBackend;
export type Inputs = Record<string, TensorInfo>;
export type Kernel = (backend: Backend, inputs: Inputs, attrs: never) => TensorInfo | TensorInfo[];
/** By TensorFlow.js's kernel name. */
export type Kernels = Record<string, Kernel>;

/** The same data under another shape, with no new reference. */
export const viewOf = ({ dataId, dtype }: TensorInfo, shape: number[]): TensorInfo => ({
  dataId,
  dtype,
  shape,
});

export function dtypeNumber(op: string, dtype: DataType): number {
  const number = DTYPES.indexOf(dtype as EngineDType);
  if (number < 0) throw new Error(`${op}: gives float32, int32 or bool, not ${dtype}`);
  return number;
}
