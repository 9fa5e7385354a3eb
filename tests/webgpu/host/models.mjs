// Runs a model on the CPU engine and on the GPU, in Node or a page.
import * as tf from '@tensorflow/tfjs';
import { syntheticFrame } from '../../../harness/image.mjs';
import { inputValues, loadModel, MODELS } from '../../../harness/models.mjs';
import { useBackend } from '../../../harness/start.mjs';
import { NAME } from './rig.mjs';

/** The outputs of both for two images, and the GPU's counts before, after each image, and at the end. */
export async function runOnBoth(name, { readModel, photo, info, spy }) {
  const inputs = [photo, syntheticFrame(0, MODELS[name].side)].map((image) => inputValues(name, image));
  const count = () => ({ ...info(), seen: spy.dispatches });
  async function runOn(backend, afterEach) {
    await useBackend(tf, backend);
    const model = await loadModel(tf, name, readModel);
    const outputs = inputs.flatMap((values) => {
      const results = model.run(values);
      afterEach?.();
      return results;
    });
    model.dispose();
    return outputs;
  }
  const expected = await runOn('fuselane');
  const counts = [count()];
  const actual = await runOn(NAME, () => counts.push(count()));
  return { expected, actual, counts: [...counts, count()], inputBytes: 4 * inputs[0].length };
}
