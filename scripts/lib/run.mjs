// Runs programs for the npm scripts, and reports progress and failure.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ROOT } from './paths.mjs';

/** A failure whose message says all that the user needs, so it is printed without a stack. */
export class UserError extends Error {}

/** Progress goes to stderr, which leaves stdout to results. */
export function step(title) {
  console.error(`==> ${title}`);
}

export function run(program, args, options = {}) {
  const { status, signal, error } = spawnSync(program, args, { cwd: ROOT, stdio: 'inherit', ...options });
  if (error) throw new UserError(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) {
    throw new UserError(`${path.basename(program)} failed (${signal ?? `exit status ${status}`}).`);
  }
}

/** For set-up and builds, whose output is progress too. */
export function runSetup(program, args, options = {}) {
  run(program, args, { stdio: ['ignore', 2, 2], ...options });
}

/** Runs on the user's Node. The toolchain brings a newer one, which would hide what breaks on theirs. */
export function runNode(args, options) {
  run(process.execPath, args, options);
}

export async function main(body) {
  try {
    await body();
  } catch (error) {
    const isExpected = error instanceof UserError || error.code?.startsWith?.('ERR_PARSE_ARGS');
    console.error(isExpected ? error.message : error);
    process.exitCode = 1;
  }
}
