// Generated pictures, for the tests and the benchmark.
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { SAMPLE_PHOTO } from '../../harness/assets.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { ensurePython, runPython } from '../../scripts/lib/python.mjs';
import { makeIfStale } from '../../scripts/lib/stamp.mjs';

const SCRIPT = inRoot('tests/codecs/make_pictures.py');

/** The bytes of each file by its name. `set` is 'kinds' or 'photos'. */
export function readPictures(set) {
  const folder = inRoot('build/pictures', set);
  makeIfStale(folder, [readFileSync(SCRIPT)], () => {
    ensurePython();
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    runPython([SCRIPT, set, folder, ...(set === 'photos' ? [SAMPLE_PHOTO] : [])]);
  });
  const names = readdirSync(folder).filter((name) => !name.startsWith('.'));
  return Object.fromEntries(names.map((name) => [name, readFileSync(path.join(folder, name))]));
}
