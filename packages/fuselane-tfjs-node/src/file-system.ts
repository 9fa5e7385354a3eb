/** Loads and saves models at `file://` addresses. */
import { resolve } from 'node:path';
import { io } from '@tensorflow/tfjs';
import { readJson, readModel, readModelFile, readWeights } from '../../../js/model-files';
import { replaceFiles } from './replace-files';

const SCHEME = 'file://';
const WEIGHTS = 'weights.bin';

function toFiles(artifacts: io.ModelArtifacts): Record<string, string | Uint8Array[]> {
  const json: io.ModelJSON = {
    modelTopology: artifacts.modelTopology as object,
    weightsManifest: [{ paths: [WEIGHTS], weights: artifacts.weightSpecs ?? [] }],
    format: artifacts.format,
    generatedBy: artifacts.generatedBy,
    convertedBy: artifacts.convertedBy,
    trainingConfig: artifacts.trainingConfig ?? undefined,
    signature: artifacts.signature ?? undefined,
    userDefinedMetadata: artifacts.userDefinedMetadata ?? undefined,
    modelInitializer: artifacts.modelInitializer ?? undefined,
    initializerSignature: artifacts.initializerSignature ?? undefined,
  };
  return {
    [WEIGHTS]: [artifacts.weightData ?? []].flat().map((part) => new Uint8Array(part)),
    'model.json': JSON.stringify(json),
  };
}

export class NodeFileSystem implements io.IOHandler {
  protected readonly path: string | string[];

  constructor(path: string | string[]) {
    if (Array.isArray(path) && path.length !== 2) {
      throw new Error(`fileSystem: takes one path, or a topology's and a manifest's, not ${path.length}`);
    }
    this.path = Array.isArray(path) ? path.map((part) => resolve(part)) : resolve(path);
  }

  async load(): Promise<io.ModelArtifacts> {
    if (!Array.isArray(this.path)) return readModel(this.path);
    const [topology, manifest] = this.path;
    const modelTopology = await readModelFile('Topology Path', topology);
    const [weightSpecs, weightData] = await readWeights(await readJson(manifest), manifest);
    return { modelTopology, weightSpecs, weightData };
  }

  /** Writes model.json and weights.bin into the folder. If that fails, the old ones stay. */
  async save(artifacts: io.ModelArtifacts): Promise<io.SaveResult> {
    if (Array.isArray(this.path)) throw new Error('A model is saved to one folder, not to two paths');
    // This also refuses a binary topology.
    const modelArtifactsInfo = io.getModelArtifactsInfoForJSON(artifacts);
    try {
      await replaceFiles(this.path, toFiles(artifacts));
    } catch (cause) {
      const { code, message } = cause as NodeJS.ErrnoException;
      const problem = code === 'EEXIST' ? 'it is a file, not a folder' : message;
      throw Object.assign(new Error(`Cannot save the model to ${this.path}: ${problem}`, { cause }), {
        code,
      });
    }
    return { modelArtifactsInfo };
  }
}

/** A handler that loads a model.json, or saves into a folder. */
export function fileSystem(path: string | string[]): NodeFileSystem {
  return new NodeFileSystem(path);
}

/** What follows the scheme is a plain path, which may be relative, as in `file://./model`. */
export function routeFileUrl(url: string | string[]): io.IOHandler {
  const urls = [url].flat();
  // TensorFlow.js asks for null here, though its type does not allow it.
  if (!urls.every((one) => one.startsWith(SCHEME))) return null as never;
  const paths = urls.map((one) => one.slice(SCHEME.length));
  return fileSystem(Array.isArray(url) ? paths : paths[0]);
}
