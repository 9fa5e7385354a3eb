/** Picks the fastest of a shader's candidates. The first is the default, and stays unless one clearly wins. */

/** Gives the ms that one of `repeats` dispatches took. */
export type Timer = (candidate: number, repeats: number) => Promise<number>;

// Browsers round timestamps to 0.1 ms, and a submit costs about as much.
const SAMPLE_MS = 3;
const MAX_REPEATS = 512;
const FINALISTS = 2;
const ROUNDS = 7;
const LEAST_GAIN = 1.05;

const median = (times: number[]): number => [...times].sort((a, b) => a - b)[times.length >> 1];

/** Each candidate must have run once, since a first run compiles it. */
export async function race(
  candidates: number,
  time: Timer,
): Promise<{ winner: number; defaultMs: number; tunedMs: number }> {
  let repeats = 1;
  let usual = await time(0, repeats);
  while (usual * repeats < SAMPLE_MS / 2 && repeats < MAX_REPEATS) {
    repeats = Math.min(Math.ceil(SAMPLE_MS / Math.max(usual, 0.05 / repeats)), MAX_REPEATS);
    usual = await time(0, repeats);
  }

  const heats: { candidate: number; ms: number }[] = [];
  for (let candidate = 1; candidate < candidates; candidate++)
    heats.push({ candidate, ms: await time(candidate, repeats) });
  const finalists = heats
    .filter(({ ms }) => ms < usual)
    .sort((a, b) => a.ms - b.ms)
    .slice(0, FINALISTS);
  if (finalists.length === 0) return { winner: 0, defaultMs: usual, tunedMs: usual };

  // Taking turns lets a change of clock speed fall on all alike.
  const field = [0, ...finalists.map(({ candidate }) => candidate)].map((candidate) => ({
    candidate,
    times: [] as number[],
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { candidate, times } of field) times.push(await time(candidate, repeats));
  }
  const [standing, ...others] = field;
  const [best] = others.sort((a, b) => median(a.times) - median(b.times));
  const [defaultMs, tunedMs] = [median(standing.times), median(best.times)];
  // Beyond the noise: but for one stray sample, its slowest beat the default's fastest.
  const slower = best.times.filter((ms) => ms >= Math.min(...standing.times)).length;
  const wins = slower <= 1 && tunedMs * LEAST_GAIN < defaultMs;
  return wins ? { winner: best.candidate, defaultMs, tunedMs } : { winner: 0, defaultMs, tunedMs: defaultMs };
}
