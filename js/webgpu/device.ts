/** What the engine's side and the GPU's side say to each other. In Node they are two threads. */

/** Commands of include/fuselane/gpu.h. */
export interface Batch {
  number: number;
  words: Uint32Array<ArrayBuffer>;
  /** Whether the reply is to say how long the dispatches took. */
  timed: boolean;
}

export interface Failure {
  message: string;
  lost: boolean;
}

/** Sent once the GPU has finished a batch, and so all before it. A loss comes unasked, with the number 0. */
export interface Reply {
  number: number;
  reads: { ticket: number; words: Uint32Array<ArrayBuffer> }[];
  /** `since` is the first batch that may have failed. */
  failure?: Failure & { since: number };
  ms?: number;
}

export interface Adapter {
  /** Empty where the browser hides it. */
  name: string;
  description: string;
  vendor: string;
  architecture: string;
  /** Whether a CPU plays the GPU. Its timings say little about real ones. */
  software: boolean;
  /** Whether the tuner can time with timestamp queries. */
  timestamps: boolean;
}

export const LIMITS = [
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupSizeY',
  'maxComputeWorkgroupSizeZ',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupStorageSize',
  'maxStorageBuffersPerShaderStage',
  'maxStorageBufferBindingSize',
  'maxBufferSize',
] as const;
export type Limits = Record<(typeof LIMITS)[number], number>;

export interface Facts {
  adapter: Adapter;
  limits: Limits;
}

export interface Device {
  readonly facts: Facts;
  /** Replies come in the order of their batches, but one that is waited for may come first, and again in its turn. */
  onReply: (reply: Reply) => void;
  send(batch: Batch): void;
  /** Returns after the batch's reply. */
  sendAndWait(batch: Batch): void;
  /** Returns once the GPU has done all that was sent, or with false where there is no way to block. */
  settle(): boolean;
  close(): void;
}

/** A program that never reads waits once it is this far ahead of the GPU. */
export const isFarAhead = (batches: number, bytes: number): boolean => batches > 64 || bytes > 256 << 20;

export const failureOf = (number: number, since: number, reason: string): Reply => ({
  number,
  reads: [],
  failure: { message: `fuselane-webgpu: the GPU could not run the work: ${reason}`, lost: false, since },
});

export const lossOf = (reason: string): Reply => ({
  number: 0,
  reads: [],
  failure: { message: `fuselane-webgpu: the GPU device was lost: ${reason}`, lost: true, since: 0 },
});
