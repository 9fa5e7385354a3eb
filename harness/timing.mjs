const MIN_SAMPLES = 5;
// A browser's clock is coarse, so a run shorter than this is timed in batches.
const MIN_SAMPLE_MS = 0.5;

function median(run, seconds, batch) {
  const times = [];
  const end = performance.now() + seconds * 1000;
  while (times.length < MIN_SAMPLES || performance.now() < end) {
    const start = performance.now();
    for (let i = 0; i < batch; i++) run(times.length * batch + i);
    times.push((performance.now() - start) / batch);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** The median time of `run(index)` in ms, over about `seconds`, after a warm-up of half as long. */
export function medianTime(run, seconds) {
  const estimate = median(run, seconds / 2, 1);
  return median(run, seconds, Math.ceil(MIN_SAMPLE_MS / Math.max(estimate, 0.005)));
}
