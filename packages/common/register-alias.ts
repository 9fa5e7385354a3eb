/** Registers Fuselane's backend under the name of a stock one. Each alias package bundles this. */
import {
  engine,
  findBackendFactory,
  getKernelsForBackend,
  type KernelBackend,
  registerBackend,
  registerKernel,
} from '@tensorflow/tfjs-core';
import 'fuselane';
import { MAX_THREADS, type Options } from '../../js/options';

/** Returns the one backend that all names share. `threads` counts only if this call starts it. */
type Start = (threads?: number) => KernelBackend | Promise<KernelBackend>;

const OWN_NAME = 'fuselane';

/** The stock packages take any number, and choose for themselves where it is below 1. */
function threadOptions(threads = 0): Options {
  return threads >= 1 ? { threads: Math.min(Math.floor(threads), MAX_THREADS) } : {};
}

export function registerAlias(
  name: string,
  priority: number,
  factory: (start: Start) => ReturnType<Start>,
): void {
  const ownFactory: (defaults: Options) => ReturnType<Start> = findBackendFactory(OWN_NAME);
  const start: Start = (threads) => ownFactory(threadOptions(threads));
  if (!registerBackend(name, () => factory(start), priority)) return;
  for (const kernel of getKernelsForBackend(OWN_NAME)) registerKernel({ ...kernel, backendName: name });

  // A program that names no backend must get the one that it got with the stock package, such as WebGL.
  const own = engine().registryFactory[OWN_NAME];
  own.priority = Math.min(own.priority, priority - 0.5);
}
