/** tfjs-node's decoders. Each goes by the file's contents, so a picture under a wrong name decodes too. */
import { types } from 'node:util';
import { engine, type Tensor, type Tensor3D, type Tensor4D } from '@tensorflow/tfjs';
import { checkOneOf, named, show } from './checks';
import { formatOf, GIF } from './formats';
import { engineKind, run } from './run';

interface Request {
  channels: number;
  /** Whether the result has an axis of frames. With 'if animated', every GIF has, as in tfjs-node. */
  frames: 'always' | 'never' | 'if animated' | 'first';
  /** A GIF has three channels whatever is asked for. */
  gifIgnoresChannels?: boolean;
  /** In the order of `JpegOptions` in codecs/codecs.h. */
  jpeg?: (number | boolean)[];
}

const JPEG_DEFAULTS = [1, true, false, 1, false];

// Not instanceof: under Jest, a Buffer and this module have different Uint8Arrays.
function toBytes(contents: unknown): Uint8Array {
  if (types.isUint8Array(contents)) return contents;
  if (types.isAnyArrayBuffer(contents)) return new Uint8Array(contents);
  throw new Error(`takes a file's bytes as a Uint8Array or Buffer, not ${show(contents)}`);
}

function decode(contents: unknown, request: Request): Tensor {
  const bytes = toBytes(contents);
  const format = formatOf(bytes);
  const wanted = format === GIF && request.gifIgnoresChannels ? 0 : request.channels;
  checkOneOf(`channels of a ${format.name}`, wanted, format.channels);
  const options = [wanted, request.frames === 'first', ...(request.jpeg ?? JPEG_DEFAULTS)];
  const { output, reply } = run(format.command, options, bytes);

  const [frames, ...frameShape] = Array.from(reply.subarray(0, 4), (size) => size | 0);
  if (request.frames === 'never' && frames > 1) {
    throw new Error(`the ${format.name} has ${frames} frames: decode it with decodeImage`);
  }
  const hasFrames =
    request.frames === 'always' || (request.frames === 'if animated' && (format === GIF || frames > 1));
  const values = new Int32Array(output.buffer, output.byteOffset, output.length / 4);
  // Fuselane copies what it is given. Other backends keep the array, which the next picture would overwrite.
  const owned = engineKind() ? values : values.slice();
  return engine().makeTensor(owned, hasFrames ? [frames, ...frameShape] : frameShape, 'int32');
}

/** Gives [height, width, channels]. `ratio` shrinks the picture while it is decoded. */
export function decodeJpeg(
  contents: Uint8Array,
  channels = 0,
  ratio = 1,
  fancyUpscaling = true,
  tryRecoverTruncated = false,
  acceptableFraction = 1,
  dctMethod = '',
): Tensor3D {
  return named('decodeJpeg', () => {
    checkOneOf('ratio', ratio, [1, 2, 4, 8]);
    checkOneOf('dctMethod', dctMethod, ['', 'INTEGER_FAST', 'INTEGER_ACCURATE']);
    if (typeof acceptableFraction !== 'number' || Number.isNaN(acceptableFraction)) {
      throw new Error(`acceptableFraction must be a number, not ${show(acceptableFraction)}`);
    }
    const accurate = dctMethod === 'INTEGER_ACCURATE';
    const jpeg = [ratio, !!fancyUpscaling, !!tryRecoverTruncated, acceptableFraction, accurate];
    return decode(contents, { channels, frames: 'never', jpeg }) as Tensor3D;
  });
}

/** Gives [height, width, channels], of the high byte of a 16-bit sample. */
export function decodePng(contents: Uint8Array, channels = 0, dtype = 'int32'): Tensor3D {
  return named('decodePng', () => {
    checkOneOf('dtype', dtype, ['int32']);
    return decode(contents, { channels, frames: 'never' }) as Tensor3D;
  });
}

/** Gives [height, width, channels]. */
export function decodeBmp(contents: Uint8Array, channels = 0): Tensor3D {
  return named('decodeBmp', () => decode(contents, { channels, frames: 'never' }) as Tensor3D);
}

/** Gives [frames, height, width, 3]. */
export function decodeGif(contents: Uint8Array): Tensor4D {
  return named('decodeGif', () => decode(contents, { channels: 3, frames: 'always' }) as Tensor4D);
}

/** Gives [height, width, channels], or [frames, height, width, channels] for an animation. */
export function decodeWebp(contents: Uint8Array, channels = 0): Tensor3D | Tensor4D {
  return named('decodeWebp', () => decode(contents, { channels, frames: 'if animated' }) as Tensor3D);
}

/**
 * Gives [height, width, channels]. A GIF and an animated WebP give [frames, height, width, channels], or
 * without `expandAnimations` their first frame.
 */
export function decodeImage(
  content: Uint8Array,
  channels = 0,
  dtype = 'int32',
  expandAnimations = true,
): Tensor3D | Tensor4D {
  return named('decodeImage', () => {
    checkOneOf('dtype', dtype, ['int32']);
    const frames = expandAnimations ? 'if animated' : 'first';
    return decode(content, { channels, frames, gifIgnoresChannels: true }) as Tensor3D;
  });
}
