/** Registers the WebGPU backend, and makes the entry's functions. */
import { findBackend, getBackend } from '@tensorflow/tfjs-core';
import type { Stats } from '../engine';
import type { EngineKind, Host } from '../host';
import { checkBy } from '../options';
import { register } from '../register';
import { GpuBackend } from './backend';
import type { Adapter, Device, Limits } from './device';
import { GpuEngine } from './engine';
import { DEFAULT_CPU_ELEMENTS, GPU_RULES, type GpuOptions } from './options';
import type { GpuStats } from './protocol';
import { type ShaderInfo, type Subject, type TuneOptions, Workgroups } from './workgroups';

const NAME = 'fuselane-webgpu';
// Above the CPU engine's, and the stock webgpu backend's.
const PRIORITY = 4;

export interface GpuInfo extends GpuStats {
  adapter: Adapter;
  limits: Limits;
  /** Tensor buffers that the program holds. */
  tensors: number;
  /** The engine that records the ops, and runs those that have no shader. */
  cpu: Stats & { engine: EngineKind };
}

export interface Parts {
  host: Host;
  /** Of the CPU engine. 0 is its default. */
  threads: number;
  device: Device;
}

export interface GpuApi {
  /** Sets options, before the backend starts. */
  configure(options: GpuOptions): void;
  /** The adapter, what is held, and counts of the dispatches and transfers so far. */
  info(): GpuInfo;
  /** Applies a workgroups file, or the default sizes for `null`. A bad file throws, and changes nothing. */
  loadWorkgroups(file: ArrayBuffer | ArrayBufferView | null): void;
  /** Times the candidates for each shader that `fn` runs, and gives the file. It does not apply it. */
  tuneWorkgroups(fn: Subject, options?: TuneOptions): Promise<Uint8Array<ArrayBuffer>>;
  /** The distinct shaders that `fn` runs, with the sizes that they are dispatched with. */
  listShaders(fn: Subject): Promise<ShaderInfo[]>;
}

export function install(open: (options: GpuOptions) => Parts | Promise<Parts>): GpuApi {
  let options: GpuOptions = {};
  let running: { engine: GpuEngine; workgroups: Workgroups } | undefined;
  let starting = false;
  let refusal: Error | undefined;

  function adopt({ host, threads, device }: Parts): GpuBackend {
    try {
      const engine = new GpuEngine(host, threads, device, options.cpuElements ?? DEFAULT_CPU_ELEMENTS);
      running = { engine, workgroups: new Workgroups(engine) };
      return new GpuBackend(engine, () => {
        if (running?.engine === engine) running = undefined;
      });
    } catch (error) {
      device.close();
      throw error;
    }
  }

  // TensorFlow.js logs this, and resolves setBackend() with false.
  function refuse(cause: unknown): never {
    refusal = new Error(`${NAME} cannot start: ${(cause as Error).message}.`, { cause });
    throw refusal;
  }

  function start(): GpuBackend | Promise<GpuBackend> {
    refusal = undefined;
    try {
      const parts = open(options);
      if (!(parts instanceof Promise)) return adopt(parts);
      starting = true;
      return parts
        .then(adopt)
        .catch(refuse)
        .finally(() => {
          starting = false;
        });
    } catch (error) {
      return refuse(error);
    }
  }

  function started(): NonNullable<typeof running> {
    if (!running && !starting && !refusal) findBackend(NAME);
    if (running) return running;
    throw refusal ?? new Error(`${NAME}: the backend has not started. Await tf.setBackend('${NAME}') first.`);
  }

  function current(): Workgroups {
    const { workgroups } = started();
    if (getBackend() !== NAME)
      throw new Error(
        `${NAME}: the backend in use is '${getBackend()}'. Await tf.setBackend('${NAME}') first.`,
      );
    return workgroups;
  }

  register(NAME, start, PRIORITY);
  return {
    configure(given) {
      const changes = checkBy(GPU_RULES, given);
      if (running || starting) {
        throw new Error(
          `${NAME}: the backend has started. Call configure() before tf.setBackend() and the first tensor.`,
        );
      }
      options = { ...options, ...changes };
      refusal = undefined;
    },
    info() {
      const { engine } = started();
      const cpu = { engine: engine.host.kind, ...engine.stats() };
      return { ...structuredClone(engine.device.facts), tensors: cpu.tensors, ...engine.gpu.stats(), cpu };
    },
    loadWorkgroups: (file) => started().workgroups.load(file),
    tuneWorkgroups: async (fn, tuning) => current().tune(fn, tuning),
    listShaders: async (fn) => current().list(fn),
  };
}
