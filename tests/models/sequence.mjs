// What every backend is given, in Node and in a page.
import { syntheticFrame } from '../../harness/image.mjs';
import { inputValues, loadModel, MODELS } from '../../harness/models.mjs';

/**
 * The first run builds plans and packs weights, and the others reuse them, so anything that wrongly outlives
 * a run shows. Photos and synthetic frames take turns, since a classifier gives all such frames one answer.
 */
export const STEPS = ['the photo', 'frame 0', "the photo's top half", 'frame 1', 'the photo again'];

/** Loads a model, runs it on STEPS and disposes it. `observe()` is called before, between and after. */
export async function runSequence(tf, name, { readModel, photo, observe = () => undefined }) {
  const frame = (index) => syntheticFrame(index, MODELS[name].side);
  const images = [photo, frame(0), { ...photo, height: photo.height >> 1 }, frame(1), photo];
  const before = observe();
  const model = await loadModel(tf, name, readModel);
  const runs = images.map((image) => model.run(inputValues(name, image)));
  const loaded = observe();
  model.dispose();
  return { runs, before, loaded, after: observe() };
}
