// The benchmark's command line. It imports no package, so that it is checked before anything is installed.
import { parseArgs } from 'node:util';
import { UserError } from '../../scripts/lib/run.mjs';
import { fileToWrite, refuse } from '../options.mjs';

export const USAGE = `Usage: node scripts/bench-webgpu.mjs [options]

Times twelve models beside tfjs-backend-webgpu, and matmuls and convolutions beside onnxruntime-web too.

  --only REGEX        only the cases whose names match, large ones on a software adapter included
  --no-tune           leave out the tuned sizes
  --workgroups FILE   take the tuned sizes from FILE; if there is none, tune and write it
  --seconds S         how long to time each case on each backend (default: 1, or 0.2 on a software adapter)
  --adapter NAME      the GPU, where there are several; Dawn lists the names if this is none of them
  --json FILE         also write the results to FILE
  --no-build          use dist/ as it is`;

const text = { type: 'string' };
const flag = { type: 'boolean' };
const OPTIONS = {
  only: text,
  'no-tune': flag,
  workgroups: text,
  seconds: text,
  adapter: text,
  json: text,
  'no-build': flag,
  help: flag,
};

export function matching(names, pattern = '') {
  let expression;
  try {
    expression = new RegExp(pattern);
  } catch {
    refuse('only', pattern, 'a regular expression');
  }
  const found = names.filter((name) => expression.test(name));
  if (found.length === 0) refuse('only', pattern, `a pattern that matches one of: ${names.join(', ')}`);
  return found;
}

/** `names` are the cases that can be run. */
export function parseOptions(args, names) {
  const { values } = parseArgs({ args, options: OPTIONS });
  const seconds = values.seconds === undefined ? undefined : Number(values.seconds);
  if (seconds !== undefined && !(Number.isFinite(seconds) && seconds > 0))
    refuse('seconds', values.seconds, 'a positive number');
  if (values['no-tune'] && values.workgroups !== undefined)
    throw new UserError('--workgroups is for the tuned sizes, which --no-tune leaves out.');
  return {
    cases: matching(names, values.only),
    isChosen: values.only !== undefined,
    tuned: !values['no-tune'],
    workgroups: fileToWrite('workgroups', values.workgroups),
    seconds,
    dawnFlags: values.adapter === undefined ? [] : [`adapter=${values.adapter}`],
    json: fileToWrite('json', values.json),
    build: !values['no-build'],
    help: Boolean(values.help),
  };
}
