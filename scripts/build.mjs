// npm run build: both engines, and the package in dist/.
import { buildPackage } from './lib/engines.mjs';
import { main } from './lib/run.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

await main(() => {
  ensureToolchain();
  buildPackage();
});
