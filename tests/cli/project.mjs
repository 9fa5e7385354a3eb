// A user's project outside the checkout, with a copy of the package and its command linked as npm links it.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { CLEAN_ENV, scratchFolder } from '../package/consumer.mjs';

export const MANIFEST = JSON.parse(readFileSync(inRoot('package.json'), 'utf8'));
export const tfjs = (...parts) => parts.map((part) => `@tensorflow/tfjs-${part}`);

/** `packages` are linked from the checkout. */
export function makeProject(packages) {
  const folder = scratchFolder();
  const inProject = (...parts) => path.join(folder, ...parts);
  const placed = (...parts) => {
    mkdirSync(path.dirname(inProject(...parts)), { recursive: true });
    return inProject(...parts);
  };
  // Through a link, the package would find all that the checkout has.
  const filter = (source) => !/dist.(types|browser)$/.test(source);
  for (const part of ['package.json', 'dist']) {
    cpSync(inRoot(part), placed('node_modules/fuselane', part), { recursive: true, filter });
  }
  const bin = placed('node_modules/.bin/fuselane');
  symlinkSync(path.join('../fuselane', MANIFEST.bin.fuselane), bin);
  for (const name of packages) symlinkSync(inRoot('node_modules', name), placed('node_modules', name));

  const write = (file, contents) => writeFileSync(placed(file), contents);
  return {
    folder,
    inProject,
    write,
    /** Saves one of models.mjs as `name`/model.json, and returns that path. */
    save(name, { json, weights }) {
      write(`${name}/model.json`, JSON.stringify(json));
      write(`${name}/weights.bin`, weights);
      return `${name}/model.json`;
    },
    run(args, env = {}) {
      const PATH = `${path.dirname(process.execPath)}${path.delimiter}${process.env.PATH}`;
      const options = {
        cwd: folder,
        env: { ...CLEAN_ENV, ...env, PATH },
        encoding: 'utf8',
        timeout: 300_000,
      };
      const { error, status, stdout, stderr } = spawnSync(bin, args, options);
      if (error) throw error;
      return { status, stdout, stderr };
    },
  };
}
