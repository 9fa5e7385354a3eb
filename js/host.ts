/** Tensor data as the engine holds it. A bool is an int32. */
export type Words = Float32Array | Int32Array;

export type EngineKind = 'native' | 'wasm';

/** Carries commands to one session of the engine (bindings/session.h). */
export interface Host {
  readonly kind: EngineKind;
  /** The mailbox, with at least `size` slots. Ask again after each command: memory may have moved. */
  mailbox(size: number): Float64Array;
  /** Runs the mailbox's command. A new tensor is filled from `source`, and a read one copied to `target`. */
  execute(source?: Words, target?: Words): void;
  /** Called before the session closes. */
  stopThreads?(): void;
}

export const MAILBOX_SLOTS = 1024;
