/**
 * Reads a buffer without yielding. WebGPU has no such call, but drawing its canvas on a 2-D one waits for the
 * GPU. The canvas is opaque, since alpha would round the colours, so a pixel carries three bytes.
 *
 * Errors are told only to promises. So each pass adds one to a tally on the GPU, which heads every picture:
 * a pass that was dropped leaves it short, and a lost device leaves the picture blank or stale.
 */
import type { Witness } from './runner';

const WIDTH = 512;
const MAX_HEIGHT = 2048;
const HEAD_WORDS = 2;
const MAX_WORDS = (WIDTH * MAX_HEIGHT * 3) / 4 - HEAD_WORDS;

const COUNT = `@group(0) @binding(0) var<storage, read_write> tally: u32;
@compute @workgroup_size(1) fn main() { tally += 1u; }`;

const PAINT = `struct Request { serial: u32, first: u32 }
@group(0) @binding(0) var<uniform> request: Request;
@group(0) @binding(1) var<storage, read> tally: u32;
@group(0) @binding(2) var<storage, read> data: array<u32>;

fn byte_at(at: u32) -> u32 {
  var word = data[request.first + max(at / 4u, ${HEAD_WORDS}u) - ${HEAD_WORDS}u];
  if (at < 8u) { word = select(request.serial, tally, at < 4u); }
  return (word >> (at % 4u * 8u)) & 255u;
}
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
  return vec4(select(-1.0, 3.0, i == 1u), select(-1.0, 3.0, i == 2u), 0.0, 1.0);
}
@fragment fn pixel(@builtin(position) place: vec4f) -> @location(0) vec4f {
  let at = (u32(place.y) * ${WIDTH}u + u32(place.x)) * 3u;
  return vec4f(vec4(byte_at(at), byte_at(at + 1u), byte_at(at + 2u), 255u)) / 255.0;
}`;

export class CanvasReader implements Witness {
  /** Why the work so far cannot be trusted, where that is known without a read. */
  fault?: Error;
  private readonly canvas = new OffscreenCanvas(WIDTH, 1);
  private readonly context = this.canvas.getContext('webgpu') as GPUCanvasContext;
  private readonly copy = new OffscreenCanvas(WIDTH, 1).getContext('2d', {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  private readonly tally: GPUBuffer;
  private readonly request: GPUBuffer;
  private readonly counting: GPUBindGroup;
  private passes = 0;
  private serial = 0;
  private forgiven?: number;

  constructor(
    private readonly device: GPUDevice,
    private readonly counter: GPUComputePipeline,
    private readonly painter: GPURenderPipeline,
  ) {
    this.context.configure({ device, format: 'rgba8unorm', alphaMode: 'opaque' });
    this.tally = device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST });
    this.request = device.createBuffer({ size: 8, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
    this.counting = this.bind(counter, [this.tally]);
  }

  count(pass: GPUComputePassEncoder): void {
    pass.setPipeline(this.counter);
    pass.setBindGroup(0, this.counting);
    pass.dispatchWorkgroups(1);
    this.passes = (this.passes + 1) >>> 0;
  }

  begin(batch: number): void {
    if (this.forgiven === undefined || batch <= this.forgiven) return;
    this.fault = this.forgiven = undefined;
    this.device.queue.writeBuffer(this.tally, 0, Uint32Array.of(this.passes));
  }

  spoil(error: Error): void {
    this.fault ??= error;
  }

  /** What fails up to this batch has been reported, and is not to be held against later ones. */
  forgive(batch: number): void {
    this.forgiven = batch;
  }

  /** Until the GPU has done all that was submitted. A failure is left for the next read to find. */
  wait(): void {
    this.paint(this.tally, 0, HEAD_WORDS);
  }

  close(): void {
    this.context.unconfigure();
    this.tally.destroy();
    this.request.destroy();
  }

  /** Throws if the device has dropped a pass, or is lost. */
  read(buffer: GPUBuffer, words: number): Uint32Array<ArrayBuffer> {
    const result = new Uint32Array(words);
    for (let first = 0; first < words; first += MAX_WORDS) {
      const count = Math.min(words - first, MAX_WORDS);
      const picture = this.paint(buffer, first, HEAD_WORDS + count);
      if (picture[1] !== this.serial)
        throw new Error('it gave no answer, so its device is lost or out of memory');
      if (picture[0] !== this.passes) throw new Error('it is most likely out of memory');
      result.set(picture.subarray(HEAD_WORDS, HEAD_WORDS + count), first);
    }
    return result;
  }

  private bind(pipeline: GPUPipelineBase, buffers: GPUBuffer[]): GPUBindGroup {
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    return this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  }

  private paint(buffer: GPUBuffer, first: number, words: number): Uint32Array {
    const { device, canvas, copy } = this;
    const height = Math.ceil((words * 4) / (WIDTH * 3));
    // Resizing makes new textures, so the canvases stay as they are while they nearly fit.
    if (height > canvas.height || 8 * Math.max(height, 8) < canvas.height)
      canvas.height = copy.canvas.height = height;
    this.serial = (this.serial % 0xffffffff) + 1;
    device.queue.writeBuffer(this.request, 0, Uint32Array.of(this.serial, first));
    const encoder = device.createCommandEncoder();
    const view = this.context.getCurrentTexture().createView();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }] });
    pass.setPipeline(this.painter);
    pass.setBindGroup(0, this.bind(this.painter, [this.request, this.tally, buffer]));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);

    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, WIDTH, height);
    const pixels = new Uint32Array(data.buffer);
    // Four pixels become three words, in place.
    for (let from = 0, to = 0; to < words; from += 4, to += 3) {
      const a = pixels[from],
        b = pixels[from + 1],
        c = pixels[from + 2],
        d = pixels[from + 3];
      pixels[to] = (a & 0xffffff) | (b << 24);
      pixels[to + 1] = ((b >>> 8) & 0xffff) | (c << 16);
      pixels[to + 2] = ((c >>> 16) & 0xff) | (d << 8);
    }
    return pixels;
  }
}

/** Some browsers give blank pictures, and some add noise against fingerprinting. */
function isFaithful(device: GPUDevice, reader: CanvasReader): boolean {
  const words = Uint32Array.from({ length: 48 << 10 }, (_, i) => Math.imul(i + 1, 0x9e3779b1));
  const buffer = device.createBuffer({
    size: words.byteLength,
    usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST,
  });
  try {
    device.queue.writeBuffer(buffer, 0, words);
    return [words.length, 16].every((count) =>
      reader.read(buffer, count).every((word, i) => word === words[i]),
    );
  } finally {
    buffer.destroy();
  }
}

/** Nothing where this browser's canvases cannot be trusted with data. */
export async function openCanvasReader(device: GPUDevice): Promise<CanvasReader | undefined> {
  let reader: CanvasReader | undefined;
  device.pushErrorScope('validation');
  try {
    const module = device.createShaderModule({ code: PAINT });
    const [counter, painter] = await Promise.all([
      device.createComputePipelineAsync({
        layout: 'auto',
        compute: { module: device.createShaderModule({ code: COUNT }), entryPoint: 'main' },
      }),
      device.createRenderPipelineAsync({
        layout: 'auto',
        vertex: { module, entryPoint: 'corner' },
        fragment: { module, entryPoint: 'pixel', targets: [{ format: 'rgba8unorm' }] },
      }),
    ]);
    reader = new CanvasReader(device, counter, painter);
    if (isFaithful(device, reader)) return reader;
  } catch {
    // A blank picture throws, and so does a browser that has no OffscreenCanvas.
  } finally {
    device.popErrorScope().catch(() => {});
  }
  reader?.close();
  return undefined;
}
