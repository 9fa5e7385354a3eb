/** Checks of arguments, and errors that start with the name of the function that the user called. */
import { inspect } from 'node:util';

export function named<T>(name: string, body: () => T): T {
  try {
    return body();
  } catch (cause) {
    throw new Error(`${name}: ${(cause as Error).message}`, { cause });
  }
}

export const show = (value: unknown): string =>
  inspect(value, { depth: -1, maxStringLength: 60, breakLength: Number.POSITIVE_INFINITY });

export function checkOneOf(name: string, value: unknown, allowed: readonly unknown[]): void {
  if (allowed.includes(value)) return;
  const all = allowed.map(show);
  const choices = [all.slice(0, -1).join(', '), all.at(-1)].filter(Boolean).join(' or ');
  throw new Error(`${name} must be ${choices}, not ${show(value)}`);
}

export function checkRange(name: string, value: number, low: number, high: number): void {
  if (typeof value === 'number' && value >= low && value <= high) return;
  throw new Error(`${name} must be from ${low} to ${high}, not ${show(value)}`);
}
