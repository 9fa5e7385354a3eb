/** The Node addon as a host. */
import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type Host, MAILBOX_SLOTS, newArray, type Words, type WordsType } from './host';

interface Addon {
  open(): (mailbox: Float64Array, source?: Words, target?: Words) => void;
}

const PLATFORM = `${process.platform}-${process.arch}`;

/** Asked before loading: with Alpine's glibc shims the addon may load, on a C library that it was not built for. */
function runsOnMusl(): boolean {
  try {
    return /\/(ld-musl-[^/]+|[^/]+-linux-musl\/libc\.so)$/m.test(readFileSync('/proc/self/maps', 'latin1'));
  } catch {
    // Not Linux, or a sandbox that hides /proc. The loader then has the last word.
    return false;
  }
}

/** Linux maps a cut library without a check, and the first use of the missing part kills the process. */
function isCutShort(file: string): boolean {
  const header = Buffer.alloc(64);
  const descriptor = openSync(file, 'r');
  try {
    if (readSync(descriptor, header) < header.length) return false;
  } finally {
    closeSync(descriptor);
  }
  if (header.toString('latin1', 0, 4) !== '\x7fELF') return false;
  // An ELF file ends with its section headers: their offset, and their size times their count.
  const end = Number(header.readBigUInt64LE(0x28)) + header.readUInt16LE(0x3a) * header.readUInt16LE(0x3c);
  return statSync(file).size < end;
}

function requireAddon(): Addon {
  const file = join(__dirname, 'native', PLATFORM, 'fuselane.node');
  if (runsOnMusl()) throw new Error('the addon needs glibc, and this Node runs on musl');
  if (!existsSync(file)) throw new Error('the package holds no addon for this platform');
  if (isCutShort(file)) throw new Error(`${file} is cut short. Install the package again`);
  return createRequire(__filename)(file);
}

let addon: Addon | undefined;

/** Throws where the package has no addon that this system can load. */
export function loadAddon(): Addon {
  try {
    addon ??= requireAddon();
    return addon;
  } catch (cause) {
    const reason = (cause as Error).message.split('\n')[0];
    throw new Error(`fuselane: the native engine cannot start on ${PLATFORM}: ${reason}`, { cause });
  }
}

const unzeroed = (bytes: number): ArrayBuffer => Buffer.allocUnsafeSlow(bytes).buffer;

export class NativeHost implements Host {
  readonly kind = 'native';
  private readonly run = loadAddon().open();
  private slots = new Float64Array(MAILBOX_SLOTS);

  mailbox(size: number): Float64Array {
    if (size > this.slots.length) this.slots = new Float64Array(2 * size);
    return this.slots;
  }

  execute(source?: Words): void {
    this.run(this.slots, source);
  }

  read(Type: WordsType, length: number): Words {
    // Zeroing a large array would take as long as filling it. It leaves here only once it is overwritten.
    // The largest are too long for a Buffer, and come zeroed from the system anyway.
    const target = newArray(Type, length, length > 2 ** 10 && length < 2 ** 28 ? unzeroed : undefined);
    this.run(this.slots, undefined, target);
    return target;
  }
}
