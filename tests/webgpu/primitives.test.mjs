// The shaders of crops, warps, scans and gradients, against the CPU engine.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import * as tf from '@tensorflow/tfjs';
import fc from 'fast-check';
import { foPool, qrnn } from 'fuselane';
import { info, listShaders, loadWorkgroups, tuneWorkgroups } from 'fuselane/webgpu';
import {
  array,
  arrays,
  assertClose,
  between,
  EXACT,
  evaluate,
  on,
  pairOf,
  property,
  range,
  toArray,
  toTensor,
} from '../ops/support.mjs';
import { ALL, GPU, startGpu } from './conformance.mjs';
import { workgroupsFile } from './workgroups-file.mjs';

before(async () => {
  tf.env().set('IS_TEST', true);
  assert.ok(await tf.setBackend('fuselane'));
  await startGpu();
});

/** Expects the GPU to give what the CPU engine does, and to hand it `onCpu` primitives. */
function agree(op, inputs, { onCpu = 0, ...options } = {}) {
  const expected = evaluate('fuselane', op, inputs);
  const { cpuPrimitives } = info();
  const actual = evaluate(GPU, op, inputs);
  assert.equal(info().cpuPrimitives - cpuPrimitives, onCpu, 'primitives that ran on the CPU');
  for (const [i, want] of expected.entries())
    assertClose(actual[i], want, { label: `result ${i}`, ...options });
}

/** Each case compiles its own shaders. */
const forAll = (cases, fields, body) => property(fields, body, ALL ? 16 * cases : cases);

const oneOf = fc.constantFrom;
const CHANNELS = oneOf(1, 3, 4, 8, 9);
const SIZE = pairOf(between(1, 9));
const METHOD = oneOf('bilinear', 'nearest');
const BORDERS = ['constant', 'reflect', 'wrap', 'nearest'];
const kernel = (name, inputs, attributes) => tf.engine().runKernel(name, inputs, attributes);

/** Random values with few distinct ones, so that there are ties, and with some that are not finite. */
function tied(make, shape) {
  const result = make.specials(shape);
  result.values = result.values.map((value) => Math.round(2 * value));
  return result;
}

/** The op that gives the gradients of `forward`, with its inputs. */
function gradientOf(forward, inputs, make, depth = 9) {
  const shape = on('fuselane', () => tf.tidy(() => forward(...inputs.map(toTensor)).shape));
  return [(dy, ...tensors) => tf.grads(forward)(tensors, dy), [make.weights(shape, depth), ...inputs]];
}

const crop = (size, method) => (x, boxes, indices) =>
  tf.image.cropAndResize(x, boxes, indices, size, method, -7);

test('crops', () => {
  const fields = { from: SIZE, to: SIZE, channels: CHANNELS, method: METHOD, integer: fc.boolean() };
  forAll(3, fields, ({ from, to, channels, method, integer }, make) => {
    const shape = [2, ...from, channels];
    agree(crop(to, method), [
      integer ? make.ints(shape, 0, 9) : make.floats(shape),
      make.floats([20, 4], -0.3, 1.3),
      make.ints([20], 0, 1),
    ]);
  });
});

test('a crop decides as the CPU does at the edges of the image and of its pixels', () => {
  const edges = [
    0,
    -0,
    1,
    0.5,
    0.25,
    0.1,
    0.3,
    0.9,
    1 / 3,
    -0.5,
    1.5,
    -1e-9,
    1 + 2 ** -23,
    1 - 2 ** -24,
    -40,
    41,
    1e30,
    NaN,
    Infinity,
  ];
  const boxes = edges.flatMap((from) => edges.flatMap((to) => [0, from, 1, to, from, 0, to, 1]));
  const count = boxes.length / 4;
  const make = arrays();
  for (const method of ['bilinear', 'nearest']) {
    for (const [from, to] of [
      [
        [11, 1921],
        [21, 7],
      ],
      ...(ALL
        ? [
            [
              [1, 31],
              [4, 1],
            ],
            [
              [1081, 5],
              [1, 301],
            ],
          ]
        : []),
    ]) {
      agree(crop(to, method), [
        make.floats([1, ...from, 1]),
        array([count, 4], boxes),
        make.ints([count], 0, 0),
      ]);
    }
  }
});

test('warps', () => {
  for (const border of BORDERS) {
    const fields = { from: SIZE, to: SIZE, channels: CHANNELS, method: METHOD, matrices: oneOf(1, 3) };
    forAll(1, fields, ({ from, to, channels, method, matrices }, make) => {
      const entries = make.floats([matrices, 8], -2, 2);
      entries.values = entries.values.map((value, i) => (i % 8 < 6 ? value : value / 50));
      agree(
        (x, m) => tf.image.transform(x, m, method, border, 0.5, to),
        [make.floats([3, ...from, channels]), entries],
      );
    });
  }
});

test('warps at halves of pixels, at the horizon, and by matrices that are not finite', () => {
  const matrices = [
    [1, 0, -0.5, 0, 1, 0.5, 0, 0],
    [3.5, 0, -14, 0, -2.5, 7, 0, 0],
    [1, 0, 0, 0, 1, 0, -0.5, 0],
    [1, 0, NaN, 0, 1, 0, 0, 0],
    [1, 0, 0, 0, 1, Infinity, 0, 0],
    [1, 0, 0, 0, 1, 0, NaN, 0],
  ];
  const inputs = [arrays().floats([6, 4, 5, 3]), array([6, 8], matrices.flat())];
  for (const [i, border] of BORDERS.entries()) {
    for (const method of ALL ? ['nearest', 'bilinear'] : [i % 2 ? 'bilinear' : 'nearest']) {
      agree((x, m) => tf.image.transform(x, m, method, border, 9, [4, 9]), inputs, {
        label: `${border} ${method}`,
      });
    }
  }
});

test('a rotation, a crop and their scaling are two dispatches', () => {
  const make = arrays();
  const { dispatches } = info();
  const align = (x, fill, boxes, indices) => {
    const turned = kernel(
      'RotateWithOffset',
      { image: x.toFloat() },
      { radians: 0.4, fillValue: [1, 2, 3], center: 0.4 },
    );
    return crop([12, 12], 'bilinear')(turned, boxes, indices).div(255).sub(fill);
  };
  agree(align, [
    make.ints([1, 20, 30, 3], 0, 255),
    make.floats([]),
    make.floats([1, 4], 0, 1),
    make.ints([1], 0, 0),
  ]);
  assert.equal(info().dispatches - dispatches, 2);
});

const WINDOWS = {
  size: pairOf(between(7, 12)),
  taps: pairOf(between(1, 4)),
  strides: pairOf(between(1, 3)),
  dilations: pairOf(between(1, 2)),
  pad: oneOf('same', 'valid'),
  channels: CHANNELS,
};

test('the gradients of pooling', () => {
  for (const pool of [tf.maxPool, tf.avgPool]) {
    forAll(2, WINDOWS, ({ size, taps, strides, pad, channels }, make) => {
      agree(...gradientOf((x) => pool(x, taps, strides, pad), [tied(make, [2, ...size, channels])], make));
    });
  }
  // A volume's gradient goes to the last of equal maxima.
  forAll(1, WINDOWS, ({ size, taps, strides, pad, channels }, make) => {
    const pool = (x) => tf.maxPool3d(x, [2, ...taps], [1, ...strides], pad);
    agree(...gradientOf(pool, [tied(make, [1, 3, ...size, channels])], make));
  });
});

test('the places of maxima, of integers too and in windows of nothing but padding', () => {
  const make = arrays();
  const places = (x) => Object.values(tf.maxPoolWithArgmax(x, 2, 1, 3, true));
  agree(places, [make.ints([2, 4, 5, 4], -2, 2)], EXACT);
});

test('morphological dilation and its gradients', () => {
  forAll(2, WINDOWS, ({ size, taps, strides, dilations, pad, channels }, make) => {
    const inputs = [tied(make, [2, ...size, channels]), make.floats([...taps, channels])];
    const dilate = (x, filter) => tf.dilation2d(x, filter, strides, pad, dilations);
    agree(dilate, inputs, EXACT);
    agree(...gradientOf(dilate, inputs, make, 200));
  });
});

test('the gradients of depthwise convolution', () => {
  forAll(2, { ...WINDOWS, batch: oneOf(1, 19), multiplier: between(1, 2) }, (c, make) => {
    const convolve = (x, filter) => tf.depthwiseConv2d(x, filter, c.strides, c.pad);
    const inputs = [
      make.floats([c.batch, ...c.size, c.channels]),
      make.floats([...c.taps, c.channels, c.multiplier]),
    ];
    agree(...gradientOf(convolve, inputs, make, 100 * c.batch));
  });
});

/** The op that gives a convolution's filter gradient, with its inputs. */
function filterGradient(make, { batch, size, taps, strides, pad, channels, outputs }) {
  const filterShape = [...taps, channels, outputs];
  const x = make.floats([batch, ...size, channels]);
  const { outShape } = tf.backend_util.computeConv2DInfo(x.shape, filterShape, strides, 1, pad);
  const op = (x, dy) =>
    kernel('Conv2DBackpropFilter', { x, dy }, { strides, pad, dataFormat: 'NHWC', filterShape });
  return [op, [x, make.weights(outShape, batch * outShape[1] * outShape[2])]];
}

test("the gradient of a convolution's filter", () => {
  forAll(3, { ...WINDOWS, batch: oneOf(1, 2, 29), outputs: oneOf(1, 3, 4, 7, 12) }, (c, make) =>
    agree(...filterGradient(make, c)),
  );
});

// TensorFlow.js's own gradients refuse dilations, but its kernels take them.
test('the gradients of dilated windows', () => {
  forAll(
    1,
    { ...WINDOWS, dilations: oneOf([2, 3], [4, 2]) },
    ({ size, taps, strides, dilations, channels }, make) => {
      const x = make.floats([2, ...size, channels]);
      const dy = make.weights(
        [2, ...size.map((length, axis) => Math.ceil(length / strides[axis])), channels],
        100,
      );
      const filter = make.floats([...taps, channels, 1]);
      const window = { strides, dilations, pad: 'same' };
      const gradients = (x, dy, filter) => [
        kernel('AvgPoolGrad', { input: x, dy }, { ...window, filterSize: taps }),
        kernel('Conv2DBackpropFilter', { x, dy }, { ...window, filterShape: [...taps, channels, channels] }),
        kernel('DepthwiseConv2dNativeBackpropFilter', { x, dy }, { ...window, filterShape: filter.shape }),
        kernel('DepthwiseConv2dNativeBackpropInput', { dy, filter }, { ...window, inputShape: x.shape }),
      ];
      agree(gradients, [x, dy, filter]);
    },
  );
});

const LINES = { outer: between(1, 3), length: oneOf(1, 2, 7, 70, 333), inner: CHANNELS };

test('running sums and products', () => {
  const fields = { ...LINES, exclusive: fc.boolean(), reverse: fc.boolean(), integer: fc.boolean() };
  for (const scan of [tf.cumsum, tf.cumprod]) {
    forAll(3, fields, ({ outer, length, inner, exclusive, reverse, integer }, make) => {
      const shape = [outer, length, inner];
      const x = integer
        ? make.ints(shape)
        : scan === tf.cumsum
          ? make.floats(shape)
          : make.floats(shape, 0.8, 1.2);
      // Odd factors never wrap to a product of 0.
      if (integer) x.values = x.values.map((value) => value | 1);
      agree((x) => scan(x, 1, exclusive, reverse), [x]);
    });
  }
});

const repeated = (length, value) => array([length], new Float32Array(length).fill(value));

test('a long running sum stays accurate, and an infinite one stays infinite', () => {
  const x = repeated(300_000, 0.1);
  x.values[299_000] = Infinity;
  agree((x) => tf.cumsum(x), [x], { tolerance: 1e-6 });
});

test('a running product that has met a zero never overflows', () => {
  const x = repeated(1000, 1e10);
  x.values[0] = 0;
  agree((x) => tf.cumprod(x), [x], EXACT);
});

function foPoolGradient(make, { outer, length, inner, timeMajor, withState }) {
  const shape = timeMajor ? [length, outer, inner] : [outer, length, inner];
  const inputs = [
    make.floats(shape),
    make.floats(shape, 0, 0.3),
    ...(withState ? [make.floats([outer, inner])] : []),
  ];
  return gradientOf((x, forget, state) => foPool(x, forget, state, timeMajor), inputs, make);
}

test('the gradient of fo-pooling', () => {
  forAll(2, { ...LINES, timeMajor: fc.boolean(), withState: fc.boolean() }, (c, make) =>
    agree(...foPoolGradient(make, c)),
  );
});

// Only the C ABI has this attribute.
test('fo-pooling in reverse, and its gradient', () => {
  const make = arrays();
  const apply = (op, inputs) =>
    tf
      .backend()
      .applyAll(op, inputs, { reverse: 1 })
      .map((result) => tf.engine().makeTensorFromTensorInfo(result));
  const both = (x, forget, dc, state) => {
    const [c] = apply('fo_pool', [x, forget, state]);
    return [c, ...apply('fo_pool_gradient', [x, forget, c, dc, state])];
  };
  const shape = [2, 37, 4];
  agree(both, [make.floats(shape), make.floats(shape, 0, 0.3), make.floats(shape), make.floats([2, 4])]);
});

const segmentSum = (segments) => (x, ids) => tf.unsortedSegmentSum(x, ids, segments);

test('sums of listed rows', () => {
  forAll(
    3,
    { ...LINES, segments: between(1, 9), integer: fc.boolean() },
    ({ length, inner, segments, integer }, make) => {
      const x = integer ? make.ints([length, inner]) : make.floats([length, inner]);
      agree(segmentSum(segments), [x, make.ints([length], -1, segments - 1)]);
    },
  );
  forAll(2, { from: SIZE, to: SIZE, channels: CHANNELS }, ({ from, to, channels }, make) => {
    agree(...gradientOf((x) => tf.image.resizeBilinear(x, to), [make.floats([2, ...from, channels])], make));
  });
});

test('inputs of one element', () => {
  const make = arrays();
  const one = make.floats([1, 1, 1, 1]);
  agree(crop([2, 3], 'bilinear'), [one, make.floats([1, 4]), make.ints([1], 0, 0)]);
  agree(segmentSum(2), [make.floats([1]), make.ints([1], 1, 1)]);
  agree(...foPoolGradient(make, { outer: 1, length: 1, inner: 1, withState: true }));
  agree(
    ...filterGradient(make, {
      batch: 1,
      size: [1, 1],
      taps: [1, 1],
      strides: 1,
      pad: 'same',
      channels: 1,
      outputs: 1,
    }),
  );
});

test('what would be too long a loop is shared out, or else left to the CPU', () => {
  const make = arrays();
  const x = repeated(70_000, 0.1);
  agree(segmentSum(1), [x, make.ints(x.shape, 0, 0)]);
  // These two have one plan. Only the lists differ.
  agree(segmentSum(5), [x, make.ints(x.shape, 0, 4)]);
  agree(segmentSum(5), [x, make.ints(x.shape, 2, 2)], { onCpu: 1 });
  agree((x) => tf.cumprod(x), [repeated(70_000, 1.00001)], { onCpu: 1 });
});

test("a pool's loops do not run inside those of a long sum", () => {
  const make = arrays();
  const ids = make.ints([16_000], 0, 0);
  const sum = (x, ids) => segmentSum(2000)(tf.avgPool(x, 7, 1, 'same').reshape([-1]), ids);
  agree(sum, [make.floats([1, 100, 160, 1], 0, 1), ids]);
});

const ODD_SIZES = [
  [3, 5, 2],
  [1, 1, 1],
  [7, 1, 1],
  [1, 3, 64],
  [2, 127, 1],
];
const TILES = [
  { rows: 8, vectors: 2 },
  { rows: 3, vectors: 1 },
  { rows: 4, vectors: 3 },
  { rows: 1, vectors: 8 },
];
const CONVOLUTION = { batch: 11, size: [10, 21], taps: [3, 1], strides: [1, 2], pad: 'same' };
const SCHEMES = {
  crop: (make, c) => [
    crop([5, 6], 'bilinear'),
    [make.floats([2, 7, 8, c]), make.floats([9, 4], 0, 1), make.ints([9], 0, 1)],
  ],
  warp: (make, c) => [(x) => tf.image.rotateWithOffset(x, 1), [make.floats([1, 17, 18, c])]],
  scan: (make, c) => [(x) => tf.cumsum(x, 1, true, true), [make.floats([5, 101, c])]],
  whole_scan: (make, c) => [(x) => tf.cumprod(x, 1), [make.floats([5, 101, c], 0.8, 1.2)]],
  fo_pool_gradient: (make, inner) => foPoolGradient(make, { outer: 5, length: 101, inner, withState: true }),
  sum_rows: (make, c) => [segmentSum(5), [make.floats([301, c]), make.ints([301], 0, 3)]],
  tap_sums: (make, c) => [
    (x, dy) =>
      kernel(
        'DepthwiseConv2dNativeBackpropFilter',
        { x, dy },
        { strides: 1, dilations: 1, pad: 'same', filterShape: [3, 2, c, 1] },
      ),
    [make.floats([7, 9, 11, c]), make.weights([7, 9, 11, c], 700)],
  ],
  filter_gradient: (make, c) => filterGradient(make, { ...CONVOLUTION, channels: c, outputs: c }),
};

for (const [name, makeCase] of Object.entries(SCHEMES)) {
  test(`${name} is right at any workgroup size`, async (t) => {
    t.after(() => loadWorkgroups(null));
    for (const i of range(0, ALL ? 2 * ODD_SIZES.length - 1 : name === 'filter_gradient' ? 1 : 0)) {
      const [op, inputs] = makeCase(arrays(i), i % 2 ? 5 : 12);
      const shader = async () =>
        (await listShaders(() => op(...inputs.map(toTensor)))).find(({ key }) => key.startsWith(`${name} `));
      const size = ODD_SIZES[i % ODD_SIZES.length];
      const { vendor, architecture } = info().adapter;
      const workgroups = [{ key: (await shader()).key, size, tile: TILES[i % TILES.length] }];
      loadWorkgroups(workgroupsFile([{ name: 'any', vendor, architecture, workgroups }]));
      assert.deepEqual((await shader()).size, size);
      agree(op, inputs, { label: `at ${size}` });
    }
  });
}

test('the tuner can try every candidate of these schemes', { skip: !ALL }, async () => {
  const cases = Object.values(SCHEMES).map((makeCase) => makeCase(arrays(), 12));
  const tuned = new Set();
  await tuneWorkgroups(() => cases.flatMap(([op, inputs]) => op(...inputs.map(toTensor))), {
    onProgress: ({ shader }) => tuned.add(shader.key.split(' ')[0]),
  });
  for (const name of Object.keys(SCHEMES)) assert.ok(tuned.has(name), name);
});

/** The losses of two Adam steps and the weights after them. `around` runs each step. */
function train(around) {
  const model = tf.sequential({
    layers: [
      tf.layers.conv2d({
        inputShape: [12, 8, 3],
        filters: 4,
        kernelSize: 3,
        padding: 'same',
        activation: 'relu',
      }),
      tf.layers.maxPooling2d({ poolSize: 2 }),
      tf.layers.reshape({ targetShape: [6, 16] }),
      qrnn({ units: 4 }),
    ],
  });
  const make = arrays();
  const variables = model.trainableWeights.map((weight) => weight.read());
  for (const variable of variables) variable.assign(toTensor(make.floats(variable.shape, -0.4, 0.4)));
  const [x, y] = [make.floats([4, 12, 8, 3]), make.floats([4, 4])].map(toTensor);
  const optimizer = tf.train.adam(0.01, 0.9, 0.999, 1e-3);
  const loss = () => model.apply(x, { training: true }).squaredDifference(y).mean();
  const losses = range(1, 2).map(() => around(() => toArray(optimizer.minimize(loss, true, variables))));
  const results = [...losses, ...variables.map(toArray)];
  optimizer.dispose();
  model.dispose();
  return results;
}

test('an Adam step through a convolution, a pool and a QRNN downloads only its loss', () => {
  const expected = on('fuselane', () => tf.tidy(() => train((step) => step())));
  const counted = (step) => {
    const start = info();
    const loss = step();
    const end = info();
    assert.deepEqual([end.cpuPrimitives - start.cpuPrimitives, end.downloads - start.downloads], [0, 1]);
    return loss;
  };
  for (const [i, result] of tf.tidy(() => train(counted)).entries())
    assertClose(result, expected[i], { label: `result ${i}` });
});
