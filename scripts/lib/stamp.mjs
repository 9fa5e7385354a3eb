// Skips work whose inputs have not changed.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/**
 * Calls `make` unless `folder` was last made from the same `inputs` (strings or buffers).
 * The stamp lies in the folder and is written last, so a deleted or half-made folder is made again.
 */
export function makeIfStale(folder, inputs, make) {
  const stamp = path.join(folder, '.fuselane-stamp');
  const digest = inputs.reduce((hash, input) => hash.update(input).update('\0'), createHash('sha256'));
  const expected = digest.digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === expected) return;
  rmSync(stamp, { force: true });
  make();
  writeFileSync(stamp, expected);
}
