// Times each case on one backend after another, and prints its row.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { UserError } from '../../scripts/lib/run.mjs';
import { relativeError, TOLERANCE } from '../../tests/models/checks.mjs';
import { describeMachine } from '../report.mjs';
import { isLarge } from './cases.mjs';
import { Host } from './host.mjs';
import { formatHeader, formatSummary, startTable, summarize, TABLES } from './report.mjs';

const OURS = ['fuselane', 'tuned'];
const EFFORT = {
  real: { seconds: 1, warmUps: 5, samples: 10 },
  software: { seconds: 0.2, warmUps: 1, samples: 3 },
};

/** The largest error of any output. It is NaN if one has a NaN or another size. */
export function worstError(outputs, expected) {
  if (outputs.length !== expected.length) return Number.NaN;
  const errorOf = (values, i) =>
    values.length === expected[i].length ? relativeError(values, expected[i]) : Number.NaN;
  return Math.max(...outputs.map(errorOf));
}

async function openTuning({ workgroups }, host) {
  if (!workgroups || !existsSync(workgroups)) return { tune: true };
  const file = readFileSync(workgroups);
  await host.call('verify', file).catch(({ message }) => {
    throw new UserError(`${workgroups}: ${message}`);
  });
  return { tune: false, file };
}

async function timeRow(name, backends, { hosts, effort, tuning, workgroups }) {
  const expected = await hosts.cpu.call('read', name);
  const row = {};
  for (const backend of backends) {
    try {
      const sizes = backend === 'tuned' ? tuning : undefined;
      const { outputs, file, ...figures } = await hosts[backend].call('time', name, effort, sizes);
      row[backend] = { ...figures, relativeError: worstError(outputs, expected) };
      if (file) tuning.file = file;
      if (file && workgroups) writeFileSync(workgroups, file);
    } catch ({ message }) {
      row[backend] = { error: message };
    }
  }
  return row;
}

/** What went wrong in a table. A peer that disagrees keeps its figures. */
export function listFaults(rows) {
  return Object.entries(rows).flatMap(([name, row]) =>
    Object.entries(row).flatMap(([backend, { error, relativeError: distance }]) => {
      if (!error && distance <= TOLERANCE) return [];
      const reason = error ?? `its outputs differ from the CPU engine's by ${distance.toPrecision(2)}`;
      return { isOurs: OURS.includes(backend), text: `- ${backend} on ${name}: ${reason}` };
    }),
  );
}

/** `machine` is what findAdapter() gives. */
export async function runBenchmark(options, machine) {
  const { adapter, missing } = machine;
  const cases = options.cases.filter((name) => options.isChosen || !adapter.software || !isLarge(name));
  const tables = Object.entries(TABLES)
    .map(([kind, { has, backends }]) => ({
      kind,
      names: cases.filter(has),
      backends: backends.filter((backend) => options.tuned || backend !== 'tuned'),
    }))
    .filter(({ names }) => names.length > 0);
  const needed = [...new Set(['cpu', ...tables.flatMap(({ backends }) => backends)])];
  const hosts = Object.fromEntries(needed.map((name) => [name, new Host(name, machine, options.dawnFlags)]));
  const usual = EFFORT[adapter.software ? 'software' : 'real'];
  const effort = { ...usual, seconds: options.seconds ?? usual.seconds };
  try {
    // One that does not start says why in each of its cases.
    await Promise.allSettled(needed.map((name) => hosts[name].start()));
    const tuning = await openTuning(options, hosts.tuned);
    const versions = { tfjs: hosts.tfjs.version, onnxruntime: hosts.onnxruntime?.version };
    const about = `${describeMachine()}, Node ${process.versions.node}`;
    const results = { adapter, missing, machine: about, versions, effort };
    const save = () => options.json && writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`);
    console.log(formatHeader(results));
    if (!tuning.tune)
      console.log(`The tuned sizes are those of ${options.workgroups}. Delete it to tune again.`);

    const faults = [];
    for (const { kind, names, backends } of tables) {
      const { head, formatRow } = startTable(kind, backends, adapter);
      const rows = {};
      console.log(head);
      for (const name of names) {
        rows[name] = await timeRow(name, backends, { hosts, effort, tuning, workgroups: options.workgroups });
        console.log(formatRow(name, rows[name]));
        // After each row, because a rented machine may be cut off.
        results[kind] = { rows, summary: summarize(rows) };
        save();
      }
      console.log(formatSummary(kind, results[kind].summary));
      faults.push(...listFaults(rows));
    }
    const agreed = `Every backend's outputs agree with the CPU engine's within ${TOLERANCE}.`;
    console.log(['', faults.length > 0 ? 'Faults:' : agreed, ...faults.map(({ text }) => text)].join('\n'));
    if (faults.some(({ isOurs }) => isOurs)) throw new UserError('Fuselane failed some cases.');
  } finally {
    await Promise.all(needed.map((name) => hosts[name].close()));
  }
}
