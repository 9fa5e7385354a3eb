/** The commands of bindings/gpu_session.cc, as methods. */
import { type Engine, takeList } from '../engine';
import { type Batch, type Facts, type Failure, LIMITS } from './device';

const GPU = 9;
enum Command {
  Attach,
  Put,
  Get,
  Take,
  Deliver,
  Fail,
  Stats,
  Clear,
  Load,
  Use,
  Keep,
  Save,
  Survey,
  Shader,
  Try,
}

export enum Survey {
  Start,
  Stop,
  Forget,
}

export interface GpuStats {
  /** Of tensors and packed weights on the GPU. */
  bytes: number;
  /** Of free buffers that are kept for reuse. */
  spareBytes: number;
  /** Compiled shaders in the cache. */
  pipelines: number;
  /** Plans in the cache. */
  plans: number;
  /** Running totals from here on. */
  dispatches: number;
  /** Plans run. Each is one submit. */
  flushes: number;
  weightsPacked: number;
  uploads: number;
  uploadedBytes: number;
  downloads: number;
  downloadedBytes: number;
  /** Primitives that ran on the CPU engine. */
  cpuPrimitives: number;
  /** The convolutions and matmuls among them. */
  cpuProducts: number;
}

const COUNTERS = [
  'bytes',
  'spareBytes',
  'pipelines',
  'plans',
  'dispatches',
  'flushes',
  'weightsPacked',
  'uploads',
  'uploadedBytes',
  'downloads',
  'downloadedBytes',
  'cpuPrimitives',
  'cpuProducts',
] as const;
const SOURCES = ['shader', 'file', 'default'] as const;
const MAX_FILE_BYTES = 4 << 20;

export interface Workgroup {
  size: [x: number, y: number, z: number];
  /** What one invocation computes, in a shader that has tiles. */
  tile?: { rows: number; vectors: number; shared: boolean };
  source: (typeof SOURCES)[number];
}

function text(value: string): number[] {
  const bytes = new TextEncoder().encode(value);
  return [bytes.length, ...bytes];
}

export class Protocol {
  constructor(private readonly engine: Engine) {}

  attach({ adapter, limits }: Facts, cpuElements: number): void {
    const names = [adapter.name, adapter.description, adapter.vendor, adapter.architecture].flatMap(text);
    const bytes = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
    this.send(
      Command.Attach,
      ...names,
      ...LIMITS.slice(0, 6).map((name) => limits[name]),
      bytes,
      cpuElements,
    );
  }

  take(timed = false): Batch | undefined {
    const reply = this.send(Command.Take);
    const number = reply[0];
    return reply[1] > 0 ? { number, words: this.get(reply[1]), timed } : undefined;
  }

  deliver(ticket: number, words: Uint32Array): void {
    this.put(words.buffer, words.length);
    this.send(Command.Deliver, ticket);
  }

  fail(batch: number, { message, lost }: Failure): void {
    this.send(Command.Fail, batch, Number(lost), ...text(message.slice(0, 2000)));
  }

  stats(): GpuStats {
    const reply = this.send(Command.Stats);
    return Object.fromEntries(COUNTERS.map((name, i) => [name, reply[i]])) as unknown as GpuStats;
  }

  /** Makes these bytes, or none, the file that `use`, `keep` and `save` work on. Throws for a bad one. */
  open(file: Uint8Array | undefined): void {
    this.send(Command.Clear);
    if (!file) return;
    // One byte too many is all that the engine needs to refuse it.
    const length = Math.min(file.length, MAX_FILE_BYTES + 1);
    const padded = new Uint8Array(4 * Math.ceil(length / 4));
    padded.set(file.subarray(0, length));
    this.put(padded.buffer, padded.length / 4);
    this.send(Command.Load, length);
  }

  use(): void {
    this.send(Command.Use);
  }

  keep(shader: number, candidate: number): void {
    this.send(Command.Keep, shader, candidate);
  }

  save(): Uint8Array<ArrayBuffer> {
    const [length] = this.send(Command.Save);
    return new Uint8Array(this.get(Math.ceil(length / 4)).buffer).slice(0, length);
  }

  /** Returns how many shaders have been noted. */
  survey(action: Survey): number {
    return this.send(Command.Survey, action)[0];
  }

  shader(index: number): { key: string; node?: number; candidates: number } {
    const reply = this.send(Command.Shader, index);
    const node = reply[0] === 0xffffffff ? undefined : reply[0];
    return { key: String.fromCharCode(...takeList(reply, 2)), node, candidates: reply[1] };
  }

  /** Describes a candidate, and queues `repeats` dispatches of it. */
  tryOut(shader: number, candidate: number, repeats: number): Workgroup {
    const [x, y, z, rows, vectors, shared, source] = this.send(Command.Try, shader, candidate, repeats);
    return {
      size: [x, y, z],
      ...(rows > 0 && { tile: { rows, vectors, shared: shared > 0 } }),
      source: SOURCES[source],
    };
  }

  private send(...command: number[]): Float64Array {
    return this.engine.send([GPU, ...command]);
  }

  private put(buffer: ArrayBufferLike, words: number): void {
    this.engine.send([GPU, Command.Put, words], new Int32Array(buffer, 0, words));
  }

  private get(words: number): Uint32Array<ArrayBuffer> {
    const { host } = this.engine;
    host.mailbox(2).set([GPU, Command.Get]);
    return new Uint32Array(host.read(Int32Array, words).buffer as ArrayBuffer, 0, words);
  }
}
