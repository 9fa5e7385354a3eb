/** Finds packages as the user's program would: from the folder that the command runs in. */
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export interface Installed {
  folder: string;
  /** Its own, which an npm alias does not change. */
  name: string;
  version: string;
}

const ownRequire = createRequire(__filename);

function findFrom(folder: string, name: string): Installed | undefined {
  let manifest: string;
  try {
    manifest = createRequire(join(folder, 'package.json')).resolve(`${name}/package.json`);
  } catch {
    return undefined;
  }
  const own = ownRequire(manifest);
  return { folder: dirname(manifest), name: own.name, version: own.version };
}

export function findPackage(name: string): Installed | undefined {
  // pnpm shows a project only what it asked for, which is often a package that holds the rest.
  let folder = process.cwd();
  for (const holder of ['@tensorflow/tfjs-node', '@tensorflow/tfjs']) {
    const found = findFrom(folder, name);
    if (found) return found;
    folder = findFrom(folder, holder)?.folder ?? folder;
  }
  return findFrom(folder, name);
}

export const loadPackage = <T>({ folder }: Installed): T => ownRequire(folder);

/** A part of TensorFlow.js, from the project or else from beside this package. */
export function findNeeded(name: string, purpose: string): Installed {
  const found = findPackage(name) ?? findFrom(__dirname, name);
  if (found) return found;
  throw new Error(
    `${purpose} needs ${name}, which is not installed in ${process.cwd()}. Run: npm install ${name}`,
  );
}

/** This package imports tfjs-core itself, so that one must lie beside it. */
export function checkCore(): void {
  const name = '@tensorflow/tfjs-core';
  if (!findFrom(__dirname, name)) {
    throw new Error(`${name} is not installed beside this package. Run: npm install @tensorflow/tfjs`);
  }
}

// The bundles lie beside this one in dist/.
export const loadFuselane = (): typeof import('../node') => ownRequire('./node.cjs');
export const loadFuselaneGpu = (): typeof import('../webgpu/node') => ownRequire('./webgpu.cjs');
export const ownVersion = (): string => ownRequire('../package.json').version;
