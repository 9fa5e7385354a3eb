/** The settings that `configure` and the environment give. */
import type { EngineKind } from './host';

export interface Options {
  /** Default: in Node the addon where one fits, and WebAssembly everywhere else. */
  engine?: EngineKind;
  /** The caller's included. Default: the cores that the process may use. */
  threads?: number;
  /** The most that packed weights may take, in bytes. Default: 512 MiB. */
  packedWeightLimit?: number;
}

export const MAX_THREADS = 256;

export const isCount = (value: unknown, most: number): boolean =>
  Number.isInteger(value) && (value as number) >= 1 && (value as number) <= most;

export type Rules<T> = Record<keyof T, { accepts(value: unknown): boolean; wanted: string }>;

const RULES: Rules<Options> = {
  engine: { accepts: (value) => value === 'native' || value === 'wasm', wanted: "'native' or 'wasm'" },
  threads: {
    accepts: (value) => isCount(value, MAX_THREADS),
    wanted: `a whole number from 1 to ${MAX_THREADS}`,
  },
  packedWeightLimit: {
    accepts: (value) => isCount(value, Number.MAX_SAFE_INTEGER),
    wanted: 'a whole number of bytes, 1 or more',
  },
};

/** Returns the options that are set, or throws. `label` says what the user calls an option. */
export function checkBy<T>(rules: Rules<T>, options: unknown, label = (name: string): string => name): T {
  if (typeof options !== 'object' || options === null) {
    throw new TypeError(`fuselane: the options must be an object, not ${String(options)}`);
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(rules, name)) {
      throw new TypeError(`fuselane: there is no option '${name}', only ${Object.keys(rules).join(', ')}`);
    }
    const { accepts, wanted } = rules[name as keyof T];
    if (!accepts(value)) {
      const shown = typeof value === 'string' ? `'${value}'` : String(value);
      throw new RangeError(`fuselane: ${label(name)} must be ${wanted}, not ${shown}`);
    }
  }
  return Object.fromEntries(given) as T;
}

export const checkOptions = (options: unknown, label?: (name: string) => string): Options =>
  checkBy(RULES, options, label);

export function optionsFromEnvironment(env: Record<string, string | undefined>): Options {
  const threads = env.FUSELANE_THREADS?.trim() || undefined;
  return checkOptions(
    {
      engine: env.FUSELANE_ENGINE?.trim() || undefined,
      threads: threads && /^\d+$/.test(threads) ? Number(threads) : threads,
    },
    (name) => `FUSELANE_${name.toUpperCase()}`,
  );
}
