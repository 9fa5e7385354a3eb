// TensorFlow's definition of a sliding window, in the terms of TF.js's attributes.

/** Along one spatial `axis` (0 or 1): the number of outputs, and the input that a tap reads, or -1. */
export function slide(size, taps, axis, { strides = 1, dilations = 1, pad, dimRoundingMode = 'floor' }) {
  const stride = strides[axis] ?? strides;
  const dilation = dilations[axis] ?? dilations;
  const span = (taps - 1) * dilation + 1;
  let [before, after] = [0, 0];
  if (Array.isArray(pad)) [before, after] = pad[axis + 1];
  if (typeof pad === 'number') [before, after] = [pad, pad];
  let outputs = Math.max(Math[dimRoundingMode]((size + before + after - span) / stride + 1), 0);
  if (pad === 'same') {
    outputs = Math.ceil(size / stride);
    before = Math.floor(Math.max((outputs - 1) * stride + span - size, 0) / 2);
  }
  const source = (output, tap) => {
    const index = output * stride + tap * dilation - before;
    return index >= 0 && index < size ? index : -1;
  };
  return { outputs, source };
}
