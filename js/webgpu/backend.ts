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

  // The clock starts when the GPU is done with what came before, or at once if it is idle.
  override time(f: () => void): Promise<BackendTimingInfo> {
    const done = () => {
      this.engine.flush();
      return this.engine.idle().then(() => util.now());
    };
    const [start, isBusy] = [done(), this.engine.isBusy()];
    const called = util.now();
    f();
    return Promise.all([start, done()]).then(([from, to]) => ({ kernelMs: to - (isBusy ? from : called) }));
  }
}
