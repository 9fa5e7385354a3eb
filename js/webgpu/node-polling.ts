/**
 * While a promise of Dawn's is pending, it polls through the global setImmediate, which keeps a core busy for as
 * long as the GPU or the compiler works. On the GPU's own thread that function can be made to pause.
 */
const MAX_PAUSE_MS = 2;
// A shorter sleep is mostly the system's slack.
const MIN_PAUSE_MS = 0.05;
// The share of a wait by which its end may be seen late.
const LATENESS = 1 / 32;

/** Returns the function to call whenever something happens, which makes the polling eager again. */
export function slowDownPolling(): () => void {
  const { setImmediate } = globalThis;
  const never = new Int32Array(new SharedArrayBuffer(4));
  let since = performance.now();
  const poll = (callback: (...args: unknown[]) => void, ...args: unknown[]) =>
    setImmediate(() => {
      const pause = Math.min((performance.now() - since) * LATENESS, MAX_PAUSE_MS);
      if (pause >= MIN_PAUSE_MS) Atomics.wait(never, 0, 0, pause);
      callback(...args);
    });
  Object.assign(globalThis, { setImmediate: poll });
  return () => {
    since = performance.now();
  };
}
