/** The codecs as a Node addon. */
import { Buffer } from 'node:buffer';
import { createRequire } from 'node:module';
import type { CodecHost } from './host';

interface Addon {
  run(slots: Float64Array, input: Uint8Array, allocate: (bytes: number) => Uint8Array): Uint8Array;
}

export class NativeHost implements CodecHost {
  // Throws where the package has no addon that this system can load.
  private readonly addon: Addon = createRequire(__filename)(
    `./codecs/${process.platform}-${process.arch}/codecs.node`,
  );
  private kept?: Uint8Array;

  run(slots: Float64Array, input: Uint8Array): Uint8Array {
    return this.addon.run(slots, input, (bytes) => {
      // Faulting new pages in would take as long as decoding into them.
      if (!this.kept || this.kept.length < bytes) this.kept = Buffer.allocUnsafeSlow(bytes);
      return this.kept.subarray(0, bytes);
    });
  }

  release(): void {
    this.kept = undefined;
  }
}
