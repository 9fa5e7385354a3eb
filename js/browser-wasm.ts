/** Starts one of the package's WebAssembly modules in a browser, whose main thread must not wait for it. */
import { WasmHost } from './wasm-host';
import { createMemory, forThreads, importsFor } from './wasm-module';

export async function startWasm(binary: Uint8Array<ArrayBuffer>, threads: number): Promise<WasmHost> {
  const memory = createMemory(threads);
  const { module, instance } = await WebAssembly.instantiate(forThreads(binary, threads), importsFor(memory));
  return new WasmHost(module, instance, memory);
}
