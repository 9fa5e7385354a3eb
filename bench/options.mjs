// The benchmark's command line. It imports no package, so that it is checked before anything is installed.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { fromUser } from '../scripts/lib/paths.mjs';
import { UserError } from '../scripts/lib/run.mjs';
import { SUITES } from './suites.mjs';

const BROWSER_BACKENDS = ['fuselane-wasm', 'tfjs-wasm'];
const NODE_BACKENDS = ['fuselane-native', ...BROWSER_BACKENDS, 'tfjs-node'];

export const USAGE = `Usage: npm run bench -- [options]

  --suite NAME      models (the default: twelve pretrained models), training (model.fit),
                    ops (the primitives of image models), more-ops (the other kernels)
                    or qrnn (the QRNN layer beside an LSTM, and foPool)
  --models A,B      only these models; in the other suites, only the cases whose names start so
  --backends A,B    from ${NODE_BACKENDS.join(', ')} (default: all)
  --threads N       threads for each backend (default: 1)
  --seconds S       how long to time each case on each backend (default: 0.3 to 1.5, by suite)
  --browser         time ${BROWSER_BACKENDS.join(' and ')} in headless Chromium
  --json FILE       also write the results to FILE`;

const text = { type: 'string' };
const flag = { type: 'boolean' };
const OPTIONS = {
  suite: text,
  models: text,
  backends: text,
  threads: text,
  seconds: text,
  json: text,
  browser: flag,
  help: flag,
};

export function refuse(option, value, expected) {
  throw new UserError(`--${option} cannot be '${value}': it takes ${expected}.`);
}

/** Checked at the start, so that a long run does not end with nowhere to put its results. */
export function fileToWrite(option, value) {
  if (value === undefined) return undefined;
  const file = fromUser(value);
  const isFolder = (place) => existsSync(place) && statSync(place).isDirectory();
  if (isFolder(file) || !isFolder(path.dirname(file)))
    refuse(option, value, 'a file in a folder that exists');
  return file;
}

function choose(option, list, known, matches = (name, word) => name === word) {
  if (list === undefined) return known;
  const words = list.split(',');
  const unknown = words.find((word) => !word || !known.some((name) => matches(name, word)));
  if (unknown !== undefined) refuse(option, unknown, `some of ${known.join(', ')}`);
  return known.filter((name) => words.some((word) => matches(name, word)));
}

export function parseOptions(args) {
  const { values } = parseArgs({ args, options: OPTIONS });
  const { suite = 'models', browser = false, help = false } = values;
  if (!Object.hasOwn(SUITES, suite)) refuse('suite', suite, Object.keys(SUITES).join(' or '));
  const threads = Number(values.threads ?? 1);
  if (!Number.isInteger(threads) || threads < 1) refuse('threads', values.threads, 'a positive whole number');
  const seconds = Number(values.seconds ?? SUITES[suite].seconds);
  if (!Number.isFinite(seconds) || seconds <= 0) refuse('seconds', values.seconds, 'a positive number');
  const json = fileToWrite('json', values.json);
  const matches = suite === 'models' ? undefined : (name, word) => name.startsWith(word);
  const cases = choose('models', values.models, SUITES[suite].names, matches);
  const backends = choose('backends', values.backends, browser ? BROWSER_BACKENDS : NODE_BACKENDS);
  return { suite, cases, backends, threads, seconds, browser, json, help };
}
