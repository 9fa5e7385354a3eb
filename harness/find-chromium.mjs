import { existsSync } from 'node:fs';
import { findProgram } from '../scripts/lib/paths.mjs';
import { UserError } from '../scripts/lib/run.mjs';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

/** The path of the user's Chromium or Chrome. */
export function findChromium() {
  const chosen = process.env.FUSELANE_CHROMIUM;
  if (chosen && !existsSync(chosen)) throw new UserError(`FUSELANE_CHROMIUM names no file: ${chosen}`);
  const found = chosen || (findProgram(PROGRAMS) ?? MAC_APPS.find(existsSync));
  if (found) return found;
  throw new UserError(
    'Chromium is not on PATH. Install it (apt install chromium), or set FUSELANE_CHROMIUM to its path.',
  );
}
