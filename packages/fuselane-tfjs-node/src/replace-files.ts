/** Replaces several files of a folder together, or none of them. */
import { lstatSync, renameSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

async function stage(file: string, contents: Iterable<Uint8Array> | string, replaced: string): Promise<void> {
  await writeFile(file, contents, { flush: true });
  const old = await stat(replaced).catch(() => undefined);
  if (old?.isFile()) await chmod(file, old.mode);
}

/** Synchronous, so that nothing else in this process sees or saves half a set. */
function swapIn(staging: string, folder: string, names: string[]): void {
  const done: [from: string, to: string][] = [];
  const move = (from: string, to: string): void => {
    renameSync(from, to);
    done.unshift([from, to]);
  };
  try {
    for (const name of names) {
      const target = join(folder, name);
      const old = lstatSync(target, { throwIfNoEntry: false });
      if (old?.isDirectory()) throw new Error(`${target} is a folder`);
      if (old) move(target, join(staging, `old-${name}`));
      move(join(staging, name), target);
    }
  } catch (error) {
    for (const [from, to] of done) renameSync(to, from);
    throw error;
  }
}

/** The old files are not touched until all the new ones are on the disk. */
export async function replaceFiles(
  folder: string,
  files: Record<string, Iterable<Uint8Array> | string>,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  // Inside the folder, since a rename cannot cross file systems.
  const staging = await mkdtemp(join(folder, '.saving-'));
  const names = Object.keys(files);
  try {
    for (const name of names) await stage(join(staging, name), files[name], join(folder, name));
    swapIn(staging, folder, names);
  } catch (error) {
    // If even putting them back failed, the staging folder holds the only copy of the old files.
    const holdsOld = names.some((name) => lstatSync(join(staging, `old-${name}`), { throwIfNoEntry: false }));
    if (!holdsOld) await rm(staging, { recursive: true, force: true });
    throw error;
  }
  await rm(staging, { recursive: true, force: true });
}
