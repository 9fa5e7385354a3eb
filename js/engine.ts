/** The engine's commands, as methods. It knows nothing of TensorFlow.js. */
import type { Host, Words } from './host';

// The same numbers as in bindings/session.cc and fuselane.h.
enum Command {
  Open,
  Close,
  Name,
  Allocate,
  Read,
  Dispose,
  Apply,
  Flush,
  Stats,
}
export const DTYPES = ['float32', 'int32', 'bool'] as const;
export type EngineDType = (typeof DTYPES)[number];

export interface Operand {
  /** 0 leaves an optional input out. */
  handle: number;
  shape: readonly number[];
}

export interface Recorded {
  handle: number;
  dtype: EngineDType;
  shape: number[];
}

/** An attribute that is null or undefined takes its default. */
export type Attributes = Record<string, number | boolean | readonly number[] | null | undefined>;

export interface Stats {
  /** The instruction set of the kernels in use. */
  isa: string;
  /** The caller's included. */
  threads: number;
  /** Tensor buffers that the program holds. */
  tensors: number;
  /** Entries in the packed-weight cache. */
  packedWeights: number;
  /** The size of those entries. */
  packedBytes: number;
  /** Tensor data and packed weights. */
  bytes: number;
  /** Freed memory that is kept for reuse. */
  spareBytes: number;
  /** Recorded primitives that have not run. */
  pending: number;
  /** Plans in the plan cache. */
  plans: number;
  /** How many plans have been built so far. */
  plansBuilt: number;
  /** How many times weights have been packed so far. */
  weightsPacked: number;
  /** How many primitives have run so far, after fusion. */
  stepsRun: number;
  /** How many tasks have run so far on threads other than the caller's. */
  workerTasks: number;
}

const COUNTERS = [
  'threads',
  'tensors',
  'packedWeights',
  'packedBytes',
  'bytes',
  'spareBytes',
  'pending',
  'plans',
  'plansBuilt',
  'weightsPacked',
  'stepsRun',
  'workerTasks',
] as const;

function putList(mailbox: Float64Array, at: number, values: readonly number[]): number {
  mailbox[at] = values.length;
  for (let i = 0; i < values.length; i++) mailbox[at + 1 + i] = values[i];
  return at + 1 + values.length;
}

export function takeList(mailbox: Float64Array, at: number): number[] {
  const values: number[] = [];
  // `| 0` keeps the array's elements small integers, which TensorFlow.js's shape code is compiled for.
  for (let i = 1; i <= mailbox[at]; i++) values.push(mailbox[at + i] | 0);
  return values;
}

function takeResult(reply: Float64Array, at: number): Recorded {
  return { handle: reply[at], dtype: DTYPES[reply[at + 1]], shape: takeList(reply, at + 2) };
}

export class Engine {
  private readonly names = new Map<string, number>();

  /** 0 selects the default of `threads` and of `packedWeightLimit`. */
  constructor(
    readonly host: Host,
    threads: number,
    packedWeightLimit: number,
  ) {
    this.send([Command.Open, threads, packedWeightLimit]);
  }

  close(): void {
    this.host.stopThreads?.();
    this.send([Command.Close]);
  }

  /** Returns the new tensor's handle. */
  create(dtype: EngineDType, shape: readonly number[], values: Words): number {
    return this.send([Command.Allocate, DTYPES.indexOf(dtype), shape.length, ...shape], values)[0];
  }

  /** Runs the work that the tensor depends on, and returns a copy of its `size` elements. */
  read(handle: number, dtype: EngineDType, size: number): Words {
    this.post(Command.Read, handle);
    return this.host.read(dtype === 'float32' ? Float32Array : Int32Array, size);
  }

  dispose(handle: number): void {
    this.post(Command.Dispose, handle);
    this.host.execute();
  }

  flush(): void {
    this.send([Command.Flush]);
  }

  /** Checks and records an op of docs/ops.md that has one result. */
  apply(op: string, inputs: readonly Operand[], attributes: Attributes): Recorded {
    return takeResult(this.call(op, inputs, attributes), 1);
  }

  /** The same, for an op with any number of results. */
  applyAll(op: string, inputs: readonly Operand[], attributes: Attributes): Recorded[] {
    const reply = this.call(op, inputs, attributes);
    const results: Recorded[] = [];
    for (let at = 1; results.length < reply[0]; at += 3 + reply[at + 2]) results.push(takeResult(reply, at));
    return results;
  }

  stats(): Stats {
    const reply = this.send([Command.Stats]);
    const counters = Object.fromEntries(COUNTERS.map((name, i) => [name, reply[i]]));
    return { isa: String.fromCharCode(...takeList(reply, COUNTERS.length)), ...counters } as Stats;
  }

  private call(op: string, inputs: readonly Operand[], attributes: Attributes): Float64Array {
    while (!this.writeCall(op, inputs, attributes));
    this.host.execute();
    return this.host.mailbox(0);
  }

  private post(command: Command, handle: number): void {
    const mailbox = this.host.mailbox(2);
    mailbox[0] = command;
    mailbox[1] = handle;
  }

  /** Runs any command, and returns the mailbox with its reply. */
  send(command: number[], source?: Words): Float64Array {
    this.host.mailbox(command.length).set(command);
    this.host.execute(source);
    return this.host.mailbox(0);
  }

  /** Fills the mailbox. Returns false if it first had to send a new name or to grow, and must start again. */
  private writeCall(op: string, inputs: readonly Operand[], attributes: Attributes): boolean {
    const mailbox = this.host.mailbox(0);
    const opNumber = this.names.get(op);
    if (opNumber === undefined) return this.sendName(op);
    mailbox[0] = Command.Apply;
    mailbox[1] = opNumber;
    mailbox[2] = inputs.length;
    let at = 3;
    for (let i = 0; i < inputs.length; i++) {
      mailbox[at] = inputs[i].handle;
      at = putList(mailbox, at + 1, inputs[i].shape);
    }
    const countAt = at++;
    let count = 0;
    for (const name in attributes) {
      const value = attributes[name];
      if (value == null) continue;
      const number = this.names.get(name);
      if (number === undefined) return this.sendName(name);
      count++;
      mailbox[at++] = number;
      if (typeof value === 'object') {
        at = putList(mailbox, at, value);
      } else {
        mailbox[at++] = 1;
        mailbox[at++] = Number(value);
      }
    }
    mailbox[countAt] = count;
    // A typed array drops writes past its end.
    if (at <= mailbox.length) return true;
    this.host.mailbox(at);
    return false;
  }

  private sendName(name: string): false {
    this.send([Command.Name, name.length, ...Array.from(name, (letter) => letter.charCodeAt(0))]);
    this.names.set(name, this.names.size);
    return false;
  }
}
