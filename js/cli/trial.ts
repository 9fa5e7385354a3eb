/** Runs one backend in a process of its own: it may crash, and its threads must not slow the next one. */
import { fork } from 'node:child_process';
import { join } from 'node:path';
import type { MachineLimits, ProfiledStep } from '../profile';
import type { BenchArguments } from './arguments';
import type { Backend } from './backends';
import type { Output } from './compare';
import { UsageError } from './errors';
import type { ModelFacts } from './model';
import type { Timing } from './timing';

export interface Job {
  backend: Backend;
  options: BenchArguments;
}

export interface Started {
  threads: number;
  /** Of Fuselane. */
  engine?: string;
  isa?: string;
  fallback?: string;
}

/** Its times and calls are those of one run. */
export interface RunProfile {
  ms: number;
  steps: ProfiledStep[];
  limits: MachineLimits;
}

export interface Trial {
  model: ModelFacts;
  started: Started;
  firstMs: number;
  timing: Timing;
  outputs: Output[];
  /** Whether a later run gave the first one's outputs. */
  repeatable: boolean;
  profile?: RunProfile;
}

export type Report = { trial: Trial } | { failure: string; isUsage: boolean };

const KEPT_LOG = 4096;

function environment(threads: number | undefined): NodeJS.ProcessEnv {
  // TensorFlow reads these as it loads.
  const limits = threads && {
    TF_NUM_INTRAOP_THREADS: `${threads}`,
    TF_NUM_INTEROP_THREADS: '1',
    OMP_NUM_THREADS: `${threads}`,
  };
  return { TF_CPP_MIN_LOG_LEVEL: '2', ...process.env, ...limits };
}

function describeCrash(code: number | null, signal: string | null, log: string): string {
  const lines = log
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter(Boolean);
  const cause = lines.find((line) => /^\w*Error\b|FATAL/.test(line)) ?? lines.at(-1);
  return `its process crashed with ${signal ?? `exit code ${code}`}${cause ? `: ${cause}` : ''}`;
}

/** Rejects with the reason where there is no result. */
export function runTrial(job: Job, limitSeconds?: number): Promise<Trial> {
  return new Promise((resolve, reject) => {
    const child = fork(join(__dirname, 'cli-trial.cjs'), {
      env: environment(job.options.threads),
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      timeout: limitSeconds && Math.ceil(limitSeconds * 1000),
      killSignal: 'SIGKILL',
    });
    let report: Report | undefined;
    let log = '';
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      log = (log + text).slice(-KEPT_LOG);
    });
    child.on('message', (message: Report) => {
      report = message;
      // A backend may hold its process open, or crash as it unloads.
      child.kill('SIGKILL');
    });
    child.on('error', reject);
    child.on('close', (code, signal) => {
      if (report && 'trial' in report) resolve(report.trial);
      else if (report) reject(new (report.isUsage ? UsageError : Error)(report.failure));
      else if (child.killed) reject(new Error('it did not finish in time. Raise --timeout to wait for it'));
      else reject(new Error(describeCrash(code, signal, log)));
    });
    // A child that is already dead is reported by 'close'.
    child.send(job, () => {});
  });
}
