/** Times a model that may take microseconds, or minutes. */
import { setImmediate as yieldToLoop } from 'node:timers/promises';

export interface Timing {
  /** The median. */
  ms: number;
  runs: number;
}

/** Runs at least once. */
export async function timeFor(seconds: number, run: () => Promise<unknown>): Promise<Timing> {
  const times: number[] = [];
  const end = performance.now() + seconds * 1000;
  do {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  } while (performance.now() < end);
  return { ms: times.sort((a, b) => a - b)[times.length >> 1], runs: times.length };
}

/** Gives V8's compilers and WebAssembly's worker threads half as long again to get going. */
export async function warmAndTime(seconds: number, run: () => Promise<unknown>): Promise<Timing> {
  const warm = await timeFor(seconds / 2, () => run().then(() => yieldToLoop()));
  // A run that outlasts the timing by seconds gains nothing from a second one.
  return warm.ms > 1000 * (seconds + 2) ? warm : timeFor(seconds, run);
}
