// Draws faces onto the photo itself.
import { toPhoto } from './region.mjs';

const OUTLINE = [255, 214, 0, 255];
const LANDMARK = [0, 255, 170, 255];

function dot(photo, { x, y }, radius, colour) {
  const [left, right] = [Math.max(0, Math.floor(x - radius)), Math.min(photo.width - 1, x + radius)];
  const [top, bottom] = [Math.max(0, Math.floor(y - radius)), Math.min(photo.height - 1, y + radius)];
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      if (Math.hypot(column - x, row - y) <= radius) photo.data.set(colour, 4 * (row * photo.width + column));
    }
  }
}

export function drawFace(photo, region, landmarks) {
  const radius = Math.max(0.75, region.side / 140);
  for (let t = 0; t < 1; t += 1 / region.side) {
    const edges = [
      toPhoto(region, t, 0),
      toPhoto(region, 1, t),
      toPhoto(region, t, 1),
      toPhoto(region, 0, t),
    ];
    for (const point of edges) dot(photo, point, 1.5 * radius, OUTLINE);
  }
  for (const point of landmarks) dot(photo, point, radius, LANDMARK);
}
