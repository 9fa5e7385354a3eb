// The part of the WebGPU tests that runs in the page.
import * as tf from '@tensorflow/tfjs';
import * as api from 'fuselane/webgpu';
import { readModel, readSamplePhoto } from '../../../harness/page-assets.mjs';
import { runOnBoth } from './models.mjs';
import { PAGE_SCENARIOS } from './page-scenarios.mjs';
import { makeRig, NAME } from './rig.mjs';
import { SCENARIOS } from './scenarios.mjs';
import { SPY_BYTES, spyOnGpu, spyOver } from './spy.mjs';

const spy = spyOver(new ArrayBuffer(SPY_BYTES));
const run = makeRig(api, spy);
if (await navigator.gpu.requestAdapter()) spyOnGpu(navigator.gpu, spy);

export const runScenario = (group, title) => run((SCENARIOS[group] ?? PAGE_SCENARIOS)[title]);

export async function runModel(name) {
  await import('fuselane');
  const photo = await readSamplePhoto();
  return run(() => runOnBoth(name, { readModel, photo, info: api.info, spy }));
}

export async function tryToStart() {
  const started = await tf.setBackend(NAME);
  await tf.setBackend('cpu');
  try {
    return { started, adapter: api.info().adapter };
  } catch (error) {
    return { started, reason: error.message };
  }
}
