/** A device on a worker thread. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { type Batch, type Device, type Facts, isFarAhead, lossOf, type Reply } from './device';
import type { GpuOptions } from './options';

export interface WorkerData {
  port: MessagePort;
  /** The count of the worker's messages, and whether it has ended. */
  signal: Int32Array;
  options: GpuOptions;
}

/** The worker answers 'rest' and 'close' with a reply of the number -1, once Dawn has nothing left to do. */
export type Request = Batch | 'rest' | 'close';
export type Message = Reply | Facts | { refusal: string };

const START_SECONDS = 60;
const REST_SECONDS = 30;

export class NodeDevice implements Device {
  onReply: (reply: Reply) => void = () => {};
  readonly facts: Facts;
  private readonly port: MessagePort;
  private readonly signal = new Int32Array(new SharedArrayBuffer(8));
  /** The bytes of each batch that has had no reply. */
  private readonly unanswered = new Map<number, number>();
  private lost = false;

  /** Throws, with the reason, where there is no GPU to be had. */
  constructor(options: GpuOptions) {
    if (options.device) throw new Error("the option 'device' is for browsers");
    const script = join(__dirname, 'webgpu-worker.mjs');
    if (!existsSync(script)) throw new Error(`${script} is missing. Leave the package out of your bundle`);
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    const workerData: WorkerData = { port: port2, signal: this.signal, options };
    const worker = new Worker(script, { workerData, transferList: [port2], execArgv: [] });
    worker.unref();
    worker.on('error', (error) => this.receive(lossOf(`its thread failed: ${error.message}`)));

    const first = this.next(START_SECONDS * 1000);
    if (!first || !('adapter' in first)) {
      port1.close();
      throw new Error(
        first
          ? 'refusal' in first
            ? first.refusal
            : first.failure?.message
          : `the GPU did not start within ${START_SECONDS} seconds`,
      );
    }
    this.facts = first;
    port1.on('message', (reply: Reply) => this.receive(reply));
    port1.unref();
    process.on('exit', this.restAtExit);
  }

  send(batch: Batch): void {
    if (this.lost) return;
    this.unanswered.set(batch.number, batch.words.byteLength);
    // A promise that waits for a reply must keep the process alive.
    this.port.ref();
    this.port.postMessage(batch, [batch.words.buffer]);
    while (this.isFarAhead()) this.receive(this.next() as Reply);
  }

  sendAndWait(batch: Batch): void {
    this.send(batch);
    while (this.unanswered.has(batch.number)) this.receive(this.next() as Reply);
  }

  settle(): boolean {
    while (this.unanswered.size > 0) this.receive(this.next() as Reply);
    return true;
  }

  close(): void {
    this.onReply = () => {};
    process.off('exit', this.restAtExit);
    this.ask('close');
    this.port.close();
  }

  // Dawn aborts the process if its thread is ended in the middle of a call.
  private readonly restAtExit = () => this.ask('rest');

  private ask(request: 'rest' | 'close'): void {
    this.port.postMessage(request);
    while (Atomics.load(this.signal, 1) === 0) {
      const reply = this.next(REST_SECONDS * 1000) as Reply | undefined;
      if (!reply || reply.number < 0) return;
      this.receive(reply);
    }
  }

  private isFarAhead(): boolean {
    let bytes = 0;
    for (const each of this.unanswered.values()) bytes += each;
    return isFarAhead(this.unanswered.size, bytes);
  }

  private receive(reply: Reply): void {
    this.lost ||= Boolean(reply.failure?.lost);
    if (this.lost) this.unanswered.clear();
    this.unanswered.delete(reply.number);
    if (this.unanswered.size === 0) this.port.unref();
    this.onReply(reply);
  }

  /** Blocks. */
  private next(timeout?: number): Message | undefined {
    for (;;) {
      const seen = Atomics.load(this.signal, 0);
      const received = receiveMessageOnPort(this.port);
      if (received) return received.message;
      if (Atomics.wait(this.signal, 0, seen, timeout) === 'timed-out') return undefined;
    }
  }
}
