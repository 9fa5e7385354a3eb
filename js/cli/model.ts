/** Loads the user's graph or layers model on the current backend, and runs it on made-up inputs. */
import type { GraphModel } from '@tensorflow/tfjs-converter';
import { dispose, type io, type Tensor, tensor } from '@tensorflow/tfjs-core';
import { findModelFile, readModel } from '../model-files';
import type { ModelArguments } from './arguments';
import type { Output } from './compare';
import { explained } from './errors';
import { type Declared, type Input, settleInputs, valuesOf } from './inputs';
import { findNeeded, loadPackage } from './project';

export interface ModelFacts {
  file: string;
  format: 'graph' | 'layers';
  inputs: Input[];
}

export interface Model {
  facts: ModelFacts;
  /** Makes the inputs' tensors and runs the model. The caller disposes the results. */
  execute(): Promise<Tensor[]>;
  /** What an application does for each frame: that, and a read of every output. */
  run(): Promise<Output[]>;
}

interface Loaded {
  inputs: Declared[];
  outputs: string[];
  /** The keys are the inputs' first names. */
  execute(inputs: Map<string, Tensor>): Tensor | Tensor[] | Promise<Tensor | Tensor[]>;
}

type Loader = (artifacts: io.ModelArtifacts) => Promise<Loaded>;

interface GraphNode {
  name: string;
  op: string;
  input?: string[];
}

/** The converter trips over a broken edge with a TypeError that names nothing. */
function checkEdges(nodes: GraphNode[]): void {
  const names = new Set(nodes.map(({ name }) => name));
  for (const { name, input = [] } of nodes) {
    // An edge may name one of a node's outputs, or be only a control dependency.
    const broken = input.find((edge) => !names.has(String(edge).replace(/^\^|:.*/gs, '')));
    if (broken !== undefined) throw new Error(`the node '${name}' reads '${broken}', which the graph lacks`);
  }
}

function graphInputs(model: GraphModel, nodes: GraphNode[]): Declared[] {
  const signature = model.modelSignature as { inputs?: Record<string, { resourceId?: unknown }> } | undefined;
  const keys = model.inputNodes;
  return (
    model.inputs
      .map(({ name, shape, dtype }, i) => ({
        names: [keys[i], name],
        dtype: dtype ?? 'float32',
        shape: shape ?? undefined,
        optional: nodes.some((each) => each.name === name && each.op === 'PlaceholderWithDefault'),
      }))
      // The model feeds its own tables.
      .filter(({ names }) => signature?.inputs?.[names[0]]?.resourceId == null)
  );
}

const graphLoader =
  (converter: typeof import('@tensorflow/tfjs-converter')): Loader =>
  async (artifacts) => {
    const { node: nodes } = artifacts.modelTopology as { node: GraphNode[] };
    const model = await converter.loadGraphModel({ load: async () => artifacts }).catch((error) => {
      checkEdges(nodes);
      throw error;
    });
    let isDynamic = false;
    return {
      inputs: graphInputs(model, nodes),
      outputs: model.outputNodes,
      execute(inputs) {
        try {
          if (!isDynamic) return model.execute(Object.fromEntries(inputs));
        } catch (error) {
          // This is the converter's only way to say that a graph has control flow. It has run nothing yet.
          if (!/model\.executeAsync\(\)/.test((error as Error).message)) throw error;
          isDynamic = true;
        }
        return model.executeAsync(Object.fromEntries(inputs));
      },
    };
  };

const layersLoader =
  (layers: typeof import('@tensorflow/tfjs-layers')): Loader =>
  async (artifacts) => {
    // It is never trained here, so an optimizer or a loss that TensorFlow.js lacks does not matter.
    const model = await layers.loadLayersModel({
      load: async () => ({ ...artifacts, trainingConfig: undefined }),
    });
    if (model.weights.length > 0 && !artifacts.weightSpecs) throw new Error("it has no 'weightsManifest'");
    const { stateful } = model;
    return {
      inputs: model.inputs.map(({ sourceLayer, shape, dtype }) => ({
        names: [sourceLayer.name],
        dtype,
        shape: shape.map((dim) => dim ?? -1),
      })),
      outputs: model.outputs.map(({ sourceLayer }) => sourceLayer.name),
      execute(inputs) {
        if (stateful) model.resetStates();
        return model.predictOnBatch([...inputs.values()]);
      },
    };
  };

function chooseLoader(file: string, { modelTopology }: io.ModelArtifacts): [ModelFacts['format'], Loader] {
  const topology: { node?: unknown; model_config?: unknown; class_name?: unknown } = Object(modelTopology);
  const needs = <T>(part: string, format: string): T =>
    loadPackage(findNeeded(`@tensorflow/tfjs-${part}`, `${file} is a ${format} model, and so`));
  if (Array.isArray(topology.node)) return ['graph', graphLoader(needs('converter', 'graph'))];
  if (topology.model_config ?? topology.class_name)
    return ['layers', layersLoader(needs('layers', 'layers'))];
  throw new Error(
    `${file} is not a TensorFlow.js model: its 'modelTopology' holds neither a graph nor layers`,
  );
}

export async function loadModel(options: ModelArguments): Promise<Model> {
  const file = await findModelFile(options.model);
  const artifacts = await readModel(file);
  const [format, load] = chooseLoader(file, artifacts);
  const loaded = await explained(`TensorFlow.js cannot load ${file}`, () => load(artifacts));
  const inputs = settleInputs(loaded.inputs, options);
  const values = inputs.map(valuesOf);

  async function execute(): Promise<Tensor[]> {
    const fed = new Map(inputs.map(({ name, shape, dtype }, i) => [name, tensor(values[i], shape, dtype)]));
    let results: Tensor[] = [];
    try {
      results = [await loaded.execute(fed)].flat();
      return results;
    } finally {
      dispose([...fed.values()].filter((input) => !results.includes(input)));
    }
  }

  async function run(): Promise<Output[]> {
    const results = await execute();
    const read = async (result: Tensor, i: number): Promise<Output> => {
      const { shape, dtype } = result;
      return { name: loaded.outputs[i], shape, dtype, values: await result.data() };
    };
    try {
      return await Promise.all(results.map(read));
    } finally {
      // A graph may return one of its weights, which it keeps.
      dispose(results.filter((result) => !result.kept));
    }
  }

  return { facts: { file, format, inputs }, execute, run };
}
