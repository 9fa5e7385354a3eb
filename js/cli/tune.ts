/** `fuselane tune`: finds a model's workgroup sizes on this machine's GPU, and writes them to a file. */
import { findModelFile } from '../model-files';
import type { Adapter, Progress } from '../webgpu/node';
import type { TuneArguments } from './arguments';
import { explained } from './errors';
import { describeInput } from './inputs';
import { loadModel } from './model';
import { openOutput } from './output-file';
import { loadFuselaneGpu } from './project';
import { counted, figure, print, printJson, tell } from './terminal';
import { warmAndTime } from './timing';
import { useBackend } from './use-backend';

function describeAdapter({ name, vendor, architecture, software }: Adapter): string {
  const label = software ? ', a software adapter: its times and sizes say nothing of a real GPU' : '';
  return `Device: ${name || `${vendor} ${architecture}`}${label}`;
}

const isFaster = ({ defaultMs, tunedMs }: Progress): boolean => tunedMs < defaultMs;

function describeProgress(progress: Progress): string {
  const { done, total, shader, defaultMs, tunedMs } = progress;
  const outcome = isFaster(progress)
    ? `${figure(tunedMs)} ms at ${shader.size.join('x')}`
    : 'the default stays';
  return `[${done}/${total}] ${shader.key}: ${figure(defaultMs)} ms, ${outcome}`;
}

export async function tune(options: TuneArguments): Promise<void> {
  const modelFile = await findModelFile(options.model);
  const file = options.output ?? `${modelFile.replace(/\.json$/i, '')}.workgroups.bin`;
  const gpu = loadFuselaneGpu();
  await useBackend('fuselane-webgpu');
  const { adapter } = gpu.info();
  const model = await loadModel(options);
  const output = await openOutput(file);
  await explained(`${file} is left as it is, since it cannot be merged into`, () =>
    gpu.loadWorkgroups(output.old ?? null),
  );
  if (!options.json) print(describeAdapter(adapter), ...model.facts.inputs.map(describeInput));

  // The tuner would dispose the tables that a graph makes in its first run.
  await explained(`${modelFile} failed to run`, model.run);
  const tuned: Progress[] = [];
  const onProgress = (progress: Progress): void => {
    tuned.push(progress);
    tell(describeProgress(progress));
  };
  const bytes = await gpu.tuneWorkgroups(model.execute, { onProgress, merge: output.old });
  if (tuned.length === 0) {
    throw new Error(`${modelFile} runs no shader at these input shapes, so there is nothing to tune`);
  }
  await output.replace(bytes);

  const timeWith = async (sizes: Uint8Array | null): Promise<number> => {
    gpu.loadWorkgroups(sizes);
    // This one compiles the shaders.
    await model.run();
    return (await warmAndTime(options.seconds, model.run)).ms;
  };
  // One after the other, so that both find the GPU equally warm. The same sizes would differ only by noise.
  const faster = tuned.filter(isFaster).length;
  const defaultMs = await timeWith(null);
  const tunedMs = faster > 0 ? await timeWith(bytes) : defaultMs;

  const merged = output.old !== undefined;
  const shaders = tuned.map(({ shader, defaultMs, tunedMs }) => ({ ...shader, defaultMs, tunedMs }));
  if (options.json)
    return printJson({ model: model.facts, adapter, file, merged, defaultMs, tunedMs, shaders });
  print(
    `Found a faster size for ${faster} of ${counted(tuned.length, 'shader')}.`,
    `The model takes ${figure(defaultMs)} ms with the default sizes, and ${figure(tunedMs)} ms with the tuned ones${adapter.software ? ' (software adapter)' : ''}.`,
    `${merged ? 'Merged into' : 'Wrote'} ${file}. Give its bytes to loadWorkgroups() of 'fuselane/webgpu'.`,
  );
}
