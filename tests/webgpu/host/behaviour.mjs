// What a program sees of the backend when all goes well.
import * as tf from '@tensorflow/tfjs';
import { fails, ok, same } from './expect.mjs';
import { NAME, READS, ramp, SIZE, times, timesValues } from './rig.mjs';

const reading = Object.entries(READS).flatMap(([how, read]) =>
  Object.entries({
    async [`${how} gives every dtype, and empty tensors`]({ counting }) {
      const x = times(1);
      const { dispatches } = await counting(async () => {
        same(await read(x.mul(-1).toInt()), Int32Array.from(timesValues(-1)));
        same(await read(x.greater(1)), Uint8Array.from(ramp(SIZE, (i) => i > 1)));
        same(
          await read(tf.complex(x, times(2))),
          ramp(2 * SIZE, (i) => (i >> 1) * (1 + (i % 2))),
        );
        same(await read(x.slice(0, 0)), []);
      });
      ok(dispatches >= 3);
    },

    async [`${how} keeps every bit of a large result, NaNs included`]({ counting }) {
      // More than two of the pictures that a page reads through.
      const words = Uint32Array.from({ length: 1_600_001 }, (_, i) => Math.imul(i, 0x9e3779b1));
      words.set([0x7fc00001, 0xffffffff, 0x7f800000, 0x80000000, 1]);
      const { downloadedBytes } = await counting(async () => {
        const back = new Uint32Array(
          (await read(tf.tensor1d(new Float32Array(words.buffer)).reverse())).buffer,
        );
        same(
          back.reverse().findIndex((word, i) => word !== words[i]),
          -1,
        );
      });
      same(downloadedBytes, words.byteLength);
    },

    async [`${how} runs an op that has no shader on the CPU, and counts the transfers`]({ counting }) {
      const sorted = tf.topk(times(2), SIZE).values;
      const counts = await counting(async () => same(await read(sorted.mul(3)), timesValues(6).reverse()));
      ok(counts.cpuPrimitives > 0 && counts.dispatches >= 2);
      same([counts.uploads, counts.downloads, counts.downloadedBytes], [2, 2, 8 * SIZE]);
    },
  }),
);

export const BEHAVIOUR = {
  ...Object.fromEntries(reading),

  async 'a flush of several shaders is one submit, and the spy sees what info() counts'({ counting, spy }) {
    const y = times(2).reshape([10, 100]).softmax().max(0).mul(2);
    const first = spy.dispatches;
    const { submits, flushes, dispatches } = await counting(() => y.data());
    same([submits, flushes, spy.dispatches - first], [1, 1, dispatches]);
    ok(dispatches > 1);
  },

  async 'shape arithmetic makes no round trip, and flushes nothing else'({ counting }) {
    const pending = times(2);
    const counts = await counting(() => {
      const shape = tf.tensor1d([2, 5, 25], 'int32');
      const wanted = tf.concat([shape.slice(0, 1).mul(tf.scalar(4, 'int32')), shape.slice(1).prod(0, true)]);
      same(pending.reshape(wanted.arraySync()).shape, [8, 125]);
    });
    same([counts.submits, counts.uploads, counts.downloads], [0, 0, 0]);
  },

  async 'an op whose shape depends on values waits for them'() {
    same(await tf.unique(times(0).add(7)).values.data(), [7]);
  },

  async 'reads overlap, with dataSync() and dispose() between them'({ info }) {
    const tensors = Array.from({ length: 100 }, (_, i) => times(i + 2));
    const reads = tensors.map((x, i) => {
      const both = Promise.all([x.data(), x.data()]);
      if (i % 40 === 1) same(x.dataSync(), timesValues(i + 2));
      if (i % 40 === 2)
        same(
          tf.tidy(() => times(-i).dataSync()),
          timesValues(-i),
        );
      x.dispose();
      return both;
    });
    for (const [i, [a, b]] of (await Promise.all(reads)).entries()) {
      same([a, b], [timesValues(i + 2), timesValues(i + 2)]);
      ok(a.buffer !== b.buffer);
    }
    same([info().tensors, info().bytes], [0, 0]);
  },

  async 'a read that goes to the CPU and back outlives its tensor'() {
    const y = tf.tidy(() => tf.topk(times(2), SIZE).values.mul(3));
    const read = y.data();
    y.dispose();
    same(await read, timesValues(6).reverse());
  },

  async 'a training loop that never reads stays bounded'({ info, spy }) {
    const weights = tf.variable(tf.zeros([SIZE]));
    const optimizer = tf.train.sgd(0.25);
    const loss = () => weights.sub(tf.tensor1d(ramp())).square().sum();
    /** The most that is held until the backlog has been run `flushes` more times. */
    const peakOver = (flushes) => {
      const peak = { bytes: 0, buffers: 0 };
      const end = info().flushes + flushes;
      for (let step = 0; info().flushes < end; step++) {
        ok(step < 10_000, 'nothing was run');
        optimizer.minimize(loss, false, [weights]);
        const { bytes, spareBytes, cpu } = info();
        peak.bytes = Math.max(peak.bytes, bytes + spareBytes + cpu.bytes);
        peak.buffers = Math.max(peak.buffers, spy.buffers);
      }
      return peak;
    };
    const early = peakOver(2);
    await tf.time(() => {});
    early.buffers = spy.buffers;
    const late = peakOver(4);
    ok(late.bytes < 1.5 * early.bytes && late.buffers < 1.5 * early.buffers, JSON.stringify([early, late]));
    ok((await weights.data()).every((value, i) => Math.abs(value - i) < 1e-3));
    weights.dispose();
    optimizer.dispose();
  },

  async 'all buffers go when the last tensor does'({ info, spy }) {
    const use = async (length) => {
      const y = tf.tidy(() => times(2, length).max());
      await y.data();
      y.dispose();
      await tf.time(() => {});
      return spy.buffers;
    };
    same(await use(70_000), await use(SIZE));
    same([info().bytes, info().spareBytes], [0, 0]);
  },

  async 'tf.time() runs the work inside it, and tf.profile() times each kernel'({ info, spy }) {
    const first = spy.dispatches;
    const timing = tf.time(() => times(2));
    same(spy.dispatches - first, 1);
    const { kernelMs, wallMs } = await timing;
    ok(kernelMs > 0 && kernelMs <= wallMs, `${kernelMs} of ${wallMs} ms`);
    const { kernels, result } = await tf.profile(() => times(2).mul(3));
    ok(kernels.length === 2 && kernels.every(({ kernelTimeMs }) => kernelTimeMs > 0));
    same(await result.data(), timesValues(6));
    same(info().cpu.pending, 0);
  },

  async 'tensors move to another backend and back'({ info }) {
    const x = times(2);
    await tf.setBackend('cpu');
    const y = x.mul(3);
    same([info().tensors, info().bytes], [0, 0]);
    await tf.setBackend(NAME);
    same(await y.add(x).data(), timesValues(8));
  },

  async 'removeBackend() rejects a pending read, and a new backend starts'({ restart }) {
    await restart();
    const [held, read] = [times(2), times(3).data()];
    tf.removeBackend(NAME);
    await fails(() => read, /backend was removed/);
    await fails(() => held.dataSync(), /backend was removed/);
    await restart();
    same(await times(2).data(), timesValues(2));
  },

  async 'configure() refuses bad options, and a backend that has started'({ configure }) {
    await fails(() => configure({ cpuElements: -1 }), /cpuElements/);
    await fails(() => configure({ limits: { maxBufferSise: 1 } }), /limits/);
    await fails(() => configure({ cpuElements: 0 }), /has started/);
  },
};
