/** The entry 'fuselane/webgpu' in Node, where the backend starts synchronously. */
import { NativeHost } from '../native-host';
import { loadWasm } from '../node-wasm';
import { optionsFromEnvironment } from '../options';
import { install, type Parts } from './install';
import { NodeDevice } from './node-device';
import type { GpuOptions } from './options';

export type { Adapter, Limits } from './device';
export type { GpuInfo as Info } from './install';
export type { GpuOptions as Options } from './options';
export type { Progress, ShaderInfo, TuneOptions } from './workgroups';

const { engine, threads = 0 } = optionsFromEnvironment(process.env);

function openEngine(): Omit<Parts, 'device'> {
  try {
    if (engine !== 'wasm') return { host: new NativeHost(), threads };
  } catch (error) {
    if (engine === 'native') throw error;
  }
  return { host: loadWasm('webgpu', 1), threads: 1 };
}

const open = (options: GpuOptions): Parts => ({ ...openEngine(), device: new NodeDevice(options) });

export const { configure, info, listShaders, loadWorkgroups, tuneWorkgroups } = install(open);
