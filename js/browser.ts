/** The package's entry in browsers. */
import relaxed from '../build/wasm/fuselane-relaxed.wasm';
import simd from '../build/wasm/fuselane-simd.wasm' with { base: './fuselane-relaxed.wasm' };
import { startWasm } from './browser-wasm';
import { Engine } from './engine';
import type { EngineKind } from './host';
import { type Api, type Info, install } from './install';
import { MAX_THREADS, type Options } from './options';
import { bestBuild } from './wasm-module';
import { joinPool, openWorkers } from './wasm-workers';

export type { MachineLimits, Profile, ProfiledStep, ProfileOptions } from './profile';
export { foPool, type QRNN, type QRNNArgs, qrnn } from './qrnn';
export type { Info, Options };

// The builds differ only in their kernels, so a page downloads one, and a patch that makes the other of it.
// Neither is imported lazily: not every bundler can split code, least of all a worker's.
const BINARIES = { relaxed, simd };

async function start(options: Options): Promise<Engine> {
  const cores = Math.min(navigator.hardwareConcurrency || 1, MAX_THREADS);
  const wanted = globalThis.crossOriginIsolated ? (options.threads ?? cores) : 1;
  const [binary, workers] = await Promise.all([BINARIES[bestBuild()](), openWorkers(wanted - 1)]);
  const threads = workers.length + 1;
  try {
    const host = await startWasm(binary, threads);
    const engine = new Engine(host, threads, options.packedWeightLimit ?? 0);
    await joinPool(host, workers);
    return engine;
  } catch (error) {
    if (threads === 1) throw error;
    // A worker's script can have a stricter policy than its page.
    for (const worker of workers) worker.terminate();
    return start({ ...options, threads: 1 });
  }
}

function check(engine: EngineKind): void {
  if (engine === 'native') throw new Error('fuselane: the native engine runs only in Node');
  bestBuild();
}

const api = install({ check, start });

/** Chooses the threads, before the backend starts. A page that is not cross-origin isolated gets one. */
export const configure: (options: Options) => void = api.configure;
/** Runs `fn` and the work that it leaves pending, and gives each fused step's time beside the machine's limits. */
export const profile: Api['profile'] = api.profile;
/** What is running, and what it holds. */
export const info: () => Info = api.info;
