// What can be timed. `prepare` gives `{run(index), dispose(), flops?}`, where a run ends with its read.
import { syntheticFrame } from '../harness/image.mjs';
import { inputValues, loadModel, MODEL_NAMES, MODELS } from '../harness/models.mjs';
import { OP_NAMES, prepareOp } from './ops.mjs';

async function prepareModel(tf, name, readModel) {
  const model = await loadModel(tf, name, readModel);
  const frames = [0, 1, 2].map((index) => inputValues(name, syntheticFrame(index, MODELS[name].side)));
  return { run: (index) => model.run(frames[index % frames.length]), dispose: model.dispose };
}

export const SUITES = {
  models: {
    names: MODEL_NAMES,
    prepare: prepareModel,
    seconds: 1,
    method: 'a new input tensor for every run, and the read of every output included',
  },
  ops: {
    names: OP_NAMES,
    prepare: prepareOp,
    seconds: 0.3,
    method: 'operands already on the backend, and the read of the result included',
  },
};
