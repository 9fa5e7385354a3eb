/** Starts a backend, or throws the reason. */
import { setBackend } from '@tensorflow/tfjs-core';

export async function useBackend(name: string): Promise<void> {
  // TensorFlow.js only logs the reason, with its stack, and gives false.
  const { warn } = console;
  let reason: string | undefined;
  console.warn = (text) => {
    reason = String(text)
      .split('\n')[0]
      .replace(/^\w*Error: /, '');
  };
  try {
    if (await setBackend(name)) return;
  } finally {
    console.warn = warn;
  }
  throw new Error(reason?.startsWith(name) ? reason : `the backend '${name}' did not start: ${reason}`);
}
