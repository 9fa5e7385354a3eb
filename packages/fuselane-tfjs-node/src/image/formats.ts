/** Tells a picture's format from its first bytes. */
import { Buffer } from 'node:buffer';
import { Command } from './host';

export interface Format {
  name: string;
  signature: RegExp;
  command: Command;
  channels: readonly number[];
}

const format = (name: string, signature: RegExp, command: Command, channels: number[]): Format => ({
  name,
  signature,
  command,
  channels,
});

export const GIF = format('GIF', /^GIF8/, Command.DecodeGif, [0, 3]);
const FORMATS = [
  format('JPEG', /^\xff\xd8\xff/, Command.DecodeJpeg, [0, 1, 3]),
  format('PNG', /^\x89PNG/, Command.DecodePng, [0, 1, 3, 4]),
  GIF,
  format('BMP', /^BM/, Command.DecodeBmp, [0, 3, 4]),
  format('WebP', /^RIFF.{4}WEBP/s, Command.DecodeWebp, [0, 3, 4]),
];

/** What arrives in place of a picture: other formats under a .jpg name, and downloads that went wrong. */
const LOOKALIKES: [RegExp, string][] = [
  [/^$/, 'it is empty'],
  [/^.{4}ftypavi[fs]/s, 'it is an AVIF'],
  [/^.{4}ftyp(hei|hev|mif1|msf1)/s, 'it is a HEIC'],
  [/^(II\*\0|MM\0\*)/, 'it is a TIFF'],
  [/^%PDF/, 'it is a PDF'],
  [/^(\xef\xbb\xbf)?\s*</, 'it is HTML, SVG or other XML'],
  [/^(data:|\/9j\/|iVBORw|R0lGOD|UklGR)/, 'it is still base64 text or a data: URL'],
];

export function formatOf(bytes: Uint8Array): Format {
  const start = Buffer.from(bytes.subarray(0, 16));
  const text = start.toString('latin1');
  const found = FORMATS.find(({ signature }) => signature.test(text));
  if (found) return found;
  const cause =
    LOOKALIKES.find(([signature]) => signature.test(text))?.[1] ??
    `its ${bytes.length} bytes start with ${start.toString('hex', 0, 8)}`;
  // Programs match on tfjs-node's words, so they stay as they are.
  throw new Error(
    `Expected image (BMP, JPEG, PNG, or GIF), but got unsupported image type: it is no WebP either, ${cause}`,
  );
}
