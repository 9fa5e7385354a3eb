// What a shared library asks of the Linux that loads it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { tool } from '../../scripts/lib/toolchain.mjs';

export const readElf = (flag, file) => execFileSync(tool('llvm-readelf'), [flag, file]).toString();

/** It needs only the C library, no newer than Node 20 needs, and names no folder to search. */
export function assertSelfContained(file) {
  const dynamic = readElf('--dynamic', file);
  const needed = [...dynamic.matchAll(/\(NEEDED\).*\[(.+)\]/g)].map((match) => match[1]);
  assert.ok(needed.includes('libc.so.6'));
  const others = needed.filter((name) => !/^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)/.test(name));
  assert.deepEqual(others, []);
  assert.doesNotMatch(dynamic, /\((RPATH|RUNPATH)\)/);
  const minors = [...readElf('--version-info', file).matchAll(/GLIBC_2\.(\d+)/g)].map((match) =>
    Number(match[1]),
  );
  assert.ok(minors.length > 0 && Math.max(...minors) <= 28, `it needs glibc 2.${Math.max(...minors)}`);
}
