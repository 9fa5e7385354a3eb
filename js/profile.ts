/** Times the fused steps that a function runs, beside what the machine can do. */
import { type Engine, takeList } from './engine';
import { checkBy, type Rules } from './options';

// The same numbers as in bindings/session.cc.
const PROFILE = 10;
enum Command {
  Start,
  Stop,
  Step,
  Limits,
}

/** Steps that are alike in all but their data share one of these. */
export interface ProfiledStep {
  /** Such as 'conv', 'winograd', 'matmul' or 'map'. */
  kernel: string;
  /** Such as '3x3 stride 2'. It may be empty. */
  detail: string;
  /** The ops that ran within it, in order. */
  fused: string[];
  /** As the kernel reads them, which may be with axes merged. */
  inputs: number[][];
  output: number[];
  /** Of one call, by the direct method. 0 where the kernel sums no products. */
  multiplyAdds: number;
  /** Of one call: each input read once, and the output written once. */
  bytes: number;
  calls: number;
  /** Of all the calls. */
  ms: number;
  /** A multiply-add counts as two. Both rates are 0 if the clock was too coarse to see the step. */
  gflops: number;
  gbps: number;
}

export interface MachineLimits {
  /** Of a large matmul. */
  gflops: number;
  /** Read and written, by an elementwise op on tensors too large for the caches. */
  gbps: number;
}

export interface Profile<T> {
  /** What the function returned. */
  result: T;
  /** The whole call. What the steps leave of it went to JavaScript, copies, planning and ops that run at once. */
  ms: number;
  /** The slowest first. */
  steps: ProfiledStep[];
  limits?: MachineLimits;
}

export interface ProfileOptions {
  /** Measuring them takes a third of a second and 128 MiB, the first time. Default: true. */
  limits?: boolean;
}

const RULES: Rules<ProfileOptions> = {
  limits: { accepts: (value) => typeof value === 'boolean', wanted: 'true or false' },
};

// Enough for all of a step's reply but its inputs' shapes, and for each of those.
const STEP_SLOTS = 768;
const SHAPE_SLOTS = 13;

const measured = new WeakMap<Engine, MachineLimits>();

function limitsOf(engine: Engine): MachineLimits {
  let limits = measured.get(engine);
  if (!limits) {
    const [flops, bytes] = engine.send([PROFILE, Command.Limits]);
    limits = { gflops: flops / 1e9, gbps: bytes / 1e9 };
    measured.set(engine, limits);
  }
  return { ...limits };
}

function readStep(engine: Engine, index: number): ProfiledStep {
  const ask = () => engine.send([PROFILE, Command.Step, index]);
  // A reply is cut to the mailbox, so the first only says how much room to make.
  engine.host.mailbox(STEP_SLOTS + SHAPE_SLOTS * ask()[0]);
  const reply = ask();
  const [inputCount, multiplyAdds, bytes, calls, seconds] = reply;
  let at = 5;
  const list = (): number[] => {
    const values = takeList(reply, at);
    at += 1 + values.length;
    return values;
  };
  const text = (): string => String.fromCharCode(...list());
  const [kernel, detail] = [text(), text()];
  const fused = Array.from({ length: reply[at++] }, text);
  const output = list();
  const inputs = Array.from({ length: inputCount }, list);
  const rate = (each: number): number => (seconds > 0 ? (each * calls) / seconds / 1e9 : 0);
  const rates = { gflops: rate(2 * multiplyAdds), gbps: rate(bytes) };
  return { kernel, detail, fused, inputs, output, multiplyAdds, bytes, calls, ms: seconds * 1000, ...rates };
}

export async function profileOn<T>(
  engine: Engine,
  fn: () => T | Promise<T>,
  options: ProfileOptions = {},
): Promise<Profile<T>> {
  if (typeof fn !== 'function') throw new TypeError(`fuselane: profile() takes a function, not ${typeof fn}`);
  const { limits = true } = checkBy(RULES, options);
  // Earlier work that is still pending is not the function's.
  engine.flush();
  engine.send([PROFILE, Command.Start]);
  const start = performance.now();
  let result: T;
  let count: number;
  try {
    result = await fn();
    engine.flush();
  } finally {
    count = engine.send([PROFILE, Command.Stop])[0];
  }
  const ms = performance.now() - start;
  const steps = Array.from({ length: count }, (_, i) => readStep(engine, i)).sort((a, b) => b.ms - a.ms);
  return { result, ms, steps, ...(limits && { limits: limitsOf(engine) }) };
}
