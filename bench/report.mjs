// The results as text, with a Markdown table that can be pasted as it is.
import os from 'node:os';
import { SUITES } from './suites.mjs';

export const describeMachine = () =>
  `${os.cpus()[0]?.model.trim()}, ${os.availableParallelism()} cores, ${os.type()} ${os.arch()}`;

export const figure = (x) => (x >= 100 ? x.toFixed(0) : x.toPrecision(3));
export const ratio = (x) => (Number.isFinite(x) ? `${x.toFixed(2)}x` : '-');

function cell({ ms, gflops, error }) {
  if (error) return 'failed';
  return gflops ? `${figure(gflops)} GFLOP/s` : `${figure(ms)} ms`;
}

function table([header, ...rows]) {
  const widths = header.map((title, i) => Math.max(title.length, ...rows.map((row) => row[i].length)));
  const pad = (text, i) => (i === 0 ? text.padEnd(widths[i]) : text.padStart(widths[i]));
  const rule = widths.map((width, i) => (i === 0 ? '-' : ':').padStart(width, '-'));
  return [header, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`);
}

function describeBackend([name, { detail, runtime, threads, cases }], askedThreads) {
  const busy = Object.values(cases).flatMap((result) => result.busyCores ?? []);
  const meanBusy = busy.reduce((sum, cores) => sum + cores, 0) / busy.length;
  return [
    `- ${name} (${detail}) in ${runtime}: ${threads} thread${threads === 1 ? '' : 's'}`,
    threads === askedThreads ? '' : ` (it cannot use ${askedThreads} here)`,
    busy.length > 0 ? `, ${meanBusy.toFixed(2)} cores busy, V8 included` : '',
  ].join('');
}

function describeComparison({ backend, peers, geometricMean, target }) {
  const against = peers.length > 1 ? `the faster of ${peers.join(' and ')}` : peers[0];
  const verdict = target ? ` (target ${target}x: ${geometricMean >= target ? 'met' : 'missed'})` : '';
  return `- ${backend} against ${against}: ${ratio(geometricMean)}${verdict}`;
}

export function formatReport({ hardware, suite, cases, threads, backends, comparisons }) {
  const speedUpTitle = ({ backend }) => `${backend.replace('fuselane-', '')} speed-up`;
  const header = [suite, ...Object.keys(backends), ...comparisons.map(speedUpTitle)];
  const rows = cases.map((name) => [
    name,
    ...Object.values(backends).map((backend) => cell(backend.cases[name])),
    ...comparisons.map(({ speedUps }) => ratio(speedUps[name])),
  ]);
  const means = ['', 'Geometric means of the speed-ups:', ...comparisons.map(describeComparison)];
  const verdicts = SUITES[suite].verdicts?.(backends);
  return [
    ...['', hardware, `Medians after a warm-up, with ${SUITES[suite].method}.`],
    ...Object.entries(backends).map((entry) => describeBackend(entry, threads)),
    ...['', ...table([header, ...rows])],
    ...(verdicts ?? (comparisons.length > 0 ? means : [])),
  ].join('\n');
}
