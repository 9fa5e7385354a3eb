// Phones store a portrait on its side with an Exif note saying so, and the detector finds no sideways face.
import { blankImage } from '../harness/image.mjs';

const ORIENTATION_TAG = 0x0112;

/** Exif's orientation, 1 to 8. It is 1, upright, where the note is missing or cut short. */
function readOrientation(exif) {
  if (!exif) return 1;
  // jpeg-js leaves one byte of padding before the TIFF header.
  const tiff = new DataView(Uint8Array.from(exif.subarray(1)).buffer);
  try {
    const isLittleEndian = tiff.getUint8(0) === 0x49;
    const read16 = (offset) => tiff.getUint16(offset, isLittleEndian);
    const directory = tiff.getUint32(4, isLittleEndian);
    const entries = Array.from({ length: read16(directory) }, (_, i) => directory + 2 + 12 * i);
    const entry = entries.find((offset) => read16(offset) === ORIENTATION_TAG);
    return entry ? read16(entry + 8) : 1;
  } catch {
    return 1;
  }
}

export function turnUpright(image, exif) {
  const orientation = readOrientation(exif);
  if (orientation < 2 || orientation > 8) return image;
  const swapsAxes = orientation >= 5;
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const upright = swapsAxes ? blankImage(image.height, image.width) : blankImage(image.width, image.height);
  for (let y = 0; y < image.height; y++) {
    for (let x = 0; x < image.width; x++) {
      const [u, v] = [flipsX ? image.width - 1 - x : x, flipsY ? image.height - 1 - y : y];
      const [from, to] = [y * image.width + x, swapsAxes ? u * upright.width + v : v * upright.width + u];
      for (let channel = 0; channel < 4; channel++)
        upright.data[4 * to + channel] = image.data[4 * from + channel];
    }
  }
  return upright;
}
