/** All that the command prints goes through here, so that no name in a model can steer the terminal. */

const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** The escapes are JSON's too. */
const asText = (line: string): string =>
  line.replace(UNPRINTABLE, (found) => found.split('').map(escapeUnit).join(''));

const joined = (lines: string[]): string => lines.map((line) => `${asText(line)}\n`).join('');

/** Results. */
export function print(...lines: string[]): void {
  process.stdout.write(joined(lines));
}

/** Progress and errors. */
export function tell(...lines: string[]): void {
  process.stderr.write(joined(lines));
}

export function printJson(value: unknown): void {
  print(...JSON.stringify(value, null, 2).split('\n'));
}

/** A word of a command that the user may paste into a shell. */
export const shellWord = (word: string): string =>
  /^[\w./:=,+@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Three figures, and never an exponent. */
export const figure = (value: number): string =>
  value.toFixed(value >= 100 || value === 0 ? 0 : Math.min(2 - Math.floor(Math.log10(value)), 4));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** `align` has an 'l' or an 'r' for each column. A row's last cell may run on past the columns that it lacks. */
export function table(align: string, rows: string[][]): string[] {
  const runsOn = (row: string[], column: number): boolean =>
    row.length < align.length && column === row.length - 1;
  const widths = Array.from(align, (_, column) =>
    Math.max(...rows.map((row) => (runsOn(row, column) ? 0 : (row[column]?.length ?? 0)))),
  );
  const padded = (row: string[]) => (cell: string, column: number) =>
    align[column] === 'r' && !runsOn(row, column)
      ? cell.padStart(widths[column])
      : cell.padEnd(widths[column]);
  return rows.map((row) => `  ${row.map(padded(row)).join('  ')}`.trimEnd());
}
