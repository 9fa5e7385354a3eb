// Installs conda environments with whichever of micromamba, mamba and conda the user has.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { findProgram, inRoot, ROOT } from './paths.mjs';
import { runSetup, step, UserError } from './run.mjs';
import { makeIfStale } from './stamp.mjs';

function findConda() {
  // These programs are often shell functions, with the real file named in a variable and not on PATH.
  const named = [process.env.MAMBA_EXE, process.env.CONDA_EXE].find((file) => file && existsSync(file));
  const program = findProgram(['micromamba', 'mamba', 'conda']) ?? named;
  if (program) return program;
  throw new UserError(
    'Building Fuselane needs micromamba (or conda). Get it with: "$SHELL" <(curl -L micro.mamba.pm/install.sh)\n' +
      'A tarball that `npm pack` made elsewhere installs without it.',
  );
}

function readDependencies(file) {
  const [, list] = readFileSync(inRoot(file), 'utf8').split(/^dependencies:$/m);
  return [...list.matchAll(/^\s*- (\S+)/gm)].map((match) => match[1]);
}

/**
 * Makes `prefix` hold the packages of the environment `file`, and `extraPackages`. They are passed as
 * arguments: that is the one form, with additions for the platform, that all three programs accept.
 */
export function ensureEnvironment({ file, prefix, extraPackages = [] }) {
  const packages = [...readDependencies(file), ...extraPackages];
  // An environment has its own path written into it, so a moved checkout needs a new one.
  makeIfStale(prefix, [prefix, ...packages], () => {
    const conda = findConda();
    step(`Installing ${file} into ${path.relative(ROOT, prefix)} (once; it takes a few minutes)`);
    rmSync(prefix, { recursive: true, force: true });
    runSetup(conda, ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages]);
  });
}
