/** Starts one of the package's WebAssembly modules in Node, synchronously. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WasmHost } from './wasm-host';
import { type Build, createMemory, forThreads, importsFor } from './wasm-module';

export function loadWasm(build: Build | 'webgpu', threads: number): WasmHost {
  const binary = readFileSync(join(__dirname, 'wasm', `fuselane-${build}.wasm`));
  const module = new WebAssembly.Module(forThreads(binary, threads));
  const memory = createMemory(threads);
  return new WasmHost(module, new WebAssembly.Instance(module, importsFor(memory)), memory);
}
