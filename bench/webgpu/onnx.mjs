// Writes the ONNX model of one product. The field numbers are those of onnx.proto.

function varint(value) {
  const bytes = [];
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128);
  return Buffer.from([...bytes, rest]);
}

/** A protobuf message from `{field number: value}`. An array is a repeated field. */
function message(fields) {
  const encode = (number, value) =>
    typeof value === 'number'
      ? [varint(number * 8), varint(value)]
      : [varint(number * 8 + 2), varint(Buffer.byteLength(value)), Buffer.from(value)];
  return Buffer.concat(
    Object.entries(fields).flatMap(([number, values]) => [values].flat().flatMap((v) => encode(number, v))),
  );
}

const FLOAT = 1;
const ATTRIBUTE = { int: 2, string: 3, ints: 7 };

function attribute([name, value]) {
  if (typeof value === 'number') return message({ 1: name, 3: value, 20: ATTRIBUTE.int });
  if (typeof value === 'string') return message({ 1: name, 4: value, 20: ATTRIBUTE.string });
  return message({ 1: name, 8: value, 20: ATTRIBUTE.ints });
}

const node = (op, inputs, output, attributes = {}) =>
  message({ 1: inputs, 2: output, 4: op, 5: Object.entries(attributes).map(attribute) });

function valueInfo(name, shape) {
  const dims = shape && { 2: message({ 1: shape.map((size) => message({ 1: size })) }) };
  return message({ 1: name, 2: message({ 1: message({ 1: FLOAT, ...dims }) }) });
}

// ONNX is channels first, and the WebGPU provider channels last. Its own transposes cancel the outer two,
// and the filter's is folded, so that it is timed on the layout that it prefers.
const convolution = ({ stride, groups }) => [
  node('Transpose', ['x'], 'image', { perm: [0, 3, 1, 2] }),
  node('Transpose', ['w'], 'filter', { perm: groups > 1 ? [2, 3, 0, 1] : [3, 2, 0, 1] }),
  node('Conv', ['image', 'filter'], 'planes', {
    auto_pad: 'SAME_UPPER',
    strides: [stride, stride],
    group: groups,
  }),
  node('Transpose', ['planes'], 'y', { perm: [0, 2, 3, 1] }),
];

/** It takes `x` and gives `y`, both laid out as in TensorFlow.js. `weights` are a constant of the model. */
export function onnxModel({ shapes: [x, w], onnx }, weights) {
  const graph = message({
    1: onnx.op === 'Conv' ? convolution(onnx) : node(onnx.op, ['x', 'w'], 'y'),
    2: 'product',
    5: message({ 1: w, 2: FLOAT, 8: 'w', 9: Buffer.from(weights.buffer) }),
    11: valueInfo('x', x),
    12: valueInfo('y'),
  });
  return message({ 1: 8, 7: graph, 8: message({ 2: 17 }) });
}
