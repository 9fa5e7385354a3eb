// profile() of 'fuselane', on both engines. The counts are worked out from the shapes by hand.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { after, before, describe, it } from 'node:test';

const require = createRequire(import.meta.url);
const tf = require('@tensorflow/tfjs-core');
const { configure, info, profile } = require('fuselane');

const stepsOf = async (fn) => (await profile(() => tf.tidy(fn), { limits: false })).steps;
const data = (...shape) => tf.tensor(new Float32Array(shape.reduce((a, b) => a * b)).fill(0.5), shape);

function assertStep(step, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, step[key]])), expected);
}

const CASES = {
  'a convolution, with its pad, bias and activation': [
    () => {
      const padded = tf.pad(data(1, 8, 8, 3), [
        [0, 0],
        [0, 1],
        [0, 1],
        [0, 0],
      ]);
      return tf.relu6(tf.add(tf.conv2d(padded, data(3, 3, 3, 5), 2, 'valid'), data(5)));
    },
    {
      kernel: 'conv',
      detail: '3x3 stride 2',
      fused: ['pad', 'add', 'relu6'],
      inputs: [[1, 8, 8, 3], [3, 3, 3, 5], [5]],
      output: [1, 4, 4, 5],
      multiplyAdds: 16 * 27 * 5,
      bytes: 4 * (192 + 135 + 5 + 80),
    },
  ],
  "Winograd's method, by the direct method's count": [
    () => tf.conv2d(data(1, 32, 32, 64), data(3, 3, 64, 64), 1, 'same'),
    { kernel: 'winograd', fused: [], multiplyAdds: 1024 * 9 * 64 * 64 },
  ],
  'a depthwise convolution': [
    () => tf.depthwiseConv2d(data(1, 9, 9, 4), data(3, 2, 4, 1), 1, 'same', 'NHWC', 2),
    { kernel: 'depthwise', detail: '3x2 dilation 2', multiplyAdds: 81 * 4 * 6 },
  ],
  'a transposed convolution': [
    () => tf.conv2dTranspose(data(1, 4, 4, 3), data(2, 2, 5, 3), [1, 8, 8, 5], 2, 'same'),
    { kernel: 'conv_transpose', multiplyAdds: 16 * 3 * 4 * 5 },
  ],
  'a batch of products': [
    () => tf.sigmoid(tf.matMul(data(2, 3, 5), data(2, 7, 5), false, true)),
    { kernel: 'matmul', fused: ['sigmoid'], multiplyAdds: 2 * 3 * 5 * 7 },
  ],
  'a chain of elementwise ops': [
    () => tf.tanh(tf.mul(tf.exp(data(300)), data(300))),
    { kernel: 'map', fused: ['exp', 'mul', 'tanh'], multiplyAdds: 0, bytes: 4 * 900 },
  ],
  'a reduction': [() => tf.max(data(20, 30), 1), { kernel: 'reduce', detail: 'max', bytes: 4 * 620 }],
  'a slice, by what it reads': [
    () => tf.slice(data(20, 30), [1, 1], [2, 3]),
    { kernel: 'slice', bytes: 4 * 12 },
  ],
  'more inputs than the mailbox first holds': [
    () =>
      tf.concat(
        Array.from({ length: 900 }, () => data(2, 3)),
        1,
      ),
    { kernel: 'concat', inputs: Array(900).fill([2, 3]), output: [2, 2700] },
  ],
};

for (const engine of ['native', 'wasm']) {
  describe(`profile() on the ${engine} engine`, () => {
    const factory = tf.findBackendFactory('fuselane');
    before(async () => {
      configure({ engine, threads: 1 });
      assert.ok(await tf.setBackend('fuselane'));
      assert.equal(info().engine, engine);
    });
    after(() => {
      tf.removeBackend('fuselane');
      tf.registerBackend('fuselane', factory);
    });

    for (const [name, [fn, expected]] of Object.entries(CASES)) {
      it(`describes ${name}`, async () => {
        const steps = await stepsOf(fn);
        assert.equal(steps.length, 1);
        assertStep(steps[0], { ...expected, calls: 1 });
      });
    }

    it("counts the function's own steps across awaits, with their rates beside the limits", async () => {
      const x = data(64, 64);
      const earlier = tf.softmax(x);
      const fn = async () => {
        for (let i = 0; i < 3; i++) await tf.matMul(x, x).data();
        return tf.exp(x);
      };
      const { bytes } = info();
      const { result, ms, steps, limits } = await profile(fn);
      assert.deepEqual(steps.map(({ kernel, calls }) => [kernel, calls]).sort(), [
        ['map', 1],
        ['matmul', 3],
      ]);
      assert.ok(steps[0].ms >= steps[1].ms && steps[1].ms > 0 && steps[0].ms + steps[1].ms <= ms);
      const product = steps.find(({ kernel }) => kernel === 'matmul');
      assert.ok(Math.abs((product.gflops * product.ms * 1e6) / (3 * 2 * 64 ** 3) - 1) < 1e-9);
      assert.ok(Math.abs((product.gbps * product.ms * 1e6) / (3 * 3 * 4 * 64 ** 2) - 1) < 1e-9);
      assert.ok(limits.gflops > 0 && limits.gbps > 0 && Number.isFinite(limits.gflops + limits.gbps));
      assert.ok(info().bytes + info().spareBytes < bytes + 2 ** 22, 'the measurement keeps no memory');
      assert.deepEqual((await profile(() => 0)).limits, limits);
      tf.dispose([x, earlier, result]);
    });

    it('can start again after a function that throws, and does not nest', async () => {
      await assert.rejects(
        profile(() => assert.fail('mine')),
        /mine/,
      );
      await assert.rejects(
        profile(() => profile(() => 0)),
        /already being taken/,
      );
      await assert.rejects(profile(3), /takes a function/);
      await assert.rejects(
        profile(() => 0, { limit: false }),
        /no option 'limit'/,
      );
      assert.deepEqual(await stepsOf(() => 0), []);
    });
  });
}

it('profile() says so when another backend is in use', async () => {
  require('@tensorflow/tfjs-backend-cpu');
  await tf.setBackend('cpu');
  await assert.rejects(
    profile(() => 0),
    /but 'cpu' is in use/,
  );
});
