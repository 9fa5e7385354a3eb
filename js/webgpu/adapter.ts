/** Gets a device, and reads off what the engine needs to know of it. */
import { type Facts, LIMITS, type Limits } from './device';
import type { GpuOptions } from './options';

export async function requestDevice(gpu: GPU, { powerPreference, limits }: GpuOptions): Promise<GPUDevice> {
  const adapter = await gpu.requestAdapter({ powerPreference: powerPreference ?? 'high-performance' });
  if (!adapter) {
    throw new Error('WebGPU found no adapter. This machine has no GPU that it can use, or lacks its driver');
  }
  // A device gets only the least limits unless it asks for more.
  const most = (name: keyof Limits) =>
    Math.min(adapter.limits[name], limits?.[name] ?? Number.POSITIVE_INFINITY);
  return adapter.requestDevice({
    requiredFeatures: adapter.features.has('timestamp-query') ? ['timestamp-query'] : [],
    requiredLimits: Object.fromEntries(LIMITS.map((name) => [name, most(name)])),
  });
}

/** Dawn's Node binding has the card's name in `device`, and its driver's in `description`. Browsers differ. */
export function factsOf(device: GPUDevice, nameField: 'device' | 'description'): Facts {
  // Chromium before 132 has none on a device.
  const info: Partial<GPUAdapterInfo> = device.adapterInfo ?? {};
  const { vendor = '', architecture = '', description = '' } = info;
  return {
    adapter: {
      name: info[nameField] || description,
      description,
      vendor,
      architecture,
      software: Boolean(info.isFallbackAdapter) || /software|swiftshader|warp/.test(architecture),
      timestamps: device.features.has('timestamp-query'),
    },
    limits: Object.fromEntries(LIMITS.map((name) => [name, device.limits[name]])) as Limits,
  };
}
