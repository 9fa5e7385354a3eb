/** The thread that holds the GPU in Node, so that the program's own can wait for it without yielding. */
import { setImmediate } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { factsOf, requestDevice } from './adapter';
import { lossOf } from './device';
import type { Message, Request, WorkerData } from './node-device';
import { slowDownPolling } from './node-polling';
import { Runner } from './runner';

const { port, signal, options } = workerData as WorkerData;
// Dawn shuts down when its instance is collected.
const alive: unknown[] = [];
const stir = slowDownPolling();

function post(message: Message): void {
  port.postMessage(message, 'reads' in message ? message.reads.map(({ words }) => words.buffer) : []);
  Atomics.add(signal, 0, 1);
  Atomics.notify(signal, 0);
  stir();
}

async function loadDawn(): Promise<GPU> {
  const { create, globals } = await import('webgpu').catch((cause) => {
    const missing = cause.code === 'ERR_MODULE_NOT_FOUND';
    throw new Error(
      missing
        ? "Node needs the package 'webgpu'. Run: npm install webgpu"
        : `the package 'webgpu' did not load: ${cause.message}`,
    );
  });
  Object.assign(globalThis, globals);
  return create(options.dawnFlags ?? []);
}

async function start(): Promise<void> {
  const gpu = await loadDawn();
  const device = await requestDevice(gpu, options);
  alive.push(gpu, device);
  const runner = new Runner(device);
  runner.onReply = post;
  port.on('message', async (request: Request) => {
    stir();
    if (typeof request === 'object') return runner.run(request);
    await runner.idle();
    if (request === 'close') {
      runner.close();
      device.destroy();
      await device.lost;
    }
    // Dawn polls once more after its last promise.
    await setImmediate();
    post({ number: -1, reads: [] });
  });
  post(factsOf(device, 'device'));
}

// The other thread may be waiting, and would do so for ever.
process.on('uncaughtException', (error) => post(lossOf(`its thread failed: ${error.message}`)));
process.on('exit', () => {
  Atomics.store(signal, 1, 1);
  post(lossOf('its thread ended'));
});
start().catch((error) => post({ refusal: error.message }));
