// Runs clang-tidy over everything of ours that the native, Python and codec builds compile.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { ensureEnvironment } from './conda.mjs';
import { inRoot, ROOT } from './paths.mjs';
import { UserError } from './run.mjs';
import { cppFiles } from './sources.mjs';
import { TOOLCHAIN_ENV } from './toolchain.mjs';

const DATABASE = inRoot('build/tidy');
const PREFIX = inRoot('.toolchain/lint');
// Another version of clang wrote these.
const PRECOMPILED = / -Xclang -include(-pch)? -Xclang ("[^"]*"|\S+)/g;

/** A unity build lists only a file that CMake wrote, which includes the real ones. */
function splitUnity(entry) {
  if (!entry.file.includes('/Unity/')) return [entry];
  return [...readFileSync(entry.file, 'utf8').matchAll(/^#include "(.+)"$/gm)].map(([, file]) => ({
    ...entry,
    file,
    command: entry.command.replace(entry.file, file),
  }));
}

/** The kernels are compiled once per instruction set, and clang-tidy would check each of those. */
function writeOneCommandPerFile() {
  const ours = new Set(cppFiles().map((file) => inRoot(file)));
  const all = ['codecs-native', 'python', 'native'].flatMap((preset) =>
    JSON.parse(readFileSync(inRoot('build', preset, 'compile_commands.json'), 'utf8')).flatMap(splitUnity),
  );
  const byFile = new Map(all.filter(({ file }) => ours.has(file)).map((entry) => [entry.file, entry]));
  for (const entry of byFile.values()) entry.command = entry.command.replace(PRECOMPILED, '');
  mkdirSync(DATABASE, { recursive: true });
  writeFileSync(path.join(DATABASE, 'compile_commands.json'), JSON.stringify([...byFile.values()]));
}

/** After this, runClangTidy needs nothing that a build changes. */
export function prepareClangTidy() {
  ensureEnvironment({ file: 'environment-lint.yml', prefix: PREFIX });
  writeOneCommandPerFile();
}

export async function runClangTidy() {
  const commands = JSON.parse(readFileSync(path.join(DATABASE, 'compile_commands.json'), 'utf8'));
  const queue = commands.map(({ file }) => path.relative(ROOT, file));
  const total = queue.length;
  if (total === 0) throw new UserError('compile_commands.json names none of the source files.');
  const failed = [];
  let done = 0;
  const work = async () => {
    for (let file = queue.shift(); file; file = queue.shift()) {
      const args = ['-p', DATABASE, '--quiet', '--warnings-as-errors=*', file];
      const options = { cwd: ROOT, env: TOOLCHAIN_ENV, maxBuffer: Number.POSITIVE_INFINITY };
      await promisify(execFile)(path.join(PREFIX, 'bin/clang-tidy'), args, options).catch((error) => {
        console.error(error.stdout || error.message);
        failed.push(file);
      });
      console.error(`[${++done}/${total}] ${file}`);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed.length > 0) throw new UserError(`clang-tidy found problems in ${failed.join(', ')}.`);
}
