import { existsSync } from 'node:fs';
import { findProgram } from '../scripts/lib/paths.mjs';
import { UserError } from '../scripts/lib/run.mjs';

/** The path that FUSELANE_<NAME> gives, or of an installed browser. The first program is Debian's package. */
export function findBrowser({ name, programs, macApps }) {
  const variable = `FUSELANE_${name.toUpperCase()}`;
  const chosen = process.env[variable];
  if (chosen && !existsSync(chosen)) throw new UserError(`${variable} names no file: ${chosen}`);
  const found = chosen || (findProgram(programs) ?? macApps.find(existsSync));
  if (found) return found;
  throw new UserError(
    `${name} is not on PATH. Install it (apt install ${programs[0]}), or set ${variable} to its path.`,
  );
}
