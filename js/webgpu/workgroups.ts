/** The workgroups file in use, and the tuner that makes one. */
import type { GpuEngine } from './engine';
import { Survey, type Workgroup } from './protocol';
import { race } from './race';
import { findChange, type Results, resultsOf, type Subject } from './subject';

export type { Subject };

export interface ShaderInfo extends Workgroup {
  /** Its kernel and shapes. */
  key: string;
  /** The index of its first node in its flush. A shader that only the planner added has none. */
  node?: number;
}

export interface Progress {
  /** Shaders, this one included. */
  done: number;
  total: number;
  /** With the size that it is to have. */
  shader: ShaderInfo;
  /** For one dispatch. */
  defaultMs: number;
  tunedMs: number;
}

export interface TuneOptions {
  /** Called after each shader. */
  onProgress?(progress: Progress): void;
  /** A file whose other devices and shaders are kept. */
  merge?: ArrayBuffer | ArrayBufferView;
  signal?: AbortSignal;
}

function bytesOf(file: unknown): Uint8Array {
  if (ArrayBuffer.isView(file)) return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  if (file instanceof ArrayBuffer) return new Uint8Array(file);
  throw new TypeError(`the file must be a Uint8Array or an ArrayBuffer, not ${typeof file}`);
}

export class Workgroups {
  private inUse?: Uint8Array;
  private busy = false;

  constructor(private readonly engine: GpuEngine) {}

  load(file: ArrayBuffer | ArrayBufferView | null): void {
    this.checkIdle();
    const bytes = file === null ? undefined : this.open(file, 'loadWorkgroups');
    this.apply(bytes);
    this.inUse = bytes;
  }

  list(fn: Subject): Promise<ShaderInfo[]> {
    return this.alone(async () => {
      const { shaders } = await this.survey(fn);
      return Array.from({ length: shaders }, (_, shader) => this.describe(shader, 0));
    });
  }

  tune(fn: Subject, { onProgress, merge, signal }: TuneOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    return this.alone(async () => {
      signal?.throwIfAborted();
      const { gpu } = this.engine;
      const base = merge === undefined ? undefined : this.open(merge, 'tuneWorkgroups: merge');
      try {
        this.apply(undefined);
        const { shaders: total, results } = await this.survey(fn);
        if (findChange(results, await resultsOf(fn))) {
          throw new Error(
            'tuneWorkgroups: the function gives other results each time, so no size can be checked. Make its inputs outside it.',
          );
        }
        gpu.open(base);
        for (let shader = 0; shader < total; shader++) {
          const time = (candidate: number, repeats: number) => this.time(shader, candidate, repeats, signal);
          const { candidates } = gpu.shader(shader);
          await this.warmUp(shader, candidates, signal);
          const { winner, defaultMs, tunedMs } = await race(candidates, time);
          gpu.keep(shader, winner);
          onProgress?.({
            done: shader + 1,
            total,
            shader: this.describe(shader, winner),
            defaultMs,
            tunedMs,
          });
        }
        const file = gpu.save();
        gpu.use();
        const change = findChange(results, await resultsOf(fn));
        if (change)
          throw new Error(`tuneWorkgroups: the tuned sizes were dropped, because with them ${change}.`);
        return file;
      } finally {
        this.apply(this.inUse);
      }
    });
  }

  /** Verifies the file, and returns a copy. */
  private open(file: unknown, caller: string): Uint8Array {
    try {
      const bytes = bytesOf(file);
      this.engine.gpu.open(bytes);
      return bytes.slice();
    } catch (cause) {
      throw new Error(`${caller}: ${(cause as Error).message}`, { cause });
    }
  }

  private apply(file: Uint8Array | undefined): void {
    this.engine.gpu.open(file);
    this.engine.gpu.use();
  }

  private checkIdle(): void {
    if (this.busy)
      throw new Error('fuselane-webgpu: wait for tuneWorkgroups() or listShaders() to finish first');
  }

  private async alone<T>(body: () => Promise<T>): Promise<T> {
    this.checkIdle();
    this.busy = true;
    try {
      return await body();
    } finally {
      this.busy = false;
      this.engine.gpu.survey(Survey.Forget);
    }
  }

  private async survey(fn: Subject): Promise<{ shaders: number; results: Results }> {
    // Earlier work that is still pending is not the function's.
    this.engine.flush();
    this.engine.gpu.survey(Survey.Start);
    const results = await resultsOf(fn);
    return { shaders: this.engine.gpu.survey(Survey.Stop), results };
  }

  private describe(shader: number, candidate: number): ShaderInfo {
    const { key, node } = this.engine.gpu.shader(shader);
    return { key, node, ...this.engine.gpu.tryOut(shader, candidate, 0) };
  }

  /** In one batch, so that the candidates compile side by side. */
  private async warmUp(shader: number, candidates: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    for (let candidate = 0; candidate < candidates; candidate++) this.engine.gpu.tryOut(shader, candidate, 1);
    await this.engine.timeQueued();
  }

  private async time(
    shader: number,
    candidate: number,
    repeats: number,
    signal?: AbortSignal,
  ): Promise<number> {
    signal?.throwIfAborted();
    await this.engine.idle();
    this.engine.gpu.tryOut(shader, candidate, repeats);
    return (await this.engine.timeQueued()) / repeats;
  }
}
