import { medianTime } from '../harness/timing.mjs';
import { SUITES } from './suites.mjs';

/** Times one case on the current backend, in Node or in a page. */
export async function timeCase(tf, readModel, { suite, name, seconds }) {
  const { run, dispose, flops } = await SUITES[suite].prepare(tf, name, readModel);
  try {
    const ms = medianTime(run, seconds);
    return { ms, ...(flops && { gflops: flops / ms / 1e6 }) };
  } finally {
    dispose();
  }
}
