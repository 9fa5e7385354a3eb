// The process of one backend.
import { setTimeout as sleep } from 'node:timers/promises';
import { medianTime } from '../../harness/timing.mjs';
import { answerCalls } from '../process.mjs';
import { STARTERS } from './backends.mjs';
import { PRODUCTS } from './cases.mjs';

// A product is repeated until the one wait for the GPU is a small part of a sample.
const SAMPLE_MS = 40;
const MAX_REPEATS = 4096;

let backend;

async function start(name, dawnFlags) {
  backend = await STARTERS[name](dawnFlags);
  return { adapter: backend.adapter, version: backend.version };
}

async function probe(dawnFlags) {
  const gpu = await import('fuselane/webgpu');
  gpu.configure({ dawnFlags });
  return gpu.info().adapter;
}

async function withSubject(name, use) {
  const subject = await backend.prepare(name);
  try {
    return await use(subject);
  } finally {
    await subject.dispose();
  }
}

async function timed(body) {
  const begun = performance.now();
  const value = await body();
  return { value, ms: performance.now() - begun };
}

/** V8 optimises onnxruntime on other threads for many seconds, which would slow whatever is timed meanwhile. */
async function settle() {
  const [pauseMs, maxPauses] = [50, 1200];
  for (let pauses = 0; pauses < maxPauses; pauses++) {
    const before = process.cpuUsage();
    await sleep(pauseMs);
    if (process.cpuUsage(before).user / 1000 < pauseMs / 10) return;
  }
}

async function chooseRepeats(subject) {
  let repeats = 1;
  while (repeats < MAX_REPEATS && (await timed(() => subject.repeat(repeats))).ms < SAMPLE_MS / 2)
    repeats *= 4;
  return repeats;
}

async function measure(name, subject, { seconds, ...least }) {
  const first = await timed(subject.read);
  const flops = PRODUCTS[name]?.flops;
  const repeats = flops ? await chooseRepeats(subject) : 1;
  await settle();
  const before = backend.dispatches();
  let runs = 0;
  const sample = () => {
    runs += repeats;
    return subject.repeat(repeats);
  };
  const ms = (await medianTime(sample, seconds, least)) / repeats;
  const dispatches = (backend.dispatches() - before) / runs;
  await settle();
  if (dispatches < 1) throw new Error('it did not run on the GPU');
  return {
    ms,
    ...(flops && { gflops: flops / ms / 1e6 }),
    dispatches,
    firstMs: first.ms,
    outputs: first.value,
  };
}

/** `file` is applied as it is, or with `tune` is the start of a new one, which is returned. */
async function measureTuned(name, subject, effort, { file, tune }) {
  const { listShaders, loadWorkgroups, tuneWorkgroups } = backend.gpu;
  const onProgress = ({ done, total }) => console.error(`Tuning ${name}: ${done} of ${total}`);
  const tuning = tune ? await timed(() => tuneWorkgroups(subject.apply, { merge: file, onProgress })) : {};
  loadWorkgroups(tuning.value ?? file);
  const shaders = await listShaders(subject.apply);
  // Finding the shaders has compiled them, so the first run says nothing.
  const { firstMs: _, ...result } = await measure(name, subject, effort);
  const tunedShaders = shaders.filter(({ source }) => source === 'file').length;
  return { ...result, shaders: shaders.length, tunedShaders, tuningMs: tuning.ms, file: tuning.value };
}

answerCalls({
  start,
  probe,
  read: (name) => withSubject(name, (subject) => subject.read()),
  time: (name, effort, sizes) =>
    withSubject(name, (subject) =>
      sizes ? measureTuned(name, subject, effort, sizes) : measure(name, subject, effort),
    ),
  verify: (file) => backend.gpu.loadWorkgroups(file),
});
