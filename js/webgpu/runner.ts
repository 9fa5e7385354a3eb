/** The one host of the engine's commands: it runs batches on a WebGPU device, in order. */
import { Code, forEachCommand } from './commands';
import { type Batch, lossOf, type Reply } from './device';
import { type Download, Staging } from './staging';

const JOB_BYTES = 256;
const SCOPES = ['validation', 'out-of-memory', 'internal'] as const;
// A program that never yields would otherwise queue without end behind one compilation.
const MAX_QUEUED = 16;

/** Reads a buffer without yielding. */
export interface BlockingReader {
  /** Called in every pass, so that `read` can tell if the device has dropped one. */
  count(pass: GPUComputePassEncoder): void;
  /** Throws if it has, or is lost. */
  read(buffer: GPUBuffer, words: number): Uint32Array<ArrayBuffer>;
  /** After a failure has been reported. */
  reset(): void;
}

interface Pipeline {
  code: string;
  compiled?: GPUComputePipeline;
}

interface Queued {
  batch: Batch;
  ready: boolean;
}

interface Pending {
  ticket: number;
  download: Download;
}

export class Runner {
  onReply: (reply: Reply) => void = () => {};
  private readonly buffers = new Map<number, GPUBuffer>();
  private readonly pipelines = new Map<number, Pipeline>();
  private readonly bindings = new Map<number, GPUBindGroup>();
  private readonly queue: Queued[] = [];
  private readonly staging: Staging;
  private encoder?: GPUCommandEncoder;
  private pass?: GPUComputePassEncoder;
  private timer?: { querySet: GPUQuerySet; times: GPUBuffer };
  /** Settles when every batch that has run has had its reply. */
  private replied = Promise.resolve();
  private lastReplied = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly reader?: BlockingReader,
  ) {
    this.staging = new Staging(device);
    device.lost.then(({ message, reason }) => this.onReply(lossOf(message || reason)));
  }

  /** The batch's new shaders compile side by side, off this thread, before it runs. */
  run(batch: Batch): void {
    const fresh = this.notePipelines(batch);
    const queued = { batch, ready: fresh.length === 0 };
    this.queue.push(queued);
    this.drain(this.queue.length > MAX_QUEUED);
    if (queued.ready) return;
    // One that fails is compiled again when it is needed, where an error scope gets the reason.
    const compile = async (pipeline: Pipeline) => {
      if (pipeline.compiled) return;
      this.device.pushErrorScope('validation');
      const compiled = this.device.createComputePipelineAsync(this.describe(pipeline));
      const [result] = await Promise.all([compiled, this.device.popErrorScope()]);
      pipeline.compiled ??= result;
    };
    Promise.allSettled(fresh.map(compile)).then(() => {
      queued.ready = true;
      this.drain(false);
    });
  }

  /** Runs the batch and all before it, and gives its reads through the blocking reader. */
  runAndRead(batch: Batch): void {
    this.notePipelines(batch);
    this.drain(true);
    const reply: Reply = { number: batch.number, reads: [] };
    this.execute(batch, (ticket, buffer, words) => {
      try {
        if (this.reader && !reply.failure)
          reply.reads.push({ ticket, words: this.reader.read(buffer, words) });
      } catch (error) {
        reply.failure = { message: (error as Error).message, lost: false, since: this.lastReplied + 1 };
      }
    });
    this.deliver(reply);
  }

  close(): void {
    this.onReply = () => {};
    this.queue.length = 0;
    for (const buffer of this.buffers.values()) buffer.destroy();
    this.timer?.querySet.destroy();
    this.staging.close();
  }

  private notePipelines({ words }: Batch): Pipeline[] {
    const fresh: Pipeline[] = [];
    forEachCommand(words, (code, at, end) => {
      if (code !== Code.CreatePipeline) return;
      const pipeline = { code: new TextDecoder().decode(words.subarray(at + 1, end)) };
      this.pipelines.set(words[at], pipeline);
      fresh.push(pipeline);
    });
    return fresh;
  }

  private describe({ code }: Pipeline): GPUComputePipelineDescriptor {
    return {
      layout: 'auto',
      compute: { module: this.device.createShaderModule({ code }), entryPoint: 'main' },
    };
  }

  private pipeline(id: number): GPUComputePipeline {
    const pipeline = this.pipelines.get(id) as Pipeline;
    pipeline.compiled ??= this.device.createComputePipeline(this.describe(pipeline));
    return pipeline.compiled;
  }

  private buffer(id: number): GPUBuffer {
    return this.buffers.get(id) as GPUBuffer;
  }

  private drain(all: boolean): void {
    while (this.queue.length > 0 && (all || this.queue[0].ready))
      this.execute((this.queue.shift() as Queued).batch);
  }

  private execute(batch: Batch, readNow?: (ticket: number, buffer: GPUBuffer, words: number) => void): void {
    const { device } = this;
    const { words } = batch;
    const pending: Pending[] = [];
    let thrown: Error | undefined;
    let stamps: Download | undefined;
    let start = 0;
    for (const scope of SCOPES) device.pushErrorScope(scope);
    try {
      forEachCommand(words, (code, at, end) => {
        if (code === Code.Dispatch) {
          const pass = this.openPass(batch.timed);
          pass.setPipeline(this.pipeline(words[at]));
          pass.setBindGroup(0, this.bindings.get(words[at + 1]) as GPUBindGroup);
          pass.dispatchWorkgroups(words[at + 2], words[at + 3]);
        } else if (code !== Code.Read) {
          this.manage(code, words.subarray(at, end));
        } else if (readNow) {
          this.submit();
          readNow(words[at + 2], this.buffer(words[at]), words[at + 1]);
        } else {
          const download = this.staging.download(
            this.betweenPasses(),
            this.buffer(words[at]),
            4 * words[at + 1],
          );
          pending.push({ ticket: words[at + 2], download });
        }
      });
      if (batch.timed) stamps = this.resolveTimer();
      start = performance.now();
      this.submit();
    } catch (error) {
      thrown = error as Error;
      this.pass = this.encoder = undefined;
    }
    const errors = Promise.all(SCOPES.map(() => device.popErrorScope().catch(() => null)));
    const finished = thrown ? Promise.reject(thrown) : this.finish(batch, pending, stamps, start);
    const outcome = Promise.allSettled([finished]);
    this.replied = this.replied.then(async () => {
      const [result] = await outcome;
      // Running out of memory makes invalid objects, whose use is then a validation error too.
      const error = (await errors).find((found) => found);
      const reply = result.status === 'fulfilled' ? result.value : { number: batch.number, reads: [] };
      const reason =
        error?.message ?? (result.status === 'rejected' ? await this.explain(result.reason) : undefined);
      this.lastReplied = batch.number;
      if (reason === undefined) return this.deliver(reply);
      const message = `fuselane-webgpu: the GPU could not run the work: ${reason}`;
      this.deliver({
        number: batch.number,
        reads: [],
        failure: { message, lost: false, since: batch.number },
      });
    });
  }

  private async finish(
    batch: Batch,
    pending: Pending[],
    stamps: Download | undefined,
    start: number,
  ): Promise<Reply> {
    const [reads, times] = await Promise.all([
      Promise.all(pending.map(async ({ ticket, download }) => ({ ticket, words: await download() }))),
      stamps?.(),
      pending.length === 0 && this.device.queue.onSubmittedWorkDone(),
    ]);
    if (!times) return { number: batch.number, reads, ms: performance.now() - start };
    const [first, last] = new BigUint64Array(times.buffer);
    return { number: batch.number, reads, ms: Number(last - first) / 1e6 };
  }

  /** A read fails a moment before the device says that it is lost, which is the better thing to report. */
  private async explain(error: Error | undefined): Promise<string> {
    await Promise.race([this.device.lost, new Promise((resolve) => setTimeout(resolve, 100))]);
    return error?.message || 'a buffer could not be read';
  }

  private deliver(reply: Reply): void {
    if (reply.failure) this.reader?.reset();
    this.onReply(reply);
  }

  private manage(code: Code, words: Uint32Array<ArrayBuffer>): void {
    const [id] = words;
    // The queue takes these at once, ahead of what is still being encoded.
    if (code === Code.Write || code === Code.DestroyBuffer) this.submit();
    if (code === Code.CreateBuffer) {
      const { STORAGE, UNIFORM, COPY_SRC, COPY_DST } = GPUBufferUsage;
      this.buffers.set(
        id,
        this.device.createBuffer({ size: 4 * words[1], usage: STORAGE | UNIFORM | COPY_SRC | COPY_DST }),
      );
    } else if (code === Code.DestroyBuffer) {
      this.buffers.get(id)?.destroy();
      this.buffers.delete(id);
    } else if (code === Code.Write) {
      this.device.queue.writeBuffer(
        this.buffer(id),
        0,
        words.buffer,
        words.byteOffset + 4,
        words.byteLength - 4,
      );
    } else if (code === Code.CreateBindings) {
      const entries = Array.from(words.subarray(3), (buffer, binding) => ({
        binding,
        resource: {
          buffer: this.buffer(buffer),
          ...(binding === 0 && { offset: words[2], size: JOB_BYTES }),
        },
      }));
      this.bindings.set(
        id,
        this.device.createBindGroup({ layout: this.pipeline(words[1]).getBindGroupLayout(0), entries }),
      );
    } else if (code === Code.DropBindings) {
      this.bindings.clear();
    } else if (code === Code.DropPipeline) {
      this.pipelines.delete(id);
    }
  }

  private openPass(timed: boolean): GPUComputePassEncoder {
    if (this.pass) return this.pass;
    if (timed && this.device.features.has('timestamp-query')) {
      this.timer ??= {
        querySet: this.device.createQuerySet({ type: 'timestamp', count: 2 }),
        times: this.device.createBuffer({
          size: 16,
          usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
        }),
      };
    }
    const querySet = timed ? this.timer?.querySet : undefined;
    const timestampWrites = querySet && { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
    this.pass = this.betweenPasses().beginComputePass({ timestampWrites });
    this.reader?.count(this.pass);
    return this.pass;
  }

  private resolveTimer(): Download | undefined {
    if (!this.timer) return undefined;
    const encoder = this.betweenPasses();
    encoder.resolveQuerySet(this.timer.querySet, 0, 2, this.timer.times, 0);
    return this.staging.download(encoder, this.timer.times, 16);
  }

  private betweenPasses(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    this.encoder ??= this.device.createCommandEncoder();
    return this.encoder;
  }

  private submit(): void {
    if (this.encoder) this.device.queue.submit([this.betweenPasses().finish()]);
    this.encoder = undefined;
  }
}
