// Turns the outputs of the two MediaPipe models into faces and landmarks, in the photo's pixels.
import { MODELS } from '../harness/models.mjs';
import { toPhoto } from './region.mjs';

export const DETECTOR = 'facemesh-detection-short';
export const MESH = 'facemesh';

const LANDMARKS = 468;
// A probability of 0.73: stricter than the usual 0.5, because every window is a chance of a false face.
const MIN_LOGIT = 1;

/** The detector predicts from fixed anchors: 2 in each cell of a 16x16 grid, then 6 in each of an 8x8. */
const ANCHORS = [
  { cells: 16, perCell: 2 },
  { cells: 8, perCell: 6 },
].flatMap(({ cells, perCell }) =>
  Array.from({ length: cells * cells * perCell }, (_, index) => {
    const cell = Math.floor(index / perCell);
    return { u: ((cell % cells) + 0.5) / cells, v: (Math.floor(cell / cells) + 0.5) / cells };
  }),
);

/** The faces in the `region` that the detector saw, as regions that are level with the eyes. */
export function decodeFaces([{ shape, values }], region) {
  const { side } = MODELS[DETECTOR];
  const rowLength = shape.at(-1);
  return ANCHORS.map(({ u, v }, index) => {
    const [logit, x, y, width, height, ...points] = values.subarray(
      index * rowLength,
      (index + 1) * rowLength,
    );
    const place = (dx, dy) => toPhoto(region, u + dx / side, v + dy / side);
    const [eye, otherEye] = [place(points[0], points[1]), place(points[2], points[3])];
    const angle = Math.atan2(otherEye.y - eye.y, otherEye.x - eye.x);
    return { ...place(x, y), side: (Math.max(width, height) / side) * region.side, angle, logit };
  }).filter(({ logit }) => logit > MIN_LOGIT);
}

/** Neighbouring anchors and overlapping windows find the same face. Keeps the surest finding of each. */
export function dropDuplicates(candidates) {
  const faces = [];
  for (const face of candidates.toSorted((a, b) => b.logit - a.logit)) {
    if (faces.every(({ x, y, side }) => Math.hypot(x - face.x, y - face.y) > side / 2)) faces.push(face);
  }
  return faces;
}

/** The landmarks of the face in the `region` that the mesh model saw. */
export function decodeLandmarks(outputs, region) {
  const { side } = MODELS[MESH];
  const { values } = outputs.find((output) => output.values.length === LANDMARKS * 3);
  return Array.from({ length: LANDMARKS }, (_, i) =>
    toPhoto(region, values[3 * i] / side, values[3 * i + 1] / side),
  );
}
