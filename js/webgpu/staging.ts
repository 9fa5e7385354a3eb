/** Brings buffers back from the GPU, through mappable ones that are kept for the next time. */
const MAX_KEPT = 32;
const MAX_KEPT_BYTES = 16 << 20;

export type Download = () => Promise<Uint32Array<ArrayBuffer>>;

export class Staging {
  private readonly spares: GPUBuffer[] = [];

  constructor(private readonly device: GPUDevice) {}

  /** Encodes the copy. Call the result once that has been submitted. */
  download(encoder: GPUCommandEncoder, source: GPUBuffer, bytes: number): Download {
    const size = bytes > MAX_KEPT_BYTES ? bytes : 2 ** Math.max(10, Math.ceil(Math.log2(bytes)));
    const at = this.spares.findIndex((spare) => spare.size === size);
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    const buffer = at >= 0 ? this.spares.splice(at, 1)[0] : this.device.createBuffer({ size, usage });
    encoder.copyBufferToBuffer(source, 0, buffer, 0, bytes);
    return async () => {
      try {
        await buffer.mapAsync(GPUMapMode.READ, 0, bytes);
        const words = new Uint32Array(buffer.getMappedRange(0, bytes).slice(0));
        buffer.unmap();
        if (size > MAX_KEPT_BYTES) buffer.destroy();
        else if (this.spares.push(buffer) > MAX_KEPT) this.spares.shift()?.destroy();
        return words;
      } catch (error) {
        buffer.destroy();
        throw error;
      }
    };
  }

  close(): void {
    for (const buffer of this.spares.splice(0)) buffer.destroy();
  }
}
