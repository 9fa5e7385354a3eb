// The process of one implementation of `tf.node`: the package in the folder named, or else tfjs-node.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { readModel } from '../../harness/assets.mjs';
import { MODELS, modelFromFiles } from '../../harness/models.mjs';
import { medianTime } from '../../harness/timing.mjs';

const MODEL = 'nsfw:mobilenet_v2';
const require = createRequire(import.meta.url);
const handlers = () => process.eventNames().map((name) => `${String(name)} ${process.listenerCount(name)}`);

async function load(folder) {
  if (folder) return require(folder);
  await (await import('../../harness/backends.mjs')).startBackend('tfjs-node');
  return require('@tensorflow/tfjs-node');
}

const loaded = load(process.argv[2]);

function take(tensor) {
  const result = { shape: tensor.shape, dtype: tensor.dtype, values: tensor.dataSync() };
  tensor.dispose();
  return result;
}

/** Gives `{error}` in place of throwing, and the CPU time in either case. */
async function attempt(body) {
  const start = process.cpuUsage();
  const result = await (async () => body())().catch((error) => ({ error: error.message }));
  const { user, system } = process.cpuUsage(start);
  return { ...result, cpuMs: (user + system) / 1000 };
}

async function residentBytes() {
  // Array buffers are freed on another thread, after the collection.
  for (let i = 0; i < 2; i++) await setTimeout(30, globalThis.gc());
  return process.memoryUsage.rss();
}

async function time(run, seconds) {
  let runs = 0;
  const start = process.cpuUsage();
  const ms = await medianTime(() => run(runs++), seconds);
  const { user, system } = process.cpuUsage(start);
  return { ms, cpuMs: (user + system) / 1000 / runs };
}

const CALLS = {
  decode: (tf, name, ...args) => attempt(() => take(tf.node[name](...args))),

  /** For many files, whose results need only be told apart. */
  decodeEach: (tf, name, files, ...args) =>
    files.map((file) => {
      try {
        const { shape, values } = take(tf.node[name](file, ...args));
        return { shape, digest: createHash('sha1').update(values).digest('hex') };
      } catch (error) {
        return { error: error.message };
      }
    }),

  encode: (tf, name, { values, shape, dtype }, ...args) =>
    attempt(async () => {
      const image = tf.tensor(values, shape, dtype);
      return { bytes: await tf.node[name](image, ...args).finally(() => image.dispose()) };
    }),

  /** Decodes every file on `backend` before it reads any. */
  async decodeTogether(tf, backend, files) {
    const before = tf.getBackend();
    await tf.setBackend(backend);
    const results = files.map((file) => tf.node.decodeImage(file)).map(take);
    await tf.setBackend(before);
    return results;
  },

  /** Decodes the files `rounds` times, waits, and reports what the process then holds. */
  async memoryAfter(tf, files, rounds, waitMs) {
    for (let round = 0; round < rounds; round++) {
      for (const file of files) await attempt(() => tf.node.decodeImage(file).dispose());
    }
    await setTimeout(waitMs);
    return { resident: await residentBytes(), external: process.memoryUsage().external, ...tf.memory() };
  },

  /** Decodes a file, and reports what that has done to the process. */
  effects(tf, file) {
    const before = handlers();
    tf.node.decodeImage(file).dispose();
    const hasAddon = Object.keys(require.cache).some((name) => name.endsWith('codecs.node'));
    return { newHandlers: handlers().filter((handler) => !before.includes(handler)), hasAddon };
  },

  /** Decodes the files over and over in several threads at once, and gives each thread's sums of pixels. */
  inWorkers(_, files, count) {
    const code = `
      const { parentPort, workerData: [folder, files] } = require('node:worker_threads');
      const tf = require(folder);
      const sums = () => files.map((file) => tf.tidy(() => tf.node.decodeImage(file).sum().arraySync()));
      parentPort.postMessage(Array.from({ length: 10 }, sums));`;
    const start = () => new Worker(code, { eval: true, execArgv: [], workerData: [process.argv[2], files] });
    return Promise.all(Array.from({ length: count }, async () => (await once(start(), 'message'))[0]));
  },

  timeDecode: (tf, file, seconds) => time(() => tf.node.decodeImage(file).dispose(), seconds),

  /** What nsfwjs does with a picture. */
  async timeClassify(tf, file, seconds) {
    const model = await modelFromFiles(tf, readModel(MODEL));
    const { side } = MODELS[MODEL];
    const classify = () =>
      take(
        tf.tidy(() => {
          const image = tf.node.decodeImage(file, 3).toFloat().div(255);
          return model.predict(tf.image.resizeBilinear(image, [side, side], true).expandDims());
        }),
      ).values;
    const result = { ...(await time(classify, seconds)), scores: classify() };
    model.dispose();
    return result;
  },
};

process.on('message', async ([name, ...args]) => {
  try {
    process.send({ value: await CALLS[name](await loaded, ...args) });
  } catch (error) {
    process.send({ failure: error.stack });
  }
});
