// Images as `{width, height, data}` with RGBA bytes. All in plain arithmetic, which every JavaScript
// engine rounds alike, so that every backend in every host is given the very same input.

export function blankImage(width, height) {
  return { width, height, data: new Uint8ClampedArray(width * height * 4) };
}

/** The source pixels [start, end) that target pixel `index` covers: at least one. */
function span(index, sourceSize, targetSize) {
  const start = Math.floor((index * sourceSize) / targetSize);
  return [start, Math.max(start + 1, Math.floor(((index + 1) * sourceSize) / targetSize))];
}

/** Stretches an image to a new size, averaging the pixels that each new one covers. */
export function resize(image, width, height = width) {
  const result = blankImage(width, height);
  for (let y = 0; y < height; y++) {
    const [top, bottom] = span(y, image.height, height);
    for (let x = 0; x < width; x++) {
      const [left, right] = span(x, image.width, width);
      for (let channel = 0; channel < 4; channel++) {
        let sum = 0;
        for (let row = top; row < bottom; row++) {
          for (let column = left; column < right; column++) {
            sum += image.data[(row * image.width + column) * 4 + channel];
          }
        }
        result.data[(y * width + x) * 4 + channel] = sum / ((bottom - top) * (right - left));
      }
    }
  }
  return result;
}

/** The colour channels of an image as a tensor's values, with 0 to 255 mapped onto `range`. */
export function toValues({ width, height, data }, { range: [low, high], dtype, layout }) {
  const pixels = width * height;
  const values = new (dtype === 'int32' ? Int32Array : Float32Array)(pixels * 3);
  const [pixelStride, channelStride] = layout === 'NCHW' ? [1, pixels] : [3, 1];
  for (let pixel = 0; pixel < pixels; pixel++) {
    for (let channel = 0; channel < 3; channel++) {
      const byte = data[pixel * 4 + channel];
      values[pixel * pixelStride + channel * channelStride] = low + (byte * (high - low)) / 255;
    }
  }
  return values;
}

/** A repeatable stream of numbers in [0, 1). */
export function randomStream(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Frame `index` of a made-up video: moving bands of colour under noise, with no two regions alike. */
export function syntheticFrame(index, side) {
  const frame = blankImage(side, side);
  const random = randomStream(index + 1);
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++) {
      const at = (y * side + x) * 4;
      for (let channel = 0; channel < 3; channel++) {
        const phase = x * (2 + channel + index) + y * (5 - 2 * channel) + ((x * y) >> 6) + 97 * index;
        frame.data[at + channel] = Math.abs((phase % 400) - 200) + 55 * random();
      }
      frame.data[at + 3] = 255;
    }
  }
  return frame;
}
