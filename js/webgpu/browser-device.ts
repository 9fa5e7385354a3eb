/** A device on the page's own thread. */
import { factsOf, requestDevice } from './adapter';
import { openCanvasReader } from './canvas-reader';
import type { Device } from './device';
import type { GpuOptions } from './options';
import { Runner } from './runner';

export async function openDevice(options: GpuOptions): Promise<Device> {
  if (!options.device && !navigator.gpu) {
    throw new Error(
      globalThis.isSecureContext
        ? 'this browser has no WebGPU'
        : 'WebGPU needs a page that is served over HTTPS, or from localhost',
    );
  }
  const gpu = options.device ?? (await requestDevice(navigator.gpu, options));
  const reader = await openCanvasReader(gpu);
  const runner = new Runner(gpu, reader);
  const device: Device = {
    facts: factsOf(gpu, 'description'),
    onReply() {},
    send: (batch) => runner.run(batch),
    sendAndWait(batch) {
      if (reader) return runner.runAndRead(batch);
      runner.run(batch);
      throw new Error(
        "fuselane-webgpu: this browser's canvases do not give data back faithfully, so nothing can be read from the GPU at once. " +
          'Await data() in place of dataSync(), and first of any computed indices, boxes or shapes that an op is given.',
      );
    },
    close() {
      runner.close();
      if (!options.device) gpu.destroy();
    },
  };
  runner.onReply = (reply) => device.onReply(reply);
  return device;
}
