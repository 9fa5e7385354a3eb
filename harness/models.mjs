// The pretrained models that the tests and the benchmark run, and how to load one in Node or a browser.
import { resize, toValues } from './image.mjs';

const takes = (side, options) => ({ side, range: [0, 1], dtype: 'float32', layout: 'NHWC', ...options });

/** By name, the square RGB image that each model takes. */
export const MODELS = {
  'facemesh-detection-short': takes(128, { range: [-1, 1] }),
  facemesh: takes(192),
  faceres: takes(224, { range: [0, 255] }),
  'handlandmark-lite': takes(224),
  'handlandmark-full': takes(224),
  'blazepose-lite': takes(256),
  'blazepose-heavy': takes(256),
  'movenet-lightning': takes(192, { range: [0, 255], dtype: 'int32' }),
  selfie: takes(256),
  nanodet: takes(416, { layout: 'NCHW' }),
  gear: takes(198),
  'nsfw:mobilenet_v2': takes(224),
};

export const MODEL_NAMES = Object.keys(MODELS);

/** The input values of model `name` for an image of any size. */
export function inputValues(name, image) {
  return toValues(resize(image, MODELS[name].side), MODELS[name]);
}

/** TF.js's own model, a graph or a stack of layers, from the files that `readModel()` gives. */
export function modelFromFiles(tf, { json, weights }) {
  const specs = json.weightsManifest.flatMap((group) => group.weights);
  const handler = { load: () => tf.io.getModelArtifactsForJSON(json, async () => [specs, weights]) };
  return Array.isArray(json.modelTopology.node) ? tf.loadGraphModel(handler) : tf.loadLayersModel(handler);
}

/**
 * Loads a model on the current backend. `readModel(name)` gives its files, as `{json, weights}`.
 * `run(values)` does what an application does for each frame: a new input tensor, the model, and a read
 * of every output. It returns `{shape, dtype, values}` for each output and leaves no tensor behind.
 * `apply(values)` gives the outputs as tensors.
 */
export async function loadModel(tf, name, readModel) {
  const model = await modelFromFiles(tf, await readModel(name));
  const isGraph = model instanceof tf.GraphModel;
  const { side, dtype, layout } = MODELS[name];
  const inputShape = layout === 'NCHW' ? [1, 3, side, side] : [1, side, side, 3];
  function apply(values) {
    const x = tf.tensor(values, inputShape, dtype);
    const ys = [isGraph ? model.execute(x) : model.predictOnBatch(x)].flat();
    x.dispose();
    return ys;
  }
  return {
    apply,
    run(values) {
      const ys = apply(values);
      const outputs = ys.map((y) => ({ shape: y.shape, dtype: y.dtype, values: y.dataSync() }));
      tf.dispose(ys);
      return outputs;
    },
    dispose: () => model.dispose(),
  };
}
