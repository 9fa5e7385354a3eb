// npm run bench [-- OPTIONS]: builds what the chosen backends need, then times them.
import { parseOptions, USAGE } from '../bench/options.mjs';
import { findChromium } from '../harness/find-chromium.mjs';
import { buildPackage } from './lib/engines.mjs';
import { main } from './lib/run.mjs';
import { ensureTensorFlow } from './lib/tensorflow.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

await main(async () => {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) return console.log(USAGE);
  if (options.browser) findChromium();
  ensureToolchain();
  if (options.backends.includes('tfjs-node')) ensureTensorFlow();
  if (options.backends.some((name) => name.startsWith('fuselane'))) buildPackage();
  // Imported late, because it needs the packages that were just installed.
  const { runBenchmark } = await import('../bench/bench.mjs');
  await runBenchmark(options);
});
