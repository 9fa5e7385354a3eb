// A loaded size is the size that the device is given, for the matching device and node and for no other.
import * as tf from '@tensorflow/tfjs';
import { workgroupsFile } from '../workgroups-file.mjs';
import { fails, ok, same } from './expect.mjs';
import FORMAT_1 from './format-1.mjs';
import { ramp, SIZE, timesValues } from './rig.mjs';
import { ADAPTER } from './spy.mjs';

const USUAL = [128, 1, 1];
const CHOSEN = [8, 3, 2];

/** Two shaders in one flush. */
const subject = () => tf.tidy(() => [SIZE, 2 * SIZE].map((length) => tf.tensor1d(ramp(length)).mul(2)));

/** Runs the subject, checks its results, and gives the sizes that the device saw. */
async function dispatched(spy) {
  const first = spy.dispatches;
  const results = subject();
  await tf.time(() => {});
  same(await Promise.all(results.map((y) => y.data())), [timesValues(2), timesValues(2, 2 * SIZE)]);
  tf.dispose(results);
  return spy.sizesSince(first);
}

/** Lists the subject's shaders as one flush has them. */
const shadersOf = (listShaders) =>
  listShaders(async () => {
    const results = subject();
    await tf.time(() => {});
    return results;
  });

const forAll = (size) => [{ size, nodes: Array.from({ length: 16 }, (_, node) => node) }];

export const SIZES = {
  async "a file with only TFLite's fields sets one node's size"({ spy, loadWorkgroups, listShaders }) {
    const nodes = (await shadersOf(listShaders)).map(({ node }) => node);
    same(await dispatched(spy), [USUAL, USUAL]);
    const load = (node) =>
      loadWorkgroups(
        workgroupsFile([{ name: ADAPTER.name, workgroups: [{ size: CHOSEN, nodes: [99, node] }] }]),
      );
    load(nodes[0]);
    same(await dispatched(spy), [CHOSEN, USUAL]);
    load(nodes[1]);
    same(await dispatched(spy), [USUAL, CHOSEN]);
    same(
      (await shadersOf(listShaders)).map(({ size, source }) => [size, source]),
      [
        [USUAL, 'default'],
        [CHOSEN, 'file'],
      ],
    );
    load(98);
    same(await dispatched(spy), [USUAL, USUAL]);
    load(nodes[0]);
    loadWorkgroups(null);
    same(await dispatched(spy), [USUAL, USUAL]);
  },

  async 'a key finds its shader at any node'({ spy, loadWorkgroups, listShaders }) {
    const [first, second] = await shadersOf(listShaders);
    const workgroups = [{ size: CHOSEN, nodes: [first.node], key: second.key }];
    loadWorkgroups(workgroupsFile([{ name: ADAPTER.name, workgroups }], { version: 1 }));
    same(await dispatched(spy), [USUAL, CHOSEN]);
  },

  async "the first section with the device's name wins, then its family, and no other"({
    spy,
    loadWorkgroups,
  }) {
    const { name, vendor, architecture } = ADAPTER;
    const other = forAll([32, 1, 1]);
    const strangers = [
      { name: `${name}0`, workgroups: other },
      { name: 'Other', vendor, architecture: 'eighth', workgroups: other },
      { name: 'Other', vendor: 'others', architecture, workgroups: other },
    ];
    const sibling = (workgroups) => ({ name: 'Sibling', vendor, architecture, workgroups });
    for (const [devices, size] of [
      [[], USUAL],
      [[sibling(forAll(CHOSEN))], CHOSEN],
      [[sibling(other), { name, workgroups: forAll(CHOSEN) }, { name, workgroups: other }], CHOSEN],
    ]) {
      loadWorkgroups(workgroupsFile([...strangers, ...devices]));
      same(await dispatched(spy), [size, size]);
    }
  },

  async 'a device that hides its name goes by vendor and architecture'({ spy, restart, loadWorkgroups }) {
    await restart({ hideName: 1 });
    loadWorkgroups(workgroupsFile([{ name: ADAPTER.name, workgroups: forAll(CHOSEN) }]));
    same(await dispatched(spy), [USUAL, USUAL]);
    loadWorkgroups(workgroupsFile([{ ...ADAPTER, workgroups: forAll(CHOSEN) }]));
    same(await dispatched(spy), [CHOSEN, CHOSEN]);
  },

  async 'a size is clamped to the device'({ spy, loadWorkgroups, info }) {
    const { maxComputeWorkgroupSizeX: x, maxComputeInvocationsPerWorkgroup: all } = info().limits;
    loadWorkgroups(workgroupsFile([{ name: ADAPTER.name, workgroups: forAll([8 * x, 4, 1]) }]));
    const clamped = [Math.min(x, all / 4), 4, 1];
    same(await dispatched(spy), [clamped, clamped]);
  },

  async 'a bad file is refused with the reason, and the sizes stay'({ spy, loadWorkgroups }) {
    const fileOf = (workgroups, options) => workgroupsFile([{ name: ADAPTER.name, workgroups }], options);
    const good = fileOf(forAll(CHOSEN));
    // As Node's pooled Buffers come: in the middle of a larger one, and unaligned.
    const padded = new Uint8Array([9, ...good, 9]);
    loadWorkgroups(padded.subarray(1, -1));
    padded.fill(0);
    for (const [file, reason] of [
      [good.subarray(0, good.length - 9), /cut|damaged/],
      [new Uint8Array(0), /empty|cut|short/],
      [fileOf(forAll(USUAL), { identifier: 'TFL3' }), /AFFL/],
      [workgroupsFile(undefined), /CustomWorkgroups|workgroups.*(missing|no)|no .*workgroups/],
      [fileOf([{ nodes: [0] }]), /size/],
      [fileOf(forAll([4, 0, 1])), /0|zero/],
      [fileOf(forAll(USUAL), { version: 999 }), /999/],
      ['sizes.bin', /Uint8Array or an ArrayBuffer, not string/],
    ]) {
      await fails(() => loadWorkgroups(file), reason);
    }
    same(await dispatched(spy), [CHOSEN, CHOSEN]);
  },

  async 'a file that format 1 wrote still loads'({ spy, loadWorkgroups, listShaders }) {
    loadWorkgroups(Uint8Array.from(atob(FORMAT_1), (letter) => letter.charCodeAt(0)).buffer);
    same(await dispatched(spy), [
      [32, 1, 1],
      [32, 1, 1],
    ]);
    ok((await shadersOf(listShaders)).every(({ source }) => source === 'file'));
  },
};
