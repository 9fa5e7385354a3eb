/** What it takes to instantiate the WebAssembly engine, on the main thread and on a worker. */

export type Build = 'simd' | 'relaxed';

export interface Exports {
  __wasm_call_ctors(): void;
  malloc(bytes: number): number;
  free(pointer: number): void;
  open(): number;
  execute(session: number, mailbox: number, size: number): number;
  data(session: number): number;
}

/** All that a worker needs to join the thread pool. */
export interface WorkerJob {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  session: number;
  thread: number;
  stackTop: number;
}

/** Whether the host accepts a function that holds nothing but these SIMD instructions on two zeros. */
function accepts(instruction: number[]): boolean {
  const zero = [0xfd, 0x0c, ...new Array<number>(16).fill(0)];
  const body = [0, ...zero, ...zero, ...instruction, 0x1a, 0x0b];
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const oneFunction = [1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];
  return WebAssembly.validate(
    new Uint8Array([...header, ...oneFunction, 10, body.length + 2, 1, body.length, ...body]),
  );
}

export function bestBuild(): Build {
  const relaxedSwizzle = [0xfd, 0x80, 0x02];
  const swizzle = [0xfd, 0x0e];
  if (accepts(relaxedSwizzle)) return 'relaxed';
  if (accepts(swizzle)) return 'simd';
  throw new Error('fuselane: the wasm engine needs WebAssembly SIMD, which this host lacks');
}

/**
 * The engine is linked for shared memory. For one thread, this clears that flag of its memory import, so
 * that the same file runs on a page where nothing may be shared.
 */
export function forThreads(binary: Uint8Array<ArrayBuffer>, threads: number): Uint8Array<ArrayBuffer> {
  if (threads > 1) return binary;
  const sharedImport = new TextEncoder().encode('\x03env\x06memory\x02\x03');
  const at = binary.findIndex((_, start) => sharedImport.every((byte, i) => binary[start + i] === byte));
  const copy = new Uint8Array(binary);
  copy[at + sharedImport.length - 1] = 0x01;
  return copy;
}

export function createMemory(threads: number): WebAssembly.Memory {
  // In 64 KiB pages, as in cmake/wasm.cmake.
  return new WebAssembly.Memory({ initial: 64, maximum: 65536, shared: threads > 1 });
}

export function importsFor(memory: WebAssembly.Memory): WebAssembly.Imports {
  const abort = (): never => {
    throw new Error('fuselane: the wasm engine aborted');
  };
  return { env: { memory, _abort_js: abort, emscripten_get_now: () => performance.now() } };
}

/**
 * A worker's whole program, `(job, ready) => void`. It is text so that no bundler has to find a worker file.
 * Workers only run kernels, so they call no import.
 */
export const SERVE = `({ module, memory, session, thread, stackTop }, ready) => {
  const { exports } = new WebAssembly.Instance(module, { env: { memory, _abort_js() {}, emscripten_get_now() {} } });
  exports._emscripten_stack_restore(stackTop);
  ready();
  exports.serve(session, thread);
}`;

/**
 * The script of a worker in a browser. It answers once when it runs, and again when it has joined the pool.
 * Where its own policy forbids WebAssembly, Firefox cannot deliver the job, and tells only the worker.
 */
export const WEB_WORKER = `onmessage = ({ data }) => (${SERVE})(data, () => postMessage(0));
onmessageerror = () => {
  throw new Error('fuselane: a worker could not receive the engine');
};
postMessage(0);
`;
