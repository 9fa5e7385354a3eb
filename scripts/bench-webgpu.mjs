// node scripts/bench-webgpu.mjs [OPTIONS]: the WebGPU benchmark, in a checkout or in a pack of pack-gpu-card.mjs.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { findAdapter } from '../bench/webgpu/adapter.mjs';
import { runBenchmark } from '../bench/webgpu/bench.mjs';
import { CASE_NAMES } from '../bench/webgpu/cases.mjs';
import { parseOptions, USAGE } from '../bench/webgpu/options.mjs';
import { LOADER_FOLDER, readManifest } from '../bench/webgpu/packed.mjs';
import { inRoot } from './lib/paths.mjs';
import { main, UserError } from './lib/run.mjs';

/** What this imports is left out of a pack. */
async function inCheckout({ build }) {
  const { prepareCheckout } = await import('../bench/webgpu/checkout.mjs');
  return prepareCheckout(build);
}

function inPack({ platform }) {
  const here = `${process.platform}-${process.arch}`;
  if (here !== platform) throw new UserError(`This pack is for ${platform}, and this machine is ${here}.`);
  return { loader: () => inRoot(LOADER_FOLDER) };
}

await main(async () => {
  const manifest = readManifest();
  const options = parseOptions(process.argv.slice(2), manifest?.cases ?? CASE_NAMES);
  if (options.help) return console.log(USAGE);
  const drivers = manifest ? inPack(manifest) : await inCheckout(options);
  const scratch = mkdtempSync(path.join(tmpdir(), 'fuselane-vulkan-'));
  try {
    await runBenchmark(options, await findAdapter({ ...drivers, scratch, dawnFlags: options.dawnFlags }));
  } finally {
    rmSync(scratch, { recursive: true });
  }
});
