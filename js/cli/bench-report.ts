/** The bench's result, and its tables. */
import type { ProfiledStep } from '../profile';
import type { BenchArguments } from './arguments';
import type { Agreement, Output } from './compare';
import { describeInput } from './inputs';
import type { ModelFacts } from './model';
import { counted, figure, table } from './terminal';
import type { Timing } from './timing';
import type { RunProfile, Started } from './trial';

type Timed = Started & Timing & { firstMs: number; outputs?: Agreement };
export type Row = { name: string; version: string } & (Timed | { failure: string });

/** What `--json` prints. */
export interface BenchResult {
  model: ModelFacts & { outputs: Omit<Output, 'values'>[]; repeatable: boolean };
  /** Fuselane's is the first, and has not failed. */
  backends: Row[];
  aliases: string[];
  profile?: RunProfile;
}

function verdict(outputs: Agreement | undefined): string {
  if (!outputs) return '';
  if (!outputs.agrees) return `DIFFER: ${outputs.difference}`;
  return outputs.error === 0 ? 'equal' : `agree (${outputs.error.toExponential(0)})`;
}

function backendLines(rows: Row[]): string[] {
  const own = rows[0] as Timed;
  const cells = (row: Row): string[] => {
    if ('failure' in row) return [`${row.name} ${row.version}`, `failed: ${row.failure}`];
    const { name, version, isa, threads, firstMs, ms, outputs } = row;
    const label = `${name} ${version}${isa ? ` (${isa})` : ''}`;
    return [
      label,
      `${threads}`,
      figure(firstMs),
      figure(ms),
      `${(ms / own.ms).toFixed(2)}x`,
      verdict(outputs),
    ];
  };
  return table('lrrrrl', [
    ['Backend', 'Threads', 'First ms', 'Median ms', 'Relative', 'Outputs'],
    ...rows.map(cells),
  ]);
}

function notes({ model, backends, aliases }: BenchResult, { backends: chosen }: BenchArguments): string[] {
  const { fallback } = backends[0] as Timed;
  const isAlone = !chosen && !backends.some(({ name }) => name.startsWith('tfjs-'));
  return [
    ...(fallback ? [`This is WebAssembly, not the addon (${fallback}).`] : []),
    ...aliases.map(
      (name) => `${name} is Fuselane's own stand-in here, so it is not timed as a stock backend.`,
    ),
    ...(isAlone
      ? ['No stock backend is installed here. To compare: npm install @tensorflow/tfjs-backend-cpu']
      : []),
    ...(model.repeatable ? [] : ['The model gives other outputs on each run, so they are not compared.']),
  ];
}

const totalMs = (steps: ProfiledStep[]): number => steps.reduce((total, { ms }) => total + ms, 0);

function shapesOf({ kernel, inputs, output }: ProfiledStep): string {
  // A product's depth shows only in its operands, and a map's inputs are mostly its output's shape.
  const shown = inputs.slice(0, kernel.endsWith('matmul') ? 2 : Number(kernel !== 'map'));
  return [shown.map((shape) => `[${shape}]`).join(' x '), `[${output}]`].filter(Boolean).join(' > ');
}

function stepLines({ ms, steps, limits }: RunProfile, count: number): string[] {
  const time = (part: number): string[] => [figure(part), `${Math.round((100 * part) / ms)}%`];
  const cells = (step: ProfiledStep): string[] => [
    ...time(step.ms),
    `${Number(step.calls.toFixed(2))}`,
    step.multiplyAdds > 0 ? figure(step.gflops) : '',
    figure(step.gbps),
    `${step.kernel} ${step.detail}`.trim(),
    shapesOf(step),
    step.fused.join(', '),
  ];
  const summed = (part: number, label: string): string[] => [...time(part), '', '', '', label];
  const rest = steps.slice(count);
  return [
    `Fuselane's slowest steps. This machine's limits: ${figure(limits.gflops)} GFLOP/s, and ${figure(limits.gbps)} GB/s from memory.`,
    '',
    ...table('rrrrrlll', [
      ['ms', 'Share', 'Calls', 'GFLOP/s', 'GB/s', 'Step', 'Shapes', 'Fused'],
      ...steps.slice(0, count).map(cells),
      ...(rest.length > 0 ? [summed(totalMs(rest), counted(rest.length, 'other step'))] : []),
      summed(
        Math.max(ms - totalMs(steps), 0),
        'outside the steps: TensorFlow.js, copies, and ops that run at once',
      ),
    ]),
  ];
}

export function benchLines(result: BenchResult, options: BenchArguments): string[] {
  const { model, backends, profile } = result;
  const sections = [
    [
      `${model.file}: a ${model.format} model with ${counted(model.outputs.length, 'output')}`,
      ...model.inputs.map(describeInput),
    ],
    backendLines(backends),
    notes(result, options),
    profile ? stepLines(profile, options.steps) : [],
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, i) => (i > 0 ? ['', ...lines] : lines));
}
