// Runs the detector and the mesh model over a photo, on the current backend, in Node or a browser.
import { inputValues, loadModel, MODELS } from '../harness/models.mjs';
import { DETECTOR, decodeFaces, decodeLandmarks, dropDuplicates, MESH } from './faces.mjs';
import { crop, windows } from './region.mjs';

// The mesh model wants room around the detector's box.
const FACE_MARGIN = 1.5;

/** `runModels()` repeats the `runs` of the models that found the `faces`, without cropping or decoding. */
export async function findFaces(tf, readModel, photo) {
  const models = {};
  for (const name of [DETECTOR, MESH]) models[name] = await loadModel(tf, name, readModel);
  const calls = [];
  const run = (name, region) => {
    const input = inputValues(name, crop(photo, region, MODELS[name].side));
    calls.push({ name, input });
    return models[name].run(input);
  };

  const candidates = windows(photo).flatMap((region) => decodeFaces(run(DETECTOR, region), region));
  const faces = dropDuplicates(candidates).map((face) => {
    const region = { ...face, side: face.side * FACE_MARGIN };
    return { region: face, landmarks: decodeLandmarks(run(MESH, region), region) };
  });

  return {
    faces,
    runs: calls.length,
    runModels() {
      for (const { name, input } of calls) models[name].run(input);
    },
    dispose() {
      for (const model of Object.values(models)) model.dispose();
    },
  };
}
