// tuneWorkgroups(), on a device whose timestamps the spy dictates.
import * as tf from '@tensorflow/tfjs';
import { workgroupsFile } from '../workgroups-file.mjs';
import { fails, ok, same } from './expect.mjs';
import { NAME, SIZE, times, timesValues } from './rig.mjs';
import { ADAPTER } from './spy.mjs';

const subject = () => ({ a: times(2), b: [times(2, 2 * SIZE), times(2)] });
const sizesOf = async (listShaders, fn = subject) => (await listShaders(fn)).map(({ size }) => size[0]);

export const TUNING = {
  async 'gives a file with the fastest sizes, reports progress, and leaks nothing'(api) {
    const { spy, tuneWorkgroups, loadWorkgroups, listShaders, info } = api;
    Object.assign(spy, { fastest: 64, mostCompiling: 0, timedPasses: 0 });
    const reports = [];
    const tensors = tf.memory().numTensors;
    const file = await tuneWorkgroups(subject, { onProgress: (report) => reports.push(report) });
    same(
      reports.map(({ done, total, shader, defaultMs, tunedMs }) => [
        done,
        total,
        shader.size[0],
        defaultMs,
        tunedMs,
      ]),
      [
        [1, 2, 64, 2, 1],
        [2, 2, 64, 2, 1],
      ],
    );
    same([tf.memory().numTensors, info().bytes], [tensors, 0]);
    ok(spy.timedPasses > 0 && file instanceof Uint8Array);
    same(await sizesOf(listShaders), [128, 128]);
    loadWorkgroups(file);
    const first = spy.dispatches;
    same(await times(2).data(), timesValues(2));
    same(spy.sizesSince(first), [[64, 1, 1]]);
  },

  async 'keeps the default where nothing beats it, whatever is loaded'(api) {
    const { spy, tuneWorkgroups, loadWorkgroups, listShaders } = api;
    spy.fastest = 64;
    loadWorkgroups(await tuneWorkgroups(subject));
    spy.fastest = 1;
    const file = await tuneWorkgroups(subject);
    same(await sizesOf(listShaders), [64, 64]);
    loadWorkgroups(file);
    same(
      (await listShaders(subject)).map(({ source }) => source),
      ['default', 'default'],
    );
  },

  async 'with no timestamps it uses the clock, and compiles side by side'({
    spy,
    restart,
    tuneWorkgroups,
    info,
  }) {
    await restart({ hideTimestamps: 1 });
    spy.mostCompiling = 0;
    const reports = [];
    await tuneWorkgroups(() => times(2), { onProgress: (report) => reports.push(report) });
    same([info().adapter.timestamps, spy.timedPasses, reports.length], [false, 0, 1]);
    ok(reports[0].defaultMs > 0 && spy.mostCompiling > 1);
  },

  async "merges with another device's sizes, and this one's for other shaders"(api) {
    const { spy, tuneWorkgroups, loadWorkgroups, listShaders, restart } = api;
    const { vendor, architecture } = ADAPTER;
    const sibling = {
      name: 'Sibling',
      vendor,
      architecture,
      workgroups: [{ size: [16, 1, 1], nodes: [0, 1, 2] }],
    };
    spy.fastest = 64;
    const first = await tuneWorkgroups(subject, { merge: workgroupsFile([sibling]) });
    spy.fastest = 32;
    const merged = await tuneWorkgroups(() => times(2), { merge: first });
    loadWorkgroups(merged);
    same(await sizesOf(listShaders), [32, 64]);
    await fails(() => tuneWorkgroups(subject, { merge: first.subarray(0, 40) }), /merge: /);
    await restart({ hideName: 1 });
    loadWorkgroups(merged);
    same(await sizesOf(listShaders, () => times(2)), [16]);
  },

  async 'stops on a signal, and the sizes in use stay'({
    spy,
    tuneWorkgroups,
    loadWorkgroups,
    listShaders,
    info,
  }) {
    spy.fastest = 32;
    loadWorkgroups(await tuneWorkgroups(subject));
    const stop = new AbortController();
    const options = { signal: stop.signal, onProgress: () => stop.abort(new Error('enough')) };
    await fails(() => tuneWorkgroups(subject, options), /enough/);
    await fails(() => tuneWorkgroups(() => ok(false, 'it ran'), options), /enough/);
    same([await sizesOf(listShaders), info().tensors], [[32, 32], 0]);
  },

  async 'refuses sizes that change the result, and a function whose result varies'({
    spy,
    tuneWorkgroups,
    listShaders,
  }) {
    spy.fastest = 64;
    let [factor, tuned] = [2, false];
    const onProgress = () => {
      tuned = true;
    };
    await fails(
      () => tuneWorkgroups(() => times(tuned ? 2.01 : 2), { onProgress }),
      /with them result 0 changed by 0.0050/,
    );
    await fails(() => tuneWorkgroups(() => times(factor++)), /other results each time/);
    same(await sizesOf(listShaders), [128, 128]);
  },

  async 'leaves alone the tensors that the function did not make'({ spy, tuneWorkgroups }) {
    spy.fastest = 64;
    const [given, others] = [times(3), []];
    await tuneWorkgroups(async () => [given, given.mul(2)]);
    await tuneWorkgroups(() => {
      // As the rest of a program does while the results are on their way.
      queueMicrotask(() => queueMicrotask(() => others.push(tf.scalar(1))));
      return times(2);
    });
    same(await given.data(), timesValues(3));
    same(
      others.map(({ isDisposed }) => isDisposed),
      [false, false, false],
    );
  },

  async 'says what is wrong with a call'({ tuneWorkgroups, loadWorkgroups, spy, info }) {
    spy.fastest = 64;
    await fails(() => tuneWorkgroups(), /give a function/);
    await fails(() => tuneWorkgroups(() => void times(2)), /must return tensors/);
    await fails(() => tuneWorkgroups(() => [times(2), ok(false, 'its own error')]), /its own error/);
    const tuning = tuneWorkgroups(subject);
    await fails(() => loadWorkgroups(null), /wait for tuneWorkgroups/);
    await fails(() => tuneWorkgroups(subject), /wait for tuneWorkgroups/);
    await tuning;
    same(info().tensors, 0);
    await tf.setBackend('cpu');
    await fails(() => tuneWorkgroups(subject), /the backend in use is 'cpu'/);
    await tf.setBackend(NAME);
  },
};
