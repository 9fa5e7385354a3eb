// Speed-ups over the stock backends, and the project's targets for them.
import { MODEL_NAMES } from '../harness/models.mjs';

const COMPARISONS = [
  { backend: 'fuselane-native', peers: ['tfjs-wasm', 'tfjs-node'], target: 1.5 },
  { backend: 'fuselane-wasm', peers: ['tfjs-wasm'], target: 1.3 },
];

export const geometricMean = (ratios) =>
  Math.exp(ratios.reduce((sum, x) => sum + Math.log(x), 0) / ratios.length);

/** Compares each engine, case by case, with the faster of the peers that can run it. Its own failure gives NaN. */
export function compare(backends, { suite, cases, threads }) {
  // The targets are stated for all twelve models on one thread, so no other run can meet or miss them.
  const isFullRun = suite === 'models' && cases.length === MODEL_NAMES.length && threads === 1;
  return COMPARISONS.flatMap(({ backend, peers, target }) => {
    const timed = peers.filter((peer) => backends[peer]);
    if (!backends[backend] || timed.length === 0) return [];
    const peerTimes = (name) => timed.flatMap((peer) => backends[peer].cases[name].ms ?? []);
    const speedUp = (name) => Math.min(...peerTimes(name)) / backends[backend].cases[name].ms;
    const contested = cases.filter((name) => peerTimes(name).length > 0);
    return {
      backend,
      peers: timed,
      speedUps: Object.fromEntries(contested.map((name) => [name, speedUp(name)])),
      geometricMean: geometricMean(contested.map(speedUp)),
      ...(isFullRun && contested.length === cases.length && timed.length === peers.length && { target }),
    };
  });
}
