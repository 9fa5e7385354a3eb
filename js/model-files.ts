/** Reads a model.json and its shards from disk. Node only. */
import { readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { io, util } from '@tensorflow/tfjs-core';

type Group = io.WeightsManifestConfig[number];

// Strings are missing, since only their data says how long they are.
const ELEMENT_BYTES: Record<string, number | undefined> = {
  bool: 1,
  uint8: 1,
  uint16: 2,
  float16: 2,
  int32: 4,
  float32: 4,
  complex64: 8,
};

/** `role` says what the file is to the model. The error keeps the system's `code`. */
export async function readModelFile(role: string, file: string): Promise<Buffer> {
  try {
    return await readFile(file);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem = code === 'ENOENT' ? 'does not exist' : `cannot be read (${message})`;
    throw Object.assign(new Error(`${role} ${file} ${problem}: loading failed`, { cause }), { code });
  }
}

// Notepad's "Unicode", and `>` in Windows PowerShell, write UTF-16 after one of these marks.
const MARKED: Record<string, string | undefined> = { fffe: 'utf-16le', feff: 'utf-16be' };

export async function readJson(file: string): Promise<unknown> {
  const bytes = await readModelFile('Path', file);
  const encoding = MARKED[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    // The decoder drops a byte order mark.
    return JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (cause) {
    const problem =
      cause instanceof SyntaxError
        ? `is not JSON: ${cause.message}`
        : `is not ${encoding.toUpperCase()} text. If it is a model.json, save it as UTF-8.`;
    throw new Error(`${file} ${problem}`, { cause });
  }
}

function isGroup(group: Partial<Group> | null): boolean {
  return (
    Array.isArray(group?.paths) &&
    group.paths.every((path) => typeof path === 'string') &&
    Array.isArray(group.weights) &&
    group.weights.every((weight) => Array.isArray(weight?.shape))
  );
}

function leastBytes({ shape, dtype, quantization }: io.WeightsManifestEntry): number {
  return util.sizeFromShape(shape) * (ELEMENT_BYTES[quantization?.dtype ?? dtype] ?? 0);
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

async function readGroup({ paths, weights }: Group, file: string): Promise<Buffer[]> {
  const files = paths.map((path) => join(dirname(file), path));
  const shards: Buffer[] = [];
  for (const shard of files) shards.push(await readModelFile('Weight file', shard));
  const [found, needed] = [sum(shards.map((shard) => shard.length)), sum(weights.map(leastBytes))];
  if (found < needed) {
    const sizes = files.map((shard, i) => `${shard} has ${shards[i].length}`).join(', ');
    throw new Error(
      `The weights are cut short: ${file} needs ${needed} bytes, but ${sizes || 'lists no file'}`,
    );
  }
  return shards;
}

/** The weights of a manifest that was read from `file`, beside which its shards lie. */
export async function readWeights(
  manifest: unknown,
  file: string,
): Promise<[io.WeightsManifestEntry[], ArrayBuffer]> {
  if (!Array.isArray(manifest) || !manifest.every(isGroup)) {
    throw new Error(`The weights manifest in ${file} is not a list of groups with 'paths' and 'weights'`);
  }
  const shards: Buffer[] = [];
  for (const group of manifest) shards.push(...(await readGroup(group, file)));
  const data = new Uint8Array(sum(shards.map((shard) => shard.length)));
  let at = 0;
  for (const shard of shards) at += shard.copy(data, at);
  return [manifest.flatMap((group: Group) => group.weights), data.buffer];
}

/** `path` is a model.json, or the folder that holds it. */
export async function findModelFile(path: string): Promise<string> {
  // Whatever keeps stat() from working is reported by the read.
  const entry = await stat(path).catch(() => undefined);
  return entry?.isDirectory() ? join(path, 'model.json') : path;
}

/** Reads a graph or layers model, from its model.json or from the folder that holds it. */
export async function readModel(path: string): Promise<io.ModelArtifacts> {
  const file = await findModelFile(path);
  const json = (await readJson(file)) as io.ModelJSON | null;
  if (json?.modelTopology == null && json?.weightsManifest == null) {
    throw new Error(`${file} is not a TensorFlow.js model: it has no 'modelTopology'`);
  }
  return io.getModelArtifactsForJSON(json, (manifest) => readWeights(manifest, file));
}
