/** The one host of the engine's commands: it runs batches on a WebGPU device, in order. */
import { Code, forEachCommand } from './commands';
import { type Batch, failureOf, lossOf, type Reply } from './device';
import { type Download, Staging } from './staging';

const JOB_BYTES = 256;
const SCOPES = ['validation', 'out-of-memory', 'internal'] as const;

/** Follows the work, for a host that reads without yielding and so cannot wait to be told of errors. */
export interface Witness {
  /** Before a batch's commands. */
  begin(batch: number): void;
  /** At the start of every pass. */
  count(pass: GPUComputePassEncoder): void;
  /** A command threw. */
  spoil(error: Error): void;
}

export type ReadNow = (ticket: number, buffer: GPUBuffer, words: number) => void;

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
  /** And this when every batch has run. */
  private compiled = Promise.resolve();

  constructor(
    private readonly device: GPUDevice,
    private readonly witness?: Witness,
  ) {
    this.staging = new Staging(device);
    device.lost.then(({ message, reason }) => this.onReply(lossOf(message || reason)));
  }

  /** The batch's new shaders compile side by side, off this thread, before it runs. */
  run(batch: Batch): void {
    const fresh = this.notePipelines(batch);
    const queued = { batch, ready: fresh.length === 0 };
    this.queue.push(queued);
    this.drain(false);
    if (queued.ready) return;
    // One that fails is compiled again when it is needed, where an error scope gets the reason.
    const compile = async (pipeline: Pipeline) => {
      if (pipeline.compiled) return;
      this.device.pushErrorScope('validation');
      const compiled = this.device.createComputePipelineAsync(this.describe(pipeline));
      const [result] = await Promise.all([compiled, this.device.popErrorScope()]);
      pipeline.compiled ??= result;
    };
    this.compiled = Promise.allSettled([this.compiled, ...fresh.map(compile)]).then(() => {
      queued.ready = true;
      this.drain(false);
    });
  }

  /** Runs the batch and all before it, and leaves its reads to `readNow`. */
  runAndRead(batch: Batch, readNow: ReadNow): void {
    this.notePipelines(batch);
    this.drain(true);
    this.execute(batch, readNow);
  }

  /** Runs the batches whose shaders are compiled, or all of them. */
  drain(all: boolean): void {
    while (this.queue.length > 0 && (all || this.queue[0].ready))
      this.execute((this.queue.shift() as Queued).batch);
  }

  /** Resolves once every batch so far has had its reply. */
  async idle(): Promise<void> {
    await this.compiled;
    await this.replied;
  }

  close(): void {
    this.onReply = () => {};
    this.queue.length = 0;
    for (const buffer of this.buffers.values()) buffer.destroy();
    this.timer?.querySet.destroy();
    this.timer?.times.destroy();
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

  private execute(batch: Batch, readNow?: ReadNow): void {
    const { device } = this;
    const pending: Pending[] = [];
    let thrown: Error | undefined;
    let stamps: Download | undefined;
    // The commands after one that throws still run, or the buffers that they free would stay.
    const attempt = (step: () => void) => {
      try {
        step();
      } catch (error) {
        thrown ??= error as Error;
        this.witness?.spoil(thrown);
        this.pass = this.encoder = undefined;
      }
    };
    const read: ReadNow = (ticket, buffer, words) => {
      if (!readNow) {
        pending.push({ ticket, download: this.staging.download(this.betweenPasses(), buffer, 4 * words) });
        return;
      }
      this.submit();
      readNow(ticket, buffer, words);
    };
    this.witness?.begin(batch.number);
    for (const scope of SCOPES) device.pushErrorScope(scope);
    forEachCommand(batch.words, (code, at, end) =>
      attempt(() => {
        const words = batch.words.subarray(at, end);
        if (code === Code.Dispatch) this.dispatch(words, batch.timed);
        else if (code === Code.Read) read(words[2], this.buffer(words[0]), words[1]);
        else this.manage(code, words);
      }),
    );
    const start = performance.now();
    attempt(() => {
      if (batch.timed) stamps = this.resolveTimer();
      this.submit();
    });
    const finished = this.finish(batch.number, pending, stamps, start);
    const errors = Promise.all(SCOPES.map(() => device.popErrorScope().catch(() => null)));
    this.replyInTurn(batch.number, finished, errors, thrown);
  }

  // Apart from `execute`, so that a batch's words are not held until its reply.
  private replyInTurn(
    number: number,
    finished: Promise<Reply>,
    errors: Promise<(GPUError | null)[]>,
    thrown?: Error,
  ): void {
    const outcome = Promise.allSettled([finished]);
    this.replied = this.replied.then(async () => {
      const [result] = await outcome;
      // Running out of memory makes invalid objects, whose use is then a validation error too.
      const error = (await errors).find((found) => found) ?? thrown;
      if (result.status === 'fulfilled' && !error) return this.onReply(result.value);
      const reason = error?.message ?? (await this.explain((result as PromiseRejectedResult).reason));
      this.onReply(failureOf(number, number, reason));
    });
  }

  private async finish(
    number: number,
    pending: Pending[],
    stamps: Download | undefined,
    start: number,
  ): Promise<Reply> {
    const [reads, times] = await Promise.all([
      Promise.all(pending.map(async ({ ticket, download }) => ({ ticket, words: await download() }))),
      stamps?.(),
      pending.length === 0 && this.device.queue.onSubmittedWorkDone(),
    ]);
    const [first, last] = times ? new BigUint64Array(times.buffer) : [];
    // WebGPU lets the GPU's clock be reset between two timestamps.
    return {
      number,
      reads,
      ms: times && last >= first ? Number(last - first) / 1e6 : performance.now() - start,
    };
  }

  /** A read fails a moment before the device says that it is lost, which is the better thing to report. */
  private async explain(error: Error | undefined): Promise<string> {
    await Promise.race([this.device.lost, new Promise((resolve) => setTimeout(resolve, 100))]);
    return error?.message || 'a buffer could not be read';
  }

  private dispatch(words: Uint32Array, timed: boolean): void {
    const pass = this.openPass(timed);
    pass.setPipeline(this.pipeline(words[0]));
    pass.setBindGroup(0, this.bindings.get(words[1]) as GPUBindGroup);
    pass.dispatchWorkgroups(words[2], words[3]);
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
    this.witness?.count(this.pass);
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
