/** The codecs as WebAssembly, without Emscripten's JavaScript. */
import { Buffer } from 'node:buffer';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { type CodecHost, SLOTS } from './host';

const PAGE_BYTES = 1 << 16;
/** The size of fail()'s buffer in codecs/shared.cc. */
const MESSAGE_BYTES = 400;

/** See codecs/wasm.cc. Addresses past 2 GiB arrive negative, hence each `>>> 0`. */
interface Exports {
  memory: WebAssembly.Memory;
  __wasm_call_ctors(): void;
  slots(): number;
  input(bytes: number): number;
  run(): number;
  output_size(): number;
}

function instantiate(module: WebAssembly.Module): Exports {
  // The libraries' own handlers, which print and exit, are linked in though ours replace them.
  const abort = () => {
    throw new Error('the codec aborted');
  };
  const env = {
    exit: abort,
    _abort_js: abort,
    fail(address: number) {
      const bytes = Buffer.from(exports.memory.buffer, address >>> 0, MESSAGE_BYTES);
      throw new Error(bytes.toString('utf8', 0, bytes.indexOf(0)));
    },
    emscripten_resize_heap(bytes: number): boolean {
      const { memory } = exports;
      try {
        memory.grow(Math.ceil(((bytes >>> 0) - memory.buffer.byteLength) / PAGE_BYTES));
        return true;
      } catch {
        return false;
      }
    },
  };
  const imports = { env, wasi_snapshot_preview1: { fd_close: abort, fd_seek: abort, fd_write: abort } };
  const exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
  exports.__wasm_call_ctors();
  return exports;
}

export class WasmHost implements CodecHost {
  private readonly module = new WebAssembly.Module(readFileSync(path.join(__dirname, 'codecs/codecs.wasm')));
  private kept?: Exports;

  run(slots: Float64Array, input: Uint8Array): Uint8Array {
    const exports = this.kept ?? instantiate(this.module);
    // A failure leaves the module at once, with nothing freed, so only an instance that returns is used again.
    this.kept = undefined;
    const { memory } = exports;
    const ownSlots = () => new Float64Array(memory.buffer, exports.slots(), SLOTS);
    const inputAddress = exports.input(input.length) >>> 0;
    new Uint8Array(memory.buffer, inputAddress, input.length).set(input);
    ownSlots().set(slots);
    const outputAddress = exports.run() >>> 0;
    slots.set(ownSlots());
    this.kept = exports;
    return new Uint8Array(memory.buffer, outputAddress, exports.output_size() >>> 0);
  }

  release(): void {
    this.kept = undefined;
  }
}
