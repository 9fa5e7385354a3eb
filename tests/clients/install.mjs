// Installs the packed tarballs into projects outside the checkout, by the lines of docs/switching.md.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { inRoot, ROOT } from '../../scripts/lib/paths.mjs';
import { runIn } from '../aliases/project.mjs';
import { scratchFolder } from '../package/consumer.mjs';
import { ALL, installTools } from '../platforms/support.mjs';

const PAGE = readFileSync(inRoot('docs/switching.md'), 'utf8');

/** The first block of code under a heading of the page. */
export const blockOf = (heading) => PAGE.split(`\n### ${heading}\n`)[1].match(/```\w+\n(.*?)```/s)[1];

export const linesOf = (heading) => JSON.parse(`{${blockOf(heading)}}`);

export const VENDOR = scratchFolder();
const packFlags = PAGE.match(/^npm pack (.*) \S+$/m)[1].split(' ');
runIn(ROOT, ['npm', 'pack', '--ignore-scripts', ...packFlags, VENDOR]);

/** Each package manager's command. Without scripts, a stock package that slips in downloads nothing. */
export function installers() {
  const npm = ['npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit'];
  if (!ALL) return { npm };
  const inTools = installTools({ pnpm: '10.18.0', yarn: '1.22.22' });
  const registry = ['--registry', runIn(ROOT, ['npm', 'config', 'get', 'registry']).stdout.trim()];
  // Yarn would otherwise install an earlier tarball of the same name and version.
  const cache = ['--cache-folder', scratchFolder()];
  return {
    npm,
    pnpm: [
      process.execPath,
      inTools('pnpm/bin/pnpm.cjs'),
      'install',
      '--ignore-scripts',
      '--no-frozen-lockfile',
      ...registry,
    ],
    Yarn: [
      process.execPath,
      inTools('yarn/bin/yarn.js'),
      'install',
      '--ignore-scripts',
      ...cache,
      ...registry,
    ],
  };
}

/** Returns the folder of a new project, with programs/ and `files` in it. */
export function installProject(installer, manifest, files = {}) {
  const folder = scratchFolder();
  cpSync(VENDOR, path.join(folder, 'vendor'), { recursive: true });
  cpSync(inRoot('tests/clients/programs'), folder, { recursive: true });
  const all = { 'package.json': JSON.stringify({ private: true, ...manifest }), ...files };
  for (const [name, contents] of Object.entries(all)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), contents);
  }
  runIn(folder, installer);
  return folder;
}
