// What a pack of scripts/pack-gpu-card.mjs has that a checkout does not.
import { existsSync, readFileSync } from 'node:fs';
import { inRoot } from '../../scripts/lib/paths.mjs';

export const MANIFEST = 'pack.json';
export const LOADER_FOLDER = 'vulkan';

/** `{cases, platform}`, or nothing in a checkout. */
export const readManifest = () =>
  existsSync(inRoot(MANIFEST)) ? JSON.parse(readFileSync(inRoot(MANIFEST), 'utf8')) : undefined;
