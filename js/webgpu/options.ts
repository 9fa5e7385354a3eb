/** The settings of the WebGPU backend. */
import { isCount, type Rules } from '../options';
import { LIMITS, type Limits } from './device';

export interface GpuOptions {
  /** Which GPU, where there are two. Default: 'high-performance'. */
  powerPreference?: 'low-power' | 'high-performance';
  /** Caps on the device's limits, which are otherwise the adapter's. None goes below WebGPU's default. */
  limits?: Partial<Limits>;
  /** Tensors of up to this many elements may be computed on the CPU, where that saves a transfer. Default: 256. */
  cpuElements?: number;
  /** In browsers: a device of your own, which the backend never destroys. */
  device?: GPUDevice;
  /** In Node: flags for the `webgpu` package's `create`, such as 'adapter=NVIDIA'. */
  dawnFlags?: string[];
}

export const DEFAULT_CPU_ELEMENTS = 256;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

export const GPU_RULES: Rules<GpuOptions> = {
  powerPreference: {
    accepts: (value) => value === 'low-power' || value === 'high-performance',
    wanted: "'low-power' or 'high-performance'",
  },
  limits: {
    accepts: (value) =>
      isObject(value) &&
      Object.entries(value).every(
        ([name, limit]) =>
          (LIMITS as readonly string[]).includes(name) && isCount(limit, Number.MAX_SAFE_INTEGER),
      ),
    wanted: `an object with whole numbers for any of ${LIMITS.join(', ')}`,
  },
  cpuElements: {
    accepts: (value) => value === 0 || isCount(value, 2 ** 31 - 1),
    wanted: 'a whole number, 0 or more',
  },
  device: { accepts: (value) => isObject(value) && 'createComputePipeline' in value, wanted: 'a GPUDevice' },
  dawnFlags: {
    accepts: (value) => Array.isArray(value) && value.every((flag) => typeof flag === 'string'),
    wanted: 'an array of strings',
  },
};
