/** The engine with a GPU attached. It carries commands to the device, and makes a call again that had to wait. */
import { type Attributes, Engine, type EngineDType, type Operand, type Recorded } from '../engine';
import type { Host, Words } from '../host';
import type { Batch, Device, Failure, Reply } from './device';
import { Protocol } from './protocol';

/** The message of FL_WAITING, which an op puts its name before. */
const isWaiting = (error: unknown): boolean =>
  error instanceof Error && error.message.endsWith('waiting for the GPU');

/**
 * A failed read leaves its tensor whole, so the call is made again, and the memory that was freed may be enough.
 * This ends what would otherwise go on for ever.
 */
function giveUpOnSecond(earlier: Failure | undefined, failure: Failure | undefined): Failure | undefined {
  if (earlier && failure) throw new Error(failure.message);
  return failure;
}

interface Waiter {
  number: number;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

export class GpuEngine extends Engine {
  readonly gpu = new Protocol(this);
  private waiters: Waiter[] = [];
  private lastSent = 0;
  private lastAnswered = 0;
  /** The batches up to here were sent before the last failure was known. */
  private voidUntil = 0;
  /** Why a reply could not be taken in, for the call that waits for it. */
  private undelivered?: unknown;
  private lastFailure?: Failure;
  /** After it no reply can be counted on. */
  private loss?: Reply;
  private over = false;

  constructor(
    host: Host,
    threads: number,
    readonly device: Device,
    cpuElements: number,
  ) {
    super(host, threads, 0);
    this.gpu.attach(device.facts, cpuElements);
    device.onReply = (reply) => this.receive(reply);
  }

  override close(): void {
    this.over = true;
    this.device.close();
    super.close();
    for (const { reject } of this.waiters.splice(0))
      reject(new Error('fuselane: the backend was removed, and its tensors with it'));
  }

  override apply(op: string, inputs: readonly Operand[], attributes: Attributes): Recorded {
    return this.blocking(() => super.apply(op, inputs, attributes));
  }

  override applyAll(op: string, inputs: readonly Operand[], attributes: Attributes): Recorded[] {
    return this.blocking(() => super.applyAll(op, inputs, attributes));
  }

  override read(handle: number, dtype: EngineDType, size: number): Words {
    return this.blocking(() => super.read(handle, dtype, size));
  }

  override flush(): void {
    this.blocking(() => super.flush());
  }

  override dispose(handle: number): void {
    super.dispose(handle);
    this.pump();
  }

  /** Starts the work before it returns. The tensor may be disposed while the promise is pending. */
  async readLater(handle: number, dtype: EngineDType, size: number): Promise<Words> {
    let pinned = 0;
    let failure: Failure | undefined;
    try {
      for (;;) {
        try {
          return super.read(pinned || handle, dtype, size);
        } catch (error) {
          if (!isWaiting(error)) throw error;
        }
        const answered = this.exchange(this.gpu.take() as Batch);
        pinned ||= this.apply('reshape', [{ handle, shape: [size] }], { shape: [size] }).handle;
        failure = giveUpOnSecond(failure, (await answered).failure);
      }
    } finally {
      if (!this.over) pinned ? this.dispose(pinned) : this.pump();
    }
  }

  /** Resolves once the GPU has done all that it has been sent. */
  async idle(): Promise<void> {
    this.pump();
    if (this.lastAnswered < this.lastSent) await this.replyTo(this.lastSent);
  }

  /** Sends the queued dispatches, and gives their time in ms. */
  async timeQueued(): Promise<number> {
    const { failure, ms } = await this.exchange(this.gpu.take(true) as Batch);
    if (failure) throw new Error(failure.message);
    return ms as number;
  }

  private blocking<T>(call: () => T): T {
    let failure: Failure | undefined;
    for (;;) {
      try {
        const result = call();
        this.pump();
        return result;
      } catch (error) {
        if (!isWaiting(error)) {
          // What did get written must not share the fate of a later batch.
          if (!this.over) this.pump();
          throw error;
        }
      }
      const batch = this.gpu.take() as Batch;
      this.lastSent = batch.number;
      this.undelivered = this.lastFailure = undefined;
      this.device.sendAndWait(batch);
      if (this.undelivered) throw this.undelivered;
      failure = giveUpOnSecond(failure, this.lastFailure);
    }
  }

  private pump(): void {
    const batch = this.gpu.take();
    if (!batch) return;
    this.lastSent = batch.number;
    this.device.send(batch);
  }

  private exchange(batch: Batch): Promise<Reply> {
    const reply = this.replyTo(batch.number);
    this.lastSent = batch.number;
    this.device.send(batch);
    return reply;
  }

  private replyTo(number: number): Promise<Reply> {
    if (this.loss) return Promise.resolve(this.loss);
    return new Promise((resolve, reject) => this.waiters.push({ number, resolve, reject }));
  }

  private receive(reply: Reply): void {
    const { number, failure, reads } = reply;
    if (this.loss) return;
    let trouble: unknown;
    try {
      if (failure && (failure.lost || number > this.voidUntil)) {
        this.gpu.fail(Math.max(failure.since, this.voidUntil + 1), failure);
        this.voidUntil = this.lastSent;
      }
      if (number > this.voidUntil) for (const { ticket, words } of reads) this.gpu.deliver(ticket, words);
    } catch (error) {
      trouble = this.undelivered = error;
    }
    this.lastFailure = failure;
    if (failure?.lost) this.loss = reply;
    this.lastAnswered = Math.max(this.lastAnswered, number);
    const isAnswered = (waiter: Waiter) => waiter.number === number || failure?.lost;
    const answered = this.waiters.filter(isAnswered);
    this.waiters = this.waiters.filter((waiter) => !isAnswered(waiter));
    for (const { resolve, reject } of answered) trouble ? reject(trouble) : resolve(reply);
  }
}
