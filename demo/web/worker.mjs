// Finds a photo's faces on one backend, and then times it. Here a slow backend cannot freeze the page.
import * as tf from '@tensorflow/tfjs';
import { readModel } from '../../harness/page-assets.mjs';
import { medianTime } from '../../harness/timing.mjs';
import { findFaces } from '../find-faces.mjs';
import { BACKENDS } from './backends.mjs';

// A median takes ten passes or more, which is too long a wait for a backend as slow as this.
const SLOW_MS = 300;
// Half as long again goes to the warm-up, in which the browser optimises WebAssembly that it has just loaded.
const SECONDS = 2;

async function time(run) {
  const start = performance.now();
  await run();
  const once = performance.now() - start;
  return once > SLOW_MS ? once : medianTime(run, SECONDS);
}

async function measure({ name, photo }) {
  const detail = await BACKENDS.find((backend) => backend.name === name).start(tf);
  const { faces, runs, runModels } = await findFaces(tf, readModel, photo);
  postMessage({ detail, faces, runs });
  return { ms: await time(runModels) };
}

self.onmessage = async ({ data }) => {
  const result = await measure(data).catch((error) => ({ error: error.message }));
  postMessage({ ...result, isDone: true });
};
