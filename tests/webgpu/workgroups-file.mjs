// Writes workgroups files from the table layout alone, so that the tests do not check our C++ against itself.
import { Builder } from 'flatbuffers';

/**
 * The bytes of a file that holds `devices`, each `{ name, vendor, architecture, workgroups }`, whose workgroups
 * are `{ size: [x, y, z], nodes, key, tile: { rows, vectors, shared } }`. Whatever is left out is not written:
 * with only `name`, `size` and `nodes`, and no `version`, the file has only TFLite's fields.
 */
export function workgroupsFile(devices, { version, identifier = 'AFFL' } = {}) {
  const builder = new Builder();
  const optional = (value, write) => (value === undefined ? undefined : write(value));
  const string = (text) => builder.createString(text);
  const offset = (target) => optional(target, () => (slot) => builder.addFieldOffset(slot, target, 0));
  const uint32 = (value) => optional(value, () => (slot) => builder.addFieldInt32(slot, value, 0));
  const bool = (value) => optional(value, () => (slot) => builder.addFieldInt8(slot, Number(value), 0));

  /** `fields` are in slot order. */
  const table = (...fields) => {
    builder.startObject(fields.findLastIndex(Boolean) + 1);
    for (const [slot, add] of fields.entries()) add?.(slot);
    return builder.endObject();
  };
  const vector = (items, add) => {
    builder.startVector(4, items.length, 4);
    for (const item of items.toReversed()) add(item);
    return builder.endVector();
  };
  const tables = (items, write) => vector(items.map(write), (target) => builder.addOffset(target));

  const workgroup = ({ size, nodes, key, tile }) =>
    table(
      offset(optional(size, () => table(...size.map(uint32)))),
      offset(optional(nodes, () => vector(nodes, (node) => builder.addInt32(node)))),
      offset(optional(key, string)),
      offset(optional(tile, () => table(uint32(tile.rows), uint32(tile.vectors), bool(tile.shared)))),
    );
  const device = ({ name, workgroups, vendor, architecture }) =>
    table(
      offset(optional(name, string)),
      offset(optional(workgroups, () => tables(workgroups, workgroup))),
      offset(optional(vendor, string)),
      offset(optional(architecture, string)),
    );

  const custom = optional(devices, () => table(offset(tables(devices, device))));
  builder.finish(table(offset(custom), uint32(version)), identifier);
  return builder.asUint8Array().slice();
}
