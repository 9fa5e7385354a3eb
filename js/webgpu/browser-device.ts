/** A device on the page's own thread. */
import { factsOf, requestDevice } from './adapter';
import { type CanvasReader, openCanvasReader } from './canvas-reader';
import { type Batch, type Device, type Facts, failureOf, isFarAhead, type Reply } from './device';
import type { GpuOptions } from './options';
import { Runner } from './runner';

class BrowserDevice implements Device {
  onReply: (reply: Reply) => void = () => {};
  readonly facts: Facts;
  private readonly runner: Runner;
  private lastSent = 0;
  /** Every batch up to here has run well, or has been reported. */
  private lastKnown = 0;
  private voidUntil = 0;
  /** What has been sent since the GPU was last seen to have caught up. */
  private ahead: { number: number; bytes: number }[] = [];

  constructor(
    private readonly gpu: GPUDevice,
    private readonly reader: CanvasReader | undefined,
    private readonly isOwn: boolean,
  ) {
    this.facts = factsOf(gpu, 'description');
    this.runner = new Runner(gpu, reader);
    this.runner.onReply = (reply) => this.receive(reply);
  }

  send(batch: Batch): void {
    this.lastSent = batch.number;
    this.ahead.push({ number: batch.number, bytes: batch.words.byteLength });
    this.runner.run(batch);
    const bytes = this.ahead.reduce((sum, each) => sum + each.bytes, 0);
    if (isFarAhead(this.ahead.length, bytes)) this.settle();
  }

  sendAndWait(batch: Batch): void {
    const { reader } = this;
    if (!reader) {
      this.send(batch);
      throw new Error(
        "fuselane-webgpu: this browser's canvases do not give data back faithfully, so nothing can be read from the GPU at once. " +
          'Await data() in place of dataSync(), and first of any computed indices, boxes or shapes that an op is given.',
      );
    }
    this.lastSent = batch.number;
    const reads: Reply['reads'] = [];
    this.runner.runAndRead(batch, (ticket, buffer, words) => {
      reads.push({ ticket, words: reader.read(buffer, words) });
    });
    const { number } = batch;
    this.receive(
      reader.fault ? failureOf(number, this.lastKnown + 1, reader.fault.message) : { number, reads },
    );
  }

  settle(): boolean {
    if (this.ahead.length === 0) return true;
    this.ahead = [];
    this.runner.drain(true);
    this.reader?.wait();
    return Boolean(this.reader);
  }

  close(): void {
    this.runner.close();
    this.reader?.close();
    if (this.isOwn) this.gpu.destroy();
  }

  private receive(reply: Reply): void {
    // The engine voids all that it has sent, and ignores any further failure of it.
    if (reply.failure && reply.number > this.voidUntil) {
      this.lastKnown = this.voidUntil = this.lastSent;
      this.reader?.forgive(this.lastSent);
    }
    this.lastKnown = Math.max(this.lastKnown, reply.number);
    this.ahead = this.ahead.filter(({ number }) => number > reply.number);
    this.onReply(reply);
  }
}

export async function openDevice(options: GpuOptions): Promise<Device> {
  if (!options.device && !navigator.gpu) {
    throw new Error(
      globalThis.isSecureContext
        ? 'this browser has no WebGPU'
        : 'WebGPU needs a page that is served over HTTPS, or from localhost',
    );
  }
  const gpu = options.device ?? (await requestDevice(navigator.gpu, options));
  return new BrowserDevice(gpu, await openCanvasReader(gpu), !options.device);
}
