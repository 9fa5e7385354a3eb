// Reads a JPEG or a PNG, and writes a PNG.
import { readFileSync, writeFileSync } from 'node:fs';
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import { UserError } from '../scripts/lib/run.mjs';
import { turnUpright } from './orientation.mjs';

function decode(bytes) {
  const signature = bytes.toString('hex', 0, 4);
  if (signature === '89504e47') return PNG.sync.read(bytes);
  if (!signature.startsWith('ffd8')) throw new Error('it is neither a JPEG nor a PNG');
  // The decoder's default limit is too low for a phone's camera.
  const image = jpeg.decode(bytes, { maxMemoryUsageInMB: 2048 });
  return turnUpright(image, image.exifBuffer);
}

export function readPhoto(file) {
  try {
    const { width, height, data } = decode(readFileSync(file));
    return { width, height, data };
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${error.code === 'EISDIR' ? 'it is a folder' : error.message}`);
  }
}

export function writePng(file, { width, height, data }) {
  writeFileSync(file, PNG.sync.write({ width, height, data: Buffer.from(data) }));
}
