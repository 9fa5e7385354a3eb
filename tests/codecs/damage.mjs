// Ways to spoil a picture.
import { crc32 } from 'node:zlib';

/** A copy with the PNG's checksums made right, so that a change gets past them. */
export function withPngChecksums(file) {
  const copy = Buffer.from(file);
  for (let at = 8; at + 12 <= copy.length; ) {
    const end = at + 8 + copy.readUInt32BE(at);
    if (end + 4 > copy.length) break;
    copy.writeUInt32BE(crc32(copy.subarray(at + 4, end)), end);
    at = end + 4;
  }
  return copy;
}

const SIZE_WRITERS = {
  jpg(file, width, height) {
    const frame = file.findIndex((byte, i) => byte === 0xff && [0xc0, 0xc2].includes(file[i + 1]));
    file.writeUInt16BE(height, frame + 5);
    file.writeUInt16BE(width, frame + 7);
  },
  png(file, width, height) {
    file.writeUInt32BE(width, 16);
    file.writeUInt32BE(height, 20);
    withPngChecksums(file).copy(file);
  },
  gif(file, width, height) {
    file.writeUInt16LE(width, 6);
    file.writeUInt16LE(height, 8);
  },
  bmp(file, width, height) {
    file.writeInt32LE(width, 18);
    file.writeInt32LE(height, 22);
  },
  // Of an animation's canvas.
  webp(file, width, height) {
    file.writeUIntLE(width - 1, 24, 3);
    file.writeUIntLE(height - 1, 27, 3);
  },
};

/** A copy whose header claims another size. */
export function claiming(name, file, width, height) {
  const copy = Buffer.from(file);
  SIZE_WRITERS[name.split('.').at(-1)](copy, width, height);
  return copy;
}

/** A copy with a few bytes changed, dropped or repeated. Half of the changes fall in the header. */
export function mutated(name, file, random) {
  const below = (limit) => Math.floor(random() * limit);
  let copy = Buffer.from(file);
  for (let changes = 1 + below(3); changes > 0; changes--) {
    const at = below(random() < 0.5 ? Math.min(copy.length, 200) : copy.length);
    const kind = below(6);
    if (kind < 4) copy[at] = [copy[at] ^ (1 << below(8)), below(256), 0, 255][kind];
    else copy = Buffer.concat([copy.subarray(0, at), copy.subarray(kind === 4 ? at + below(16) : below(at))]);
  }
  return name.endsWith('.png') ? withPngChecksums(copy) : copy;
}
