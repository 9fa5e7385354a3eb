import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { deserialize } from 'node:v8';
import { tensorFlowEnv } from '../../harness/tensorflow-env.mjs';
import { inRoot, listFiles } from '../../scripts/lib/paths.mjs';
import { runNode } from '../../scripts/lib/run.mjs';
import { makeIfStale } from '../../scripts/lib/stamp.mjs';

const FILE = inRoot('build/reference/outputs.bin');

/**
 * TensorFlow's outputs, by model, step and output. They come from a process of its own, and the test files
 * share them until something that they depend on changes.
 */
export function readReference() {
  const sources = listFiles(['harness', 'tests/models'], /\.mjs$/);
  const inputs = ['package-lock.json', 'environment-tensorflow.yml', ...sources];
  const contents = inputs.map((file) => readFileSync(inRoot(file)));
  makeIfStale(path.dirname(FILE), [process.version, ...contents], () => {
    mkdirSync(path.dirname(FILE), { recursive: true });
    runNode(['tests/models/write-reference.mjs', FILE], { env: tensorFlowEnv(1) });
  });
  return deserialize(readFileSync(FILE));
}
