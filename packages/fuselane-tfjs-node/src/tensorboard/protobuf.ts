/** Encodes the kinds of Protocol Buffers field that events have. A message is its fields, joined. */

enum Wire {
  Varint = 0,
  Fixed64 = 1,
  Delimited = 2,
  Fixed32 = 5,
}

function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(rest)]);
}

function field(number: number, wire: Wire, ...payload: Uint8Array[]): Buffer {
  return Buffer.concat([varint(number * 8 + wire), ...payload]);
}

export function integer(number: number, value: number): Buffer {
  return field(number, Wire.Varint, varint(value));
}

export function float(number: number, value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeFloatLE(value);
  return field(number, Wire.Fixed32, bytes);
}

export function double(number: number, value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleLE(value);
  return field(number, Wire.Fixed64, bytes);
}

export function message(number: number, fields: Uint8Array[]): Buffer {
  const body = Buffer.concat(fields);
  return field(number, Wire.Delimited, varint(body.length), body);
}

export function text(number: number, value: string): Buffer {
  return message(number, [Buffer.from(value)]);
}
