// What the scenarios are given, in Node and in a page.
import * as tf from '@tensorflow/tfjs';
import { useBackend } from '../../../harness/start.mjs';

export const NAME = 'fuselane-webgpu';
export const SIZE = 1000;
/** Both ways to read a tensor. */
export const READS = { 'data()': (x) => x.data(), 'dataSync()': (x) => x.dataSync() };

export const ramp = (length = SIZE, each = (i) => i) => Float32Array.from({ length }, (_, i) => each(i));
/** A pending result of one shader, whose elements are those of `ramp(length, (i) => i * factor)`. */
export const times = (factor, length = SIZE) => tf.tidy(() => tf.mul(tf.tensor1d(ramp(length)), factor));
export const timesValues = (factor, length = SIZE) => ramp(length, (i) => i * factor);

export function makeRig(api, spy) {
  const factory = tf.findBackendFactory(NAME);
  let isFresh = false;
  let isSpecial = true;

  /** A new backend on a new device, to which the spy's `settings` apply. */
  async function restart(settings = {}) {
    await useBackend(tf, 'cpu');
    if (tf.findBackendFactory(NAME)) tf.removeBackend(NAME);
    spy.reset();
    Object.assign(spy, settings);
    tf.registerBackend(NAME, factory);
    isSpecial = true;
    await useBackend(tf, NAME);
  }

  /** How much each of info()'s counts rose during `body`. */
  async function counting(body) {
    const count = () => ({ ...api.info(), submits: spy.submits });
    const before = count();
    await body();
    return Object.fromEntries(Object.entries(count()).map(([name, now]) => [name, now - before[name]]));
  }

  /** A device is slow to start, so one that a scenario left as it found it serves the next. */
  return async function run(scenario) {
    if (!isFresh) await restart();
    isFresh = isSpecial = false;
    tf.engine().startScope();
    const result = await scenario({ ...api, spy, restart, counting }).finally(() => tf.engine().endScope());
    if (isSpecial) return result;
    api.loadWorkgroups(null);
    spy.fastest = 0;
    isFresh = true;
    return result;
  };
}
