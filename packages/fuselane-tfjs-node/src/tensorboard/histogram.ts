/** Sorts values into buckets of equal width. */

export type Bucket = [left: number, right: number, count: number];

/** NaN and the infinities have no bucket and are left out, so that a run that diverges can still be logged. */
export function toBuckets(all: Float32Array | Int32Array | Uint8Array, count: number): Bucket[] {
  const values = all.filter(Number.isFinite);
  if (values.length === 0) return [];
  let [min, max] = [values[0], values[0]];
  for (const value of values) {
    min = Math.min(min, value);
    max = Math.max(max, value);
  }
  if (min === max) return [[min - 0.5, max + 0.5, values.length]];

  const range = max - min;
  const edge = (i: number): number => (i === count ? max : min + (range * i) / count);
  const buckets = Array.from({ length: count }, (_, i): Bucket => [edge(i), edge(i + 1), 0]);
  for (const value of values) buckets[Math.min(Math.floor(((value - min) * count) / range), count - 1)][2]++;
  return buckets;
}
