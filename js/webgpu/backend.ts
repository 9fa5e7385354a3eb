/** The TensorFlow.js backend on a GPU. Only waiting differs from the CPU's. */
import { type BackendTimingInfo, type backend_util, util } from '@tensorflow/tfjs-core';
import { FuselaneBackend } from '../backend';
import type { GpuEngine } from './engine';

export class GpuBackend extends FuselaneBackend<GpuEngine> {
  override async read(dataId: object): Promise<backend_util.BackendValues> {
    return this.readWith(
      dataId,
      (...part) => this.engine.readLater(...part),
      async (parts, join) => join(await Promise.all(parts)),
    );
  }

  // Blocks, since replies that are taken in later would not say when the GPU finished.
  override time(f: () => void): Promise<BackendTimingInfo> {
    const { engine } = this;
    engine.flush();
    engine.device.settle();
    const start = util.now();
    f();
    engine.flush();
    const elapsed = () => ({ kernelMs: util.now() - start });
    return engine.device.settle() ? Promise.resolve(elapsed()) : engine.idle().then(elapsed);
  }
}
