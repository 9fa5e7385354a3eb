/** SavedModels need TensorFlow itself, so these say how to convert one. */
import type { InferenceModel, MetaGraph, ModelPredictConfig, NamedTensorMap, Tensor } from '@tensorflow/tfjs';

type Tensors = Tensor | Tensor[] | NamedTensorMap;

/** Only a type, so that a program with a SavedModel on one of its paths still compiles. */
export interface TFSavedModel extends InferenceModel {
  predict(inputs: Tensors, config?: ModelPredictConfig): Tensors;
  dispose(): void;
}

function unsupported(name: string, path: string): Error {
  return new Error(
    `${name}: Fuselane cannot read the SavedModel in ${path}. Convert it once, with ` +
      "'tensorflowjs_converter --input_format=tf_saved_model SAVED_MODEL OUTPUT' from pip's tensorflowjs, " +
      "and load it with tf.loadGraphModel('file://OUTPUT/model.json').",
  );
}

/** Always rejects, with the command that converts the model. */
export async function loadSavedModel(
  path: string,
  _tags?: string[],
  _signature?: string,
): Promise<TFSavedModel> {
  throw unsupported('loadSavedModel', path);
}

/** Always rejects, like `loadSavedModel`. */
export async function getMetaGraphsFromSavedModel(path: string): Promise<MetaGraph[]> {
  throw unsupported('getMetaGraphsFromSavedModel', path);
}

export function getNumOfSavedModels(): number {
  return 0;
}
