/** The entry 'fuselane/webgpu' in browsers. */
import loadBinary from '../../build/wasm/fuselane-webgpu.wasm';
import { WasmHost } from '../wasm-host';
import { createMemory, forThreads, importsFor } from '../wasm-module';
import { openDevice } from './browser-device';
import { install, type Parts } from './install';
import type { GpuOptions } from './options';

export type { Adapter, Limits } from './device';
export type { GpuInfo as Info } from './install';
export type { GpuOptions as Options } from './options';
export type { Progress, ShaderInfo, TuneOptions } from './workgroups';

async function open(options: GpuOptions): Promise<Parts> {
  const device = await openDevice(options);
  try {
    const memory = createMemory(1);
    const { module, instance } = await WebAssembly.instantiate(
      forThreads(await loadBinary(), 1),
      importsFor(memory),
    );
    return { host: new WasmHost(module, instance, memory), threads: 1, device };
  } catch (error) {
    device.close();
    throw error;
  }
}

export const { configure, info, listShaders, loadWorkgroups, tuneWorkgroups } = install(open);
