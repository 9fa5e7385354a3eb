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
const ATTRIBUTE = { int: 2, ints: 7 };

function attribute([name, value]) {
  if (typeof value === 'number') return message({ 1: name, 3: value, 20: ATTRIBUTE.int });
  return message({ 1: name, 8: value, 20: ATTRIBUTE.ints });
}

const node = (op, inputs, output, attributes = {}) =>
  message({ 1: inputs, 2: output, 4: op, 5: Object.entries(attributes).map(attribute) });

function valueInfo(name, shape) {
  const dims = shape && { 2: message({ 1: shape.map((size) => message({ 1: size })) }) };
  return message({ 1: name, 2: message({ 1: message({ 1: FLOAT, ...dims }) }) });
}

// With `auto_pad`, the provider would transpose the filter again on every run.
function samePads(side, kernel, stride) {
  const total = Math.max((Math.ceil(side / stride) - 1) * stride + kernel - side, 0);
  const [before, after] = [Math.floor(total / 2), Math.ceil(total / 2)];
  return [before, before, after, after];
}

// ONNX is channels first, and the WebGPU provider channels last. Its own transposes cancel the outer two,
// so that it is timed on the layout that it prefers.
const convolution = ({ stride, groups }, [, side], [kernel]) => [
  node('Transpose', ['x'], 'image', { perm: [0, 3, 1, 2] }),
  node('Conv', ['image', 'w'], 'planes', {
    pads: samePads(side, kernel, stride),
    strides: [stride, stride],
    group: groups,
  }),
  node('Transpose', ['planes'], 'y', { perm: [0, 2, 3, 1] }),
];

/** From [height, width, in, out] to [out, in, height, width]. A depthwise filter's channels are its `out`. */
function channelsFirst([height, width, from, to], groups, values) {
  const [taps, inputs] = [height * width, from / groups];
  const outputs = to * groups;
  const valueAt = (_, i) => {
    const [tap, input, output] = [i % taps, Math.floor(i / taps) % inputs, Math.floor(i / taps / inputs)];
    return values[(tap * inputs + input) * outputs + output];
  };
  return [[outputs, inputs, height, width], values.map(valueAt)];
}

/** It takes `x` and gives `y`, both laid out as in TensorFlow.js. `weights` are a constant of the model. */
export function onnxModel({ shapes: [x, w], onnx }, weights) {
  const [shape, values] = onnx.op === 'Conv' ? channelsFirst(w, onnx.groups, weights) : [w, weights];
  const graph = message({
    1: onnx.op === 'Conv' ? convolution(onnx, x, w) : node(onnx.op, ['x', 'w'], 'y'),
    2: 'product',
    5: message({ 1: shape, 2: FLOAT, 8: 'w', 9: Buffer.from(values.buffer) }),
    11: valueInfo('x', x),
    12: valueInfo('y'),
  });
  return message({ 1: 8, 7: graph, 8: message({ 2: 17 }) });
}
