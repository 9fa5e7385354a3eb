/** Chooses a build of the codecs, and runs commands on it. */
import { setTimeout } from 'node:timers';
import { backend } from '@tensorflow/tfjs';
import { type CodecHost, type Command, SLOTS } from './host';
import { NativeHost } from './native-host';
import { WasmHost } from './wasm-host';

const IDLE_MS = 1000;
const MAX_INPUT_BYTES = 2 ** 31 - 1;

/** Undefined on a backend that is not Fuselane's. */
export function engineKind(): 'native' | 'wasm' | undefined {
  return (backend() as { engine?: { host?: { kind: 'native' | 'wasm' } } }).engine?.host?.kind;
}

const hosts: { native?: CodecHost; wasm?: CodecHost } = {};
let idle: NodeJS.Timeout | undefined;

function wasmHost(): CodecHost {
  hosts.wasm ??= new WasmHost();
  return hosts.wasm;
}

/** A program that keeps the engine to WebAssembly runs no native codec either. */
function chooseHost(): CodecHost {
  if (engineKind() === 'wasm') return wasmHost();
  try {
    hosts.native ??= new NativeHost();
  } catch {
    hosts.native = wasmHost();
  }
  return hosts.native;
}

function releaseMemory(): void {
  idle = undefined;
  for (const host of Object.values(hosts)) host.release();
}

/** The output is valid until the next call. */
export function run(
  command: Command,
  options: readonly (number | boolean)[],
  input: Uint8Array,
): { output: Uint8Array; reply: Float64Array } {
  if (input.length > MAX_INPUT_BYTES) {
    throw new Error(`the file's ${input.length} bytes are past the limit of ${MAX_INPUT_BYTES}`);
  }
  const slots = new Float64Array(SLOTS);
  slots.set([command, ...options.map(Number)]);
  idle = idle?.refresh() ?? setTimeout(releaseMemory, IDLE_MS).unref();
  return { output: chooseHost().run(slots, input), reply: slots };
}
