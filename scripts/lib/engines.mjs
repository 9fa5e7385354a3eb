// Builds the engines through the CMake presets, and the package from them.
import { buildAliases } from './packages.mjs';
import { runSetup, step } from './run.mjs';
import { runTool } from './toolchain.mjs';

/** Always runs: it takes a moment, and Ninja alone would miss a changed preset. */
export function configurePreset(preset) {
  const args = ['--preset', preset, '--log-level=WARNING'];
  if (preset === 'wasm') runTool('emcmake', ['cmake', ...args]);
  else runTool('cmake', args);
}

export function buildPreset(preset, ...targets) {
  configurePreset(preset);
  runTool('cmake', ['--build', '--preset', preset, ...targets.flatMap((target) => ['--target', target])]);
}

export function buildPackage() {
  step('Building the Node addon');
  buildPreset('native');
  step('Building WebAssembly');
  buildPreset('wasm');
  step('Bundling dist/');
  runSetup(process.execPath, ['scripts/bundle.mjs']);
  buildAliases();
}
