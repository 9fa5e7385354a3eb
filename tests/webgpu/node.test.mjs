// The backend in Node, on a stand-in for the package 'webgpu' that wraps the real one.
import { describe } from 'node:test';
import { pathToFileURL } from 'node:url';
import { setEnvironmentData } from 'node:worker_threads';
import 'fuselane';
import { readModel, readSamplePhoto } from '../../harness/assets.mjs';
import { runOnBoth } from './host/models.mjs';
import { makeProject } from './host/project.mjs';
import { makeRig } from './host/rig.mjs';
import { SCENARIOS } from './host/scenarios.mjs';
import { SPY_BYTES, spyOver } from './host/spy.mjs';
import { testModels, testScenarios } from './host/suite.mjs';

const shared = new SharedArrayBuffer(SPY_BYTES);
setEnvironmentData('spy', shared);
const quoted = (module) => JSON.stringify(import.meta.resolve(module));
const inProject = makeProject(`import { getEnvironmentData } from 'node:worker_threads';
import * as real from ${quoted('webgpu')};
import { spyOnGpu, spyOver } from ${quoted('./host/spy.mjs')};
export const { globals } = real;
export const create = (flags) => spyOnGpu(real.create(flags), spyOver(getEnvironmentData('spy')));`);

const api = await import(pathToFileURL(inProject('node_modules/fuselane/dist/webgpu.mjs')));
const spy = spyOver(shared);
const run = makeRig(api, spy);

describe('WebGPU in Node', () => {
  testScenarios((group, title) => run(SCENARIOS[group][title]));
  testModels(['selfie', 'movenet-lightning'], (name) =>
    run(() => runOnBoth(name, { readModel, photo: readSamplePhoto(), info: api.info, spy })),
  );
});
