// The part of the browser tests that runs in the page.
import * as tf from '@tensorflow/tfjs';
import { configure, info } from 'fuselane';
import { readModel, readSamplePhoto } from '../../harness/page-assets.mjs';
import { useBackend, waitForWorkers } from '../../harness/start.mjs';
import { runSequence } from '../models/sequence.mjs';

const photo = await readSamplePhoto();

export async function start(options) {
  if (options) configure(options);
  await useBackend(tf, 'fuselane');
  await waitForWorkers(tf, info);
  return { ...info(), isolated: crossOriginIsolated };
}

export function runModel(name) {
  return runSequence(tf, name, { readModel, photo, observe: info });
}
