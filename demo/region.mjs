// A region is a square of a photo, `{x, y, side, angle}`, turned about its centre.
import { blankImage, resize } from '../harness/image.mjs';

/** Where a point of the region, from (0, 0) to (1, 1), lies in the photo. */
export function toPhoto({ x, y, side, angle }, u, v) {
  const [across, down] = [(u - 0.5) * side, (v - 0.5) * side];
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { x: x + across * cos - down * sin, y: y + across * sin + down * cos };
}

/** The region as an image of `size` by `size` pixels, black where it leaves the photo. */
export function crop(photo, region, size) {
  // Sampled finer and then averaged, so that shrinking does not alias.
  const fine = 4 * size;
  const result = blankImage(fine, fine);
  for (let row = 0; row < fine; row++) {
    for (let column = 0; column < fine; column++) {
      const { x, y } = toPhoto(region, (column + 0.5) / fine, (row + 0.5) / fine);
      if (x < 0 || y < 0 || x >= photo.width || y >= photo.height) continue;
      const [from, to] = [Math.floor(y) * photo.width + Math.floor(x), row * fine + column];
      for (let channel = 0; channel < 3; channel++)
        result.data[4 * to + channel] = photo.data[4 * from + channel];
    }
  }
  return resize(result, size);
}

/** The whole photo, and overlapping windows of half its size: the detector sees only large faces. */
export function windows({ width, height }) {
  const side = Math.max(width, height);
  const centres = (length) => {
    const count = Math.max(1, Math.ceil((4 * length) / side) - 1);
    return Array.from({ length: count }, (_, i) => (length * (i + 1)) / (count + 1));
  };
  const halves = centres(height).flatMap((y) =>
    centres(width).map((x) => ({ x, y, side: side / 2, angle: 0 })),
  );
  return [{ x: width / 2, y: height / 2, side, angle: 0 }, ...halves];
}
