// Tiny models, written as the converter writes them.

const TYPES = { float32: 'DT_FLOAT', int32: 'DT_INT32', string: 'DT_STRING' };

function withWeights(modelTopology, shapes, more = {}) {
  const specs = Object.entries(shapes).map(([name, shape]) => ({ name, shape, dtype: 'float32' }));
  const length = specs.reduce((total, { shape }) => total + shape.reduce((a, b) => a * b, 1), 0);
  return {
    json: { modelTopology, weightsManifest: [{ paths: ['weights.bin'], weights: specs }], ...more },
    weights: Buffer.from(Float32Array.from({ length }, (_, i) => Math.sin(i) / 2).buffer),
  };
}

/** A `shape` of undefined has an open rank. */
export function placeholder(name, shape, dtype = 'float32') {
  const stated = shape ? { dim: shape.map((size) => ({ size: `${size}` })) } : { unknownRank: true };
  return { name, op: 'Placeholder', attr: { dtype: { type: TYPES[dtype] }, shape: { shape: stated } } };
}

export const node = (name, op, ...input) => ({ name, op, input, attr: {} });

export function graphModel(nodes, shapes = {}, more = {}) {
  const constants = Object.keys(shapes).map((name) => node(name, 'Const'));
  return withWeights({ node: [...nodes, ...constants], versions: {} }, shapes, more);
}

/** relu(x w + b) */
export const denseGraph = (input = 'x', [rows, depth] = [-1, 6]) =>
  graphModel(
    [
      placeholder(input, [rows, depth]),
      node('product', 'MatMul', input, 'w'),
      node('sum', 'BiasAdd', 'product', 'b'),
      node('y', 'Relu', 'sum'),
    ],
    { w: [depth, 4], b: [4] },
  );

/** One convolution, on an image of any size. Its loss is one that TensorFlow.js lacks. */
export function convLayers() {
  const config = {
    name: 'conv',
    batch_input_shape: [null, null, null, 3],
    filters: 4,
    kernel_size: [3, 3],
    activation: 'relu',
  };
  return withWeights(
    { class_name: 'Sequential', config: { name: 'net', layers: [{ class_name: 'Conv2D', config }] } },
    { 'conv/kernel': [3, 3, 3, 4], 'conv/bias': [4] },
    { trainingConfig: { loss: 'focal', optimizer_config: { class_name: 'Lion', config: {} } } },
  );
}
