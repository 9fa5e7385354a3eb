/** A file that is replaced at the end of a long job, and whose faults are found before it. */
import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { access, chmod, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { explained } from './errors';

export interface OutputFile {
  /** What it held at the start. */
  old?: Buffer;
  replace(bytes: Uint8Array): Promise<void>;
}

const ifAbsent =
  <T>(value: T) =>
  (error: NodeJS.ErrnoException): T => {
    if (error.code !== 'ENOENT') throw error;
    return value;
  };

export async function openOutput(file: string): Promise<OutputFile> {
  const writing = <T>(body: () => Promise<T>): Promise<T> => explained(`Cannot write ${file}`, body);
  // A rename would replace a link, and not the file that it leads to.
  const target = await writing(() => realpath(file).catch(ifAbsent(file)));
  // Beside it, since a rename cannot cross file systems.
  const staged = `${target}.${randomBytes(4).toString('hex')}.new`;
  const read = () => readFile(target).catch(ifAbsent(undefined));

  const entry = await writing(async () => {
    const found = await stat(target).catch(ifAbsent(undefined));
    if (found && !found.isFile())
      throw new Error(found.isDirectory() ? 'it is a folder' : 'it is not a plain file');
    if (found) await access(target, constants.W_OK);
    if (!(await stat(dirname(staged)).catch(ifAbsent(undefined)))) {
      throw new Error(`the folder ${dirname(staged)} does not exist`);
    }
    await writeFile(staged, '', { flag: 'wx' });
    await rm(staged);
    return found;
  });
  const old = await explained(`Cannot read ${file}`, read);

  async function replace(bytes: Uint8Array): Promise<void> {
    try {
      await writeFile(staged, bytes, { flag: 'wx', flush: true });
      if (entry) await chmod(staged, entry.mode);
    } catch (error) {
      await rm(staged, { force: true });
      throw error;
    }
    await explained(`the result is kept as ${staged}`, async () => {
      // Another machine may have tuned into the same file.
      const now = await read();
      if (now && !old?.equals(now)) throw new Error('the file has changed since the start');
      await rename(staged, target);
    });
  }

  return { old, replace: (bytes) => writing(() => replace(bytes)) };
}
