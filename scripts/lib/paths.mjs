// Places in the checkout, and the files under them.
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = path.resolve(fileURLToPath(import.meta.url), '../../..');

export const inRoot = (...parts) => path.resolve(ROOT, ...parts);

/** Resolves a path that the user typed. npm runs scripts in the root, and notes where it was called. */
export const fromUser = (file) => path.resolve(process.env.INIT_CWD ?? '.', file);

export const TOOLCHAIN = inRoot('.toolchain/build');
export const TENSORFLOW = inRoot('.toolchain/tensorflow');

/** The files at any depth of `folders` whose names match, relative to the root. Node 20 has no globs. */
export function listFiles(folders, pattern) {
  return folders
    .filter((folder) => existsSync(inRoot(folder)))
    .flatMap((folder) =>
      readdirSync(inRoot(folder), { recursive: true }).map((file) => path.join(folder, file)),
    )
    .filter((file) => pattern.test(file))
    .sort();
}

/** The full path of the first of `names` that is on PATH. */
export function findProgram(names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => path.resolve(folder, name))).find(existsSync);
}
