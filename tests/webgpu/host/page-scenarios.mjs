// The scenarios that only a browser has.
import * as tf from '@tensorflow/tfjs';
import { fails, ok, same } from './expect.mjs';
import { NAME, ramp, SIZE, times, timesValues } from './rig.mjs';

const spoiltCanvas = (spoil) =>
  async function scenario({ restart }) {
    const { prototype } = OffscreenCanvasRenderingContext2D;
    const { getImageData } = prototype;
    prototype.getImageData = function spoilt(...args) {
      const image = getImageData.apply(this, args);
      spoil(image.data);
      return image;
    };
    try {
      await restart();
    } finally {
      prototype.getImageData = getImageData;
    }
    const y = times(2);
    await fails(() => y.dataSync(), /canvases do not give data back faithfully.*Await data\(\)/);
    same(await y.data(), timesValues(2));
    same(y.dataSync(), timesValues(2));
    same(await tf.topk(times(2), SIZE).values.mul(3).data(), timesValues(6).reverse());
    ok((await tf.time(() => times(2))).kernelMs > 0);
  };

export const PAGE_SCENARIOS = {
  'with blank canvases, dataSync() is refused and data() works': spoiltCanvas((bytes) => bytes.fill(0)),
  'and with one bit of noise in them': spoiltCanvas((bytes) => {
    bytes[4 * Math.floor(bytes.length / 12)] ^= 1;
  }),

  async 'a page that never yields waits for the GPU now and then'() {
    const { prototype } = OffscreenCanvasRenderingContext2D;
    const { drawImage } = prototype;
    let waits = 0;
    prototype.drawImage = function counted(...args) {
      waits++;
      drawImage.apply(this, args);
    };
    const reads = Array.from({ length: 200 }, () => times(2).data());
    prototype.drawImage = drawImage;
    ok(waits > 0 && waits < 10, `it waited ${waits} times`);
    same((await Promise.all(reads)).at(-1), timesValues(2));
  },

  async 'both reads work in a Web Worker'() {
    const worker = new Worker('/worker.js', { type: 'module' });
    const { data } = await new Promise((resolve, reject) => {
      worker.onmessage = resolve;
      worker.onerror = ({ message }) => reject(new Error(message));
    });
    worker.terminate();
    same(data, [timesValues(2), timesValues(3), 2, true]);
  },

  async 'the classic script works beside tf.min.js'() {
    const frame = document.body.appendChild(
      Object.assign(document.createElement('iframe'), { src: '/classic.html' }),
    );
    await new Promise((resolve) => frame.addEventListener('load', resolve));
    const { tf: theirs, fuselaneWebgpu } = frame.contentWindow;
    await theirs.ready();
    same(theirs.getBackend(), NAME);
    same(
      theirs
        .tensor1d([...ramp()])
        .mul(2)
        .dataSync(),
      timesValues(2),
    );
    same(fuselaneWebgpu.info().dispatches, 1);
    frame.remove();
  },

  // Last, because an option cannot be taken back.
  async "a page's own device is used, and is not destroyed"({ restart, configure, spy }) {
    await restart();
    tf.removeBackend(NAME);
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    configure({ device });
    await restart();
    same(times(2).dataSync(), timesValues(2));
    await restart();
    same(await times(3).data(), timesValues(3));
    same(spy.dispatches, 1);
    const pending = times(4);
    device.destroy();
    await fails(() => pending.dataSync(), /device is lost/);
    await device.lost;
    await fails(() => times(2).dataSync(), /device was lost/);
  },
};
