// A user's project outside the checkout, where the tests decide what the package 'webgpu' is.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { inRoot } from '../../../scripts/lib/paths.mjs';

/** `webgpu` is that package's source. Without it the project lacks the package. Returns a maker of paths. */
export function makeProject(webgpu) {
  const folder = mkdtempSync(path.join(tmpdir(), 'fuselane-webgpu-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const inModules = (...parts) => path.join(folder, 'node_modules', ...parts);
  // Copied, since Node would look for a linked file's imports in the checkout.
  for (const part of ['package.json', 'dist'])
    cpSync(inRoot(part), inModules('fuselane', part), { recursive: true });
  symlinkSync(inRoot('node_modules/@tensorflow'), inModules('@tensorflow'));
  if (webgpu) {
    mkdirSync(inModules('webgpu'));
    writeFileSync(inModules('webgpu/package.json'), '{ "type": "module", "main": "index.js" }');
    writeFileSync(inModules('webgpu/index.js'), webgpu);
  }
  return (...parts) => path.join(folder, ...parts);
}
