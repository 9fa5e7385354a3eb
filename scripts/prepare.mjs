// What npm runs at an install from git. It builds only what that installs: not the alias packages, whose
// codecs would need further downloads.
import { buildPreset } from './lib/engines.mjs';
import { main, runSetup } from './lib/run.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

await main(() => {
  ensureToolchain();
  buildPreset('native', 'fuselane_addon');
  buildPreset('wasm');
  runSetup(process.execPath, ['scripts/bundle.mjs']);
});
