/** Reads the command line. */
import { type ParseArgsConfig, parseArgs } from 'node:util';
import { checkOptions } from '../options';
import { messageOf, UsageError } from './errors';

/** One `--input-shape` or `--input-range`. */
export interface ForInput {
  name?: string;
  numbers: number[];
}

export interface ModelArguments {
  model: string;
  shapes: ForInput[];
  ranges: ForInput[];
  seconds: number;
  json: boolean;
}

export interface BenchArguments extends ModelArguments {
  threads?: number;
  backends?: string[];
  steps: number;
  timeout: number;
}

export interface TuneArguments extends ModelArguments {
  output?: string;
}

const TEXT = { type: 'string' } as const;
const COMMON = {
  'input-shape': { type: 'string', multiple: true },
  'input-range': { type: 'string', multiple: true },
  seconds: TEXT,
  json: { type: 'boolean' },
} as const;

function asUsage<T>(body: () => T): T {
  try {
    return body();
  } catch (error) {
    // Node follows its first sentence with advice on arguments that start with a dash.
    throw new UsageError(messageOf(error).replace(/^fuselane: |(?<=\.)\s.*/gs, ''));
  }
}

/** parseArgs would take the `-1,1` of `--input-range -1,1` for an option. */
function joinNegatives(args: string[]): string[] {
  const joins = (i: number): boolean => /^--[\w-]+$/.test(args[i - 1] ?? '') && /^-[\d.]/.test(args[i] ?? '');
  return args.flatMap((arg, i) => (joins(i) ? [] : joins(i + 1) ? `${arg}=${args[i + 1]}` : arg));
}

const parse = <Options extends ParseArgsConfig['options']>(args: string[], options: Options) =>
  asUsage(() => parseArgs({ args: joinNegatives(args), options, allowPositionals: true }));

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const toNumber = (text: string): number => (DECIMAL.test(text.trim()) ? Number(text) : Number.NaN);

function number(flag: string, text: string, wanted: string, accepts: (value: number) => boolean): number {
  const value = toNumber(text);
  if (!accepts(value)) throw new UsageError(`--${flag} must be ${wanted}, not '${text}'`);
  return value;
}

const seconds = (flag: string, text: string): number =>
  number(
    flag,
    text,
    'a number of seconds, above 0 and at most 86400',
    (value) => value > 0 && value <= 86400,
  );

function forInput(
  flag: string,
  text: string,
  wanted: string,
  accepts: (numbers: number[]) => boolean,
): ForInput {
  // A name may hold an equals sign, and the numbers cannot.
  const at = text.lastIndexOf('=');
  const list = text
    .slice(at + 1)
    .trim()
    .replace(/^[[(](.*?),?[\])]$/, '$1');
  const numbers = list ? list.split(/\s*[,x]\s*|\s+/i).map(toNumber) : [];
  if (!accepts(numbers)) throw new UsageError(`--${flag} must be ${wanted}, after any NAME=, not '${text}'`);
  return { name: at < 0 ? undefined : text.slice(0, at), numbers };
}

const isShape = (dims: number[]): boolean => dims.every((dim) => Number.isSafeInteger(dim) && dim > 0);
const isRange = (ends: number[]): boolean =>
  ends.length === 2 && ends.every(Number.isFinite) && ends[0] <= ends[1];

type CommonValues = ReturnType<typeof parse<typeof COMMON>>['values'];

function common(values: CommonValues, positionals: string[]): ModelArguments {
  if (positionals.length === 0) throw new UsageError('Name a model.json, or the folder that holds it');
  if (positionals.length > 1)
    throw new UsageError(`Name one model, not ${positionals.length}: ${positionals.join(', ')}`);
  return {
    // The address that the user's program loads it by.
    model: positionals[0].replace(/^file:\/\//, ''),
    shapes: (values['input-shape'] ?? []).map((text) =>
      forInput('input-shape', text, 'whole numbers above 0, such as 1,224,224,3', isShape),
    ),
    ranges: (values['input-range'] ?? []).map((text) =>
      forInput('input-range', text, 'the least and the greatest value, such as 0,255', isRange),
    ),
    seconds: seconds('seconds', values.seconds ?? '1'),
    json: values.json ?? false,
  };
}

export function benchArguments(args: string[]): BenchArguments {
  const options = { ...COMMON, threads: TEXT, backends: TEXT, steps: TEXT, timeout: TEXT };
  const { values, positionals } = parse(args, options);
  const threads = /^\d+$/.test(values.threads ?? '') ? Number(values.threads) : values.threads;
  return {
    ...common(values, positionals),
    threads: asUsage(() => checkOptions({ threads }, (name) => `--${name}`)).threads,
    backends: values.backends?.split(',').map((name) => name.trim()),
    steps: number(
      'steps',
      values.steps ?? '10',
      'a whole number',
      (value) => Number.isInteger(value) && value >= 0,
    ),
    timeout: seconds('timeout', values.timeout ?? '120'),
  };
}

export function tuneArguments(args: string[]): TuneArguments {
  const options = { ...COMMON, output: { type: 'string', short: 'o' } } as const;
  const { values, positionals } = parse(args, options);
  if (values.output === '') throw new UsageError('--output must name a file');
  return { ...common(values, positionals), output: values.output };
}
