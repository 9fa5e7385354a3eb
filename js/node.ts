/** The package's entry in Node. Both engines start synchronously here. */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { Engine } from './engine';
import { type Api, type Info as EngineInfo, install } from './install';
import { loadAddon, NativeHost } from './native-host';
import { loadWasm } from './node-wasm';
import { MAX_THREADS, type Options, optionsFromEnvironment } from './options';
import { bestBuild, SERVE, type WorkerJob } from './wasm-module';

export type { MachineLimits, Profile, ProfiledStep, ProfileOptions } from './profile';
export { foPool, type QRNN, type QRNNArgs, qrnn } from './qrnn';
export type { Options };

export interface Info extends EngineInfo {
  /** Why the addon does not run, where WebAssembly stands in for it unasked. */
  fallback?: string;
}

let fallback: string | undefined;

function spawn(job: WorkerJob): Worker {
  // The program's own flags and preloads are no business of a worker that only runs kernels.
  const worker = new Worker(`(${SERVE})(require('node:worker_threads').workerData, () => {})`, {
    eval: true,
    workerData: job,
    execArgv: [],
    env: {},
  });
  worker.on('error', (error) => process.emitWarning(`fuselane: a worker thread failed: ${error.message}`));
  worker.unref();
  return worker;
}

function startWasm({
  threads = Math.min(availableParallelism(), MAX_THREADS),
  packedWeightLimit,
}: Options): Engine {
  // Node 22 accepts relaxed SIMD, but its compiler spills that build's larger tiles and halves its speed.
  const build = Number.parseInt(process.versions.v8, 10) < 13 ? 'simd' : bestBuild();
  const host = loadWasm(build, threads);
  const engine = new Engine(host, threads, packedWeightLimit ?? 0);
  host.startThreads(threads, spawn);
  return engine;
}

function start(options: Options): Engine {
  fallback = undefined;
  if (options.engine === 'wasm') return startWasm(options);
  try {
    loadAddon();
  } catch (error) {
    if (options.engine === 'native') throw error;
    fallback = (error as Error).message;
    return startWasm(options);
  }
  return new Engine(new NativeHost(), options.threads ?? 0, options.packedWeightLimit ?? 0);
}

const api = install(
  { check: (engine) => (engine === 'native' ? loadAddon() : bestBuild()), start },
  optionsFromEnvironment(process.env),
);

/** Chooses the engine and its threads, before the backend starts. Throws for an engine that cannot run here. */
export const configure: (options: Options) => void = api.configure;
/** Runs `fn` and the work that it leaves pending, and gives each fused step's time beside the machine's limits. */
export const profile: Api['profile'] = api.profile;
/** What is running, and what it holds. */
export function info(): Info {
  // The first call may start the backend, so it comes before `fallback` is read.
  const running = api.info();
  return fallback ? { ...running, fallback } : running;
}
