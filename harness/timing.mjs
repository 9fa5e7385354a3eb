const MIN_SAMPLES = 5;
// A browser's clock is coarse, so a run shorter than this is timed in batches.
const MIN_SAMPLE_MS = 0.5;

async function median(run, seconds, batch, least) {
  const times = [];
  const end = performance.now() + seconds * 1000;
  while (times.length < least || performance.now() < end) {
    const start = performance.now();
    for (let i = 0; i < batch; i++) {
      const pending = run(times.length * batch + i);
      // Only where it must: an await costs as much as a tiny op.
      if (pending instanceof Promise) await pending;
    }
    times.push((performance.now() - start) / batch);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** The median time of `run(index)` in ms, over about `seconds`, after a warm-up of half as long. */
export async function medianTime(run, seconds, { warmUps = MIN_SAMPLES, samples = MIN_SAMPLES } = {}) {
  const estimate = await median(run, seconds / 2, 1, warmUps);
  return median(run, seconds, Math.ceil(MIN_SAMPLE_MS / Math.max(estimate, 0.005)), samples);
}
