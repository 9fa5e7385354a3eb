// Builds tfjs-node's binding against conda-forge's TensorFlow, in place of the download that it would make.
import { mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ensureEnvironment } from './conda.mjs';
import { inRoot, listFiles, TENSORFLOW } from './paths.mjs';
import { step } from './run.mjs';
import { makeIfStale } from './stamp.mjs';
import { runTool } from './toolchain.mjs';

const PACKAGE = 'node_modules/@tensorflow/tfjs-node';
const ENVIRONMENT = 'environment-tensorflow.yml';

export function ensureTensorFlow() {
  ensureEnvironment({ file: ENVIRONMENT, prefix: TENSORFLOW });
  const folder = inRoot(PACKAGE, 'lib/napi-v8');
  const libraries = path.join(TENSORFLOW, 'lib');
  const args = [
    ...['-std=c++17', '-O2', '-w', '-shared', '-fPIC', '-DNODE_GYP_MODULE_NAME=tfjs_binding'],
    ...['-Inode_modules/node-api-headers/include', `-I${path.join(TENSORFLOW, 'include')}`],
    ...listFiles([`${PACKAGE}/binding`], /\.cc$/),
    ...[`-L${libraries}`, `-Wl,-rpath,${libraries}`, '-ltensorflow', '-ltensorflow_framework'],
    ...(process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : []),
    ...['-o', path.join(folder, 'tfjs_binding.node')],
  ];
  makeIfStale(folder, [readFileSync(inRoot(ENVIRONMENT)), ...args], () => {
    step("Building tfjs-node's binding");
    mkdirSync(folder, { recursive: true });
    runTool('clang++', args);
  });
}
