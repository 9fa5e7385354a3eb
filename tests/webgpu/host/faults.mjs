// A device that fails must give an error, never wrong values, and must not hang.
import * as tf from '@tensorflow/tfjs';
import { fails, same } from './expect.mjs';
import { READS, ramp, SIZE, times, timesValues } from './rig.mjs';

const FAILED = /the GPU could not run the work/;
// A page that does not yield cannot be told that its device is lost, and can only say that it may be.
const LOST = /device (was|is) lost/;

/** Finished on the GPU, and not read. */
async function onDevice(factor) {
  let x;
  await tf.time(() => {
    x = times(factor);
  });
  await times(1).data();
  return x;
}

/** Leaves free buffers of the usual size, full of other values. */
const dirty = () => tf.tidy(() => void times(-5).dataSync());

const failedAllocation = (fault, read) =>
  async function scenario({ spy }) {
    const earlier = await onDevice(3);
    dirty();
    spy[fault] = 1;
    // Only the input needs a new buffer, so the result's is valid, and wrong.
    const broken = tf.tidy(() =>
      tf
        .tensor1d(ramp(8 * SIZE))
        .slice(SIZE, SIZE)
        .mul(2),
    );
    const next = broken.mul(2);
    await fails(() => read(broken), FAILED);
    await fails(() => read(broken), FAILED);
    await fails(() => read(next), FAILED);
    same(await read(earlier), timesValues(3));
    same(await read(times(2, 8 * SIZE)), timesValues(2, 8 * SIZE));
  };

const byRead = ([how, read]) =>
  Object.entries({
    [`${how}: an allocation fails, and the backend goes on`]: failedAllocation('failStorage', read),
    [`${how}: an allocation throws, and the backend goes on`]: failedAllocation('throwStorage', read),

    async [`${how}: work that failed unread spoils what is made from it, each time`]({ spy }) {
      const readAndDrop = async (x) => {
        try {
          return await read(x);
        } finally {
          x.dispose();
        }
      };
      await onDevice(3);
      for (const length of [8 * SIZE, 16 * SIZE, 32 * SIZE]) {
        dirty();
        spy.failStorage = 1;
        const broken = tf.tidy(() => tf.tensor1d(ramp(length)).slice(SIZE, SIZE).mul(2));
        tf.time(() => {});
        await fails(() => readAndDrop(broken.mul(2)), FAILED);
        broken.dispose();
      }
      same(await read(times(2)), timesValues(2));
    },

    async [`${how}: a tensor is past the device's limit, and the backend goes on`]({ info }) {
      const { maxBufferSize, maxStorageBufferBindingSize } = info().limits;
      const rows = Math.floor(Math.min(maxBufferSize, maxStorageBufferBindingSize) / (4 * SIZE)) + 1;
      const vast = tf.tidy(() => tf.ones([rows, 1]).mul(times(1)));
      await fails(() => read(vast), /past this GPU's limit of \d+/);
      same(await read(times(2)), timesValues(2));
    },

    async [`${how}: the device is lost`]({ spy, restart, tuneWorkgroups }) {
      await restart();
      const [unread, known] = [await onDevice(3), times(4)];
      await known.data();
      spy.lose = 1;
      await fails(() => read(unread), LOST);
      await fails(() => read(times(2)), LOST);
      await fails(() => times(2).data(), /device was lost/);
      await fails(() => tuneWorkgroups(() => times(2)), /device was lost/);
      same(await read(known), timesValues(4));
      await import('fuselane');
      await tf.setBackend('fuselane');
      try {
        same(known.mul(2).dataSync(), timesValues(8));
      } finally {
        await tf.setBackend('fuselane-webgpu');
      }
    },
  });

export const FAULTS = {
  ...Object.fromEntries(Object.entries(READS).flatMap(byRead)),

  async 'a product whose padded weights would be past the limit still runs'() {
    const batch = 2_200_000;
    const [a, b] = [
      [batch, 1, 3],
      [batch, 3, 1],
    ].map((shape) => tf.tensor(new Float32Array(3 * batch).fill(2), shape));
    same((await tf.matMul(a, b).data()).at(-1), 12);
  },

  async 'a read that cannot get a buffer fails, and loses nothing'({ spy }) {
    let x;
    await tf.time(() => {
      x = times(2, 300_000);
    });
    spy.failStaging = 1e6;
    await fails(() => x.data(), FAILED);
    spy.failStaging = 1;
    same((await x.data()).at(-1), 2 * 299_999);
  },

  async 'a loss ends every pending read, and the tuner'({ spy, restart, tuneWorkgroups }) {
    await restart();
    const reads = [];
    const lose = () => {
      spy.lose = 1;
      reads.push(...[2, 3].map((factor) => fails(() => times(factor).data(), /device was lost/)));
    };
    const subject = () => [times(2), times(2, 2 * SIZE)];
    await fails(() => tuneWorkgroups(subject, { onProgress: lose }), /device was lost/);
    same((await Promise.all(reads)).length, 2);
  },
};
