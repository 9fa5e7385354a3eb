/** What the two builds of codecs/ have in common. */

// The same numbers as in codecs/run.cc.
export enum Command {
  DecodeJpeg,
  DecodePng,
  DecodeGif,
  DecodeBmp,
  DecodeWebp,
  EncodeJpeg,
  EncodePng,
}

/** The command and its options go in these, and a decoded picture's shape comes back in them. */
export const SLOTS = 16;

export interface CodecHost {
  /** Runs the command in `slots`. The result lies in memory that the next call overwrites. */
  run(slots: Float64Array, input: Uint8Array): Uint8Array;
  /** Lets go of the memory that is kept from one call to the next. */
  release(): void;
}
