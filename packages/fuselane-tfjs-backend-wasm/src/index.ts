/** The API of @tensorflow/tfjs-backend-wasm, on Fuselane. */
import { engine, env, KernelBackend } from '@tensorflow/tfjs-core';
import { info } from 'fuselane';
import { bestBuild } from '../../../js/wasm-module';
import { registerAlias } from '../../common/register-alias';
import { version } from '../package.json';

type Binary = `tfjs-backend-wasm${'' | '-simd' | '-threaded-simd'}.wasm`;

const NAME = 'wasm';
const STOCK_PRIORITY = 2;

let wantedThreads: number | undefined;

env().registerFlag('WASM_HAS_SIMD_SUPPORT', () => {
  try {
    return Boolean(bestBuild());
  } catch {
    return false;
  }
});
env().registerFlag(
  'WASM_HAS_MULTITHREAD_SUPPORT',
  () => env().getBool('IS_NODE') || globalThis.crossOriginIsolated === true,
);

registerAlias(NAME, STOCK_PRIORITY, (start) =>
  start(env().getBool('WASM_HAS_MULTITHREAD_SUPPORT') ? wantedThreads : 1),
);

/** The release of the stock package that this one stands in for. */
export const version_wasm: string = version;

/** For `instanceof` and for types. `tf.setBackend('wasm')` makes the backend. */
export class BackendWasm extends KernelBackend {
  private constructor() {
    super();
    throw new TypeError("BackendWasm cannot be constructed. Call tf.setBackend('wasm').");
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return value !== undefined && value === engine().registry[NAME];
  }
}

/** Does nothing: Fuselane brings its own binaries, and could not run the stock ones. */
export function setWasmPaths(
  _prefixOrFileMap: string | Partial<Record<Binary, string>>,
  _usePlatformFetch?: boolean,
): void {}

/** Does nothing, like `setWasmPaths`. */
export function setWasmPath(_path: string, _usePlatformFetch?: boolean): void {}

/** Sets the threads that the backend will start with. -1 is one for each core. */
export function setThreadsCount(numThreads: number): void {
  wantedThreads = numThreads;
}

/** The threads that the backend has, the caller's included. Throws before it has started. */
export function getThreadsCount(): number {
  if (!engine().registry[NAME]) throw new Error('WASM backend not initialized.');
  return info().threads;
}
