/** The process that times one backend. trial.ts starts it. */
import { availableParallelism } from 'node:os';
import util from 'node:util';
import type { MachineLimits } from '../profile';
import { type Backend, OWN, OWN_WASM } from './backends';
import { compare } from './compare';
import { explained, messageOf, UsageError } from './errors';
import { loadModel, type Model } from './model';
import { loadFuselane, loadPackage } from './project';
import { timeFor, warmAndTime } from './timing';
import type { Job, Report, RunProfile, Started, Trial } from './trial';
import { useBackend } from './use-backend';

async function startOwn({ name }: Backend, threads: number | undefined): Promise<Started> {
  const { configure, info } = loadFuselane();
  configure({ threads, engine: name === OWN_WASM ? 'wasm' : undefined });
  await useBackend(OWN);
  const running = info();
  return { threads: running.threads, engine: running.engine, isa: running.isa, fallback: running.fallback };
}

async function startStock({ installed, registers }: NonNullable<Backend['stock']>): Promise<Started> {
  // tfjs-node calls these two, which Node 23 removed.
  Object.assign(util, { isNullOrUndefined: (value: unknown) => value == null, isArray: Array.isArray });
  await explained('it did not load', () => loadPackage(installed));
  await useBackend(registers);
  // The stock WebAssembly turns its threads off in Node, whatever it is told.
  if (registers !== 'tensorflow') return { threads: 1 };
  return { threads: Number(process.env.TF_NUM_INTRAOP_THREADS) || availableParallelism() };
}

async function profileRuns(model: Model, seconds: number): Promise<RunProfile> {
  const { result, ms, steps, limits } = await loadFuselane().profile(() => timeFor(seconds, model.run));
  return {
    ms: ms / result.runs,
    steps: steps.map((step) => ({ ...step, ms: step.ms / result.runs, calls: step.calls / result.runs })),
    limits: limits as MachineLimits,
  };
}

async function runJob({ backend, options }: Job): Promise<Trial> {
  const started = await (backend.stock ? startStock(backend.stock) : startOwn(backend, options.threads));
  const model = await loadModel(options);
  const start = performance.now();
  const outputs = await explained(`${model.facts.file} failed to run`, model.run);
  const firstMs = performance.now() - start;
  const timing = await warmAndTime(options.seconds, model.run);
  const isOwn = backend.name === OWN;
  const repeatable = !isOwn || compare(outputs, await model.run()).agrees;
  const profile = isOwn && options.steps > 0 ? await profileRuns(model, options.seconds / 2) : undefined;
  return { model: model.facts, started, firstMs, timing, outputs, repeatable, profile };
}

const send = (report: Report) => process.send?.(report);

process.on('message', (job: Job) =>
  runJob(job).then(
    (trial) => send({ trial }),
    (error) => send({ failure: messageOf(error), isUsage: error instanceof UsageError }),
  ),
);
// The command was killed.
process.on('disconnect', () => process.exit());
