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
  /** Replies come in the order of their batches. */
  onReply: (reply: Reply) => void;
  send(batch: Batch): void;
  /** Returns after the batch's reply. */
  sendAndWait(batch: Batch): void;
  close(): void;
}

export const lossOf = (reason: string): Reply => ({
  number: 0,
  reads: [],
  failure: { message: `fuselane-webgpu: the GPU device was lost: ${reason}`, lost: true, since: 0 },
});
