/** tfjs-node's encoders. */
import { Buffer } from 'node:buffer';
import type { Tensor3D } from '@tensorflow/tfjs';
import { checkOneOf, checkRange, named, show } from './checks';
import { Command } from './host';
import { run } from './run';

const XMP_NAMESPACE = 'http://ns.adobe.com/xap/1.0/\0';
const MAX_XMP_BYTES = 65533 - XMP_NAMESPACE.length;
const JPEG_CHANNELS = { '': [1, 3], grayscale: [1], rgb: [3] };

function checkImage(image: Tensor3D, channels: readonly number[]): void {
  if (typeof image?.data !== 'function') throw new Error(`takes a tensor, not ${show(image)}`);
  if (image.rank !== 3 || image.size === 0) {
    throw new Error(`takes a shape of [height, width, channels] with no 0 in it, not [${image.shape}]`);
  }
  checkOneOf("the image's dtype", image.dtype, ['int32', 'float32', 'bool']);
  checkOneOf("the image's channels", image.shape[2], channels);
}

/** `options` are in the order of their struct in codecs/codecs.h. `marker` travels after the pixels. */
async function encode(
  name: string,
  command: Command,
  image: Tensor3D,
  options: (number | boolean)[],
  marker: Uint8Array = new Uint8Array(),
): Promise<Uint8Array> {
  const values = await image.data();
  return named(name, () => {
    // As in tfjs-node, a value loses its fraction and wraps at 256.
    const input = new Uint8Array(values.length + marker.length);
    input.set(values);
    input.set(marker, values.length);
    return new Uint8Array(run(command, [...image.shape, ...options], input).output);
  });
}

/** Takes [height, width, 1 or 3], of values from 0 to 255. */
export async function encodeJpeg(
  image: Tensor3D,
  format: '' | 'grayscale' | 'rgb' = '',
  quality = 95,
  progressive = false,
  optimizeSize = false,
  chromaDownsampling = true,
  densityUnit: 'in' | 'cm' = 'in',
  xDensity = 300,
  yDensity = 300,
  xmpMetadata = '',
): Promise<Uint8Array> {
  const marker = named('encodeJpeg', () => {
    checkOneOf('format', format, Object.keys(JPEG_CHANNELS));
    checkImage(image, JPEG_CHANNELS[format]);
    checkRange('quality', quality, 0, 100);
    checkOneOf('densityUnit', densityUnit, ['in', 'cm']);
    checkRange('xDensity', xDensity, 0, 65535);
    checkRange('yDensity', yDensity, 0, 65535);
    checkRange('the bytes of xmpMetadata', Buffer.byteLength(xmpMetadata), 0, MAX_XMP_BYTES);
    return Buffer.from(xmpMetadata && XMP_NAMESPACE + xmpMetadata);
  });
  const flags = [progressive, optimizeSize, chromaDownsampling, densityUnit === 'cm'].map(Boolean);
  return encode('encodeJpeg', Command.EncodeJpeg, image, [quality, ...flags, xDensity, yDensity], marker);
}

/** Takes [height, width, 1 to 4], of values from 0 to 255. `compression` is zlib's level, or -1 for its default. */
export async function encodePng(image: Tensor3D, compression = 1): Promise<Uint8Array> {
  named('encodePng', () => {
    checkImage(image, [1, 2, 3, 4]);
    checkRange('compression', compression, -1, 9);
  });
  return encode('encodePng', Command.EncodePng, image, [compression]);
}
