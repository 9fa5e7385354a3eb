/** TensorBoard's file format: Event messages in TFRecord frames. The numbers are those of its .proto files. */
import type { Bucket } from './histogram';
import { double, float, integer, message, text } from './protobuf';

const EVENT = { wallTime: 1, step: 2, fileVersion: 3, summary: 5 };
const SUMMARY = { value: 1 };
const VALUE = { tag: 1, simpleValue: 2, tensor: 8, metadata: 9 };
const METADATA = { pluginData: 1, description: 3 };
const PLUGIN_DATA = { name: 1 };
const TENSOR = { dtype: 1, shape: 2, doubleValue: 6 };
const SHAPE = { dim: 2 };
const DIM = { size: 1 };
const DT_DOUBLE = 2;

// CRC-32C, which node:zlib lacks.
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  return crc;
});

function maskedCrc(bytes: Uint8Array): Buffer {
  const crc = ~bytes.reduce((state, byte) => CRC_TABLE[(state ^ byte) & 0xff] ^ (state >>> 8), ~0);
  const masked = Buffer.alloc(4);
  masked.writeUInt32LE((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0);
  return masked;
}

function record(fields: Buffer[]): Buffer {
  const event = Buffer.concat([double(EVENT.wallTime, Date.now() / 1000), ...fields]);
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(event.length));
  return Buffer.concat([length, maskedCrc(length), event, maskedCrc(event)]);
}

export interface Label {
  name: string;
  step: number;
  description?: string;
}

function summaryRecord({ name, step, description }: Label, plugin: string, content: Buffer): Buffer {
  const metadata = message(VALUE.metadata, [
    message(METADATA.pluginData, [text(PLUGIN_DATA.name, plugin)]),
    text(METADATA.description, description ?? ''),
  ]);
  const value = message(SUMMARY.value, [text(VALUE.tag, name), content, metadata]);
  return record([integer(EVENT.step, step), message(EVENT.summary, [value])]);
}

/** The first record of a file. */
export function versionRecord(): Buffer {
  return record([text(EVENT.fileVersion, 'brain.Event:2')]);
}

export function scalarRecord(label: Label, value: number): Buffer {
  return summaryRecord(label, 'scalars', float(VALUE.simpleValue, value));
}

export function histogramRecord(label: Label, buckets: Bucket[]): Buffer {
  const dims = [buckets.length, 3].map((size) => message(SHAPE.dim, [integer(DIM.size, size)]));
  const tensor = message(VALUE.tensor, [
    integer(TENSOR.dtype, DT_DOUBLE),
    message(TENSOR.shape, dims),
    ...buckets.flat().map((value) => double(TENSOR.doubleValue, value)),
  ]);
  return summaryRecord(label, 'histograms', tensor);
}
