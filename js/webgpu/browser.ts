/** The entry 'fuselane/webgpu' in browsers. */
import loadBinary from '../../build/wasm/fuselane-webgpu.wasm';
import { startWasm } from '../browser-wasm';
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
    return { host: await startWasm(await loadBinary(), 1), threads: 1, device };
  } catch (error) {
    device.close();
    throw error;
  }
}

export const { configure, info, listShaders, loadWorkgroups, tuneWorkgroups } = install(open);
