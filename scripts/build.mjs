// npm run build [-- --all-platforms]: both engines, and the package in dist/.
import { parseArgs } from 'node:util';
import { addArmAddon, ensureArmToolchain } from './lib/arm.mjs';
import { buildPackage } from './lib/engines.mjs';
import { main } from './lib/run.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

await main(() => {
  const allPlatforms = parseArgs({ options: { 'all-platforms': { type: 'boolean' } } }).values[
    'all-platforms'
  ];
  if (allPlatforms) ensureArmToolchain();
  ensureToolchain();
  buildPackage();
  if (allPlatforms) addArmAddon();
});
