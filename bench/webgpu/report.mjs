// The results as Markdown tables. Their widths are fixed, so that each row can be printed as it comes.
import { MODEL_NAMES } from '../../harness/models.mjs';
import { geometricMean } from '../compare.mjs';
import { figure, ratio } from '../report.mjs';
import { PRODUCTS } from './cases.mjs';

const TARGETS = { speedUp: 2, dispatches: 0.5 };
const NAME_WIDTH = 32;
const LEAST_WIDTH = 8;

// A row has, for each backend, its figures or its `error`. A column names the backends that it needs.
const shown = (title, backend, show) => ({ title, needs: [backend], show });
const time = (backend) => shown(`${backend} ms`, backend, ({ ms }) => figure(ms));
const rate = (backend) => shown(`${backend} GFLOP/s`, backend, ({ gflops }) => figure(gflops));
const count = (backend) => shown(`${backend} dispatches`, backend, (r) => `${+r.dispatches.toFixed(1)}`);
const first = (backend) => shown(`${backend} first ms`, backend, ({ firstMs }) => firstMs.toFixed(0));
const speedUp = (ours, peer) => ({
  title: `${ours} / ${peer}`,
  needs: [ours, peer],
  show: (a, b) => ratio(b.ms / a.ms),
});
const sizes = shown('shaders tuned', 'tuned', (r) => `${r.tunedShaders} of ${r.shaders}`);
const error = shown('error', 'fuselane', ({ relativeError }) => relativeError.toExponential(0));

export const TABLES = {
  models: {
    has: (name) => MODEL_NAMES.includes(name),
    backends: ['tfjs', 'fuselane', 'tuned'],
    method: 'A run is a new input, the model, and `await data()` of every output. The first one compiles.',
    columns: [
      ...[time('tfjs'), time('fuselane'), time('tuned')],
      ...[speedUp('fuselane', 'tfjs'), speedUp('tuned', 'fuselane'), sizes],
      ...[count('tfjs'), count('fuselane'), first('tfjs'), first('fuselane'), error],
    ],
  },
  products: {
    has: (name) => name in PRODUCTS,
    backends: ['tfjs', 'onnxruntime', 'fuselane', 'tuned'],
    method: 'Operands and results stay on the GPU, and many runs share one wait. A matmul is M x K x N.',
    columns: [
      ...['tfjs', 'onnxruntime', 'fuselane', 'tuned'].flatMap((backend) => [time(backend), rate(backend)]),
      ...[speedUp('fuselane', 'tfjs'), speedUp('fuselane', 'onnxruntime'), error],
    ],
  },
};

export function formatHeader({ adapter, missing, machine, versions }) {
  const label = adapter.software ? 'SOFTWARE ADAPTER, whose figures say little of a real GPU' : 'GPU';
  return [
    `${label}: ${adapter.name} (${adapter.description})`,
    ...(missing ? [missing] : []),
    machine,
    `tfjs is tfjs-backend-webgpu ${versions.tfjs ?? '(not started)'}.` +
      (versions.onnxruntime ? ` onnxruntime is onnxruntime-web ${versions.onnxruntime} on WebGPU.` : ''),
    'fuselane has the default sizes. Times are medians, and "a / b" is the speed of a over that of b.',
    "The error is that of fuselane's outputs against the CPU engine's, in the L2 norm.",
  ].join('\n');
}

/** Gives the table's first lines, and a function that formats a row. */
export function startTable(kind, backends, { software }) {
  const columns = TABLES[kind].columns.filter(({ needs }) => needs.every((name) => backends.includes(name)));
  const widths = [NAME_WIDTH, ...columns.map(({ title }) => Math.max(title.length, LEAST_WIDTH))];
  const line = (cells) =>
    `| ${cells.map((cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]))).join(' | ')} |`;
  const cell = (row, { needs, show }) => {
    const results = needs.map((backend) => row[backend]);
    return results.some((result) => result.error) ? 'failed' : show(...results);
  };
  const titles = [software ? `${kind} (software adapter)` : kind, ...columns.map(({ title }) => title)];
  const rule = widths.map((width, i) => (i === 0 ? '-' : ':').padStart(width, '-'));
  return {
    head: ['', TABLES[kind].method, '', line(titles), line(rule)].join('\n'),
    formatRow: (name, row) => line([name, ...columns.map((column) => cell(row, column))]),
  };
}

const PAIRS = [
  ['fuselane', 'tfjs'],
  ['tuned', 'tfjs'],
  ['fuselane', 'onnxruntime'],
  ['tuned', 'onnxruntime'],
  ['tuned', 'fuselane'],
];

/** Compares each pair of backends over the cases that both ran. */
export function summarize(rows) {
  return PAIRS.flatMap((pair) => {
    const both = Object.values(rows).filter((row) => pair.every((name) => row[name] && !row[name].error));
    if (both.length === 0) return [];
    const totals = (field) => pair.map((name) => both.reduce((sum, row) => sum + row[name][field], 0));
    const [ours, peer] = pair;
    return {
      ...{ ours, peer, cases: both.length },
      speedUp: geometricMean(both.map((row) => row[peer].ms / row[ours].ms)),
      ...{ ms: totals('ms'), dispatches: totals('dispatches') },
      ...(ours !== 'tuned' && { firstMs: totals('firstMs') }),
    };
  });
}

export function formatSummary(kind, summary) {
  const lines = summary.map(({ ours, peer, cases, speedUp, ms, dispatches, firstMs }) => {
    // The targets are stated for all twelve models, so no other run can meet or miss them.
    const isJudged = kind === 'models' && peer === 'tfjs' && cases === MODEL_NAMES.length;
    const verdict = (target, isMet) => (isJudged ? ` (target ${target}: ${isMet ? 'met' : 'missed'})` : '');
    const share = dispatches[0] / dispatches[1];
    return [
      `- ${ours} against ${peer}, over ${cases}: ${ratio(speedUp)} by geometric mean`,
      verdict(`${TARGETS.speedUp}x`, speedUp >= TARGETS.speedUp),
      `. In all, ${ms.map(figure).join(' against ')} ms`,
      `; ${dispatches.map(Math.round).join(' against ')} dispatches`,
      verdict('half', share <= TARGETS.dispatches),
      firstMs ? `; first runs ${firstMs.map(figure).join(' against ')} ms.` : '.',
    ].join('');
  });
  return ['', ...lines].join('\n');
}
