// The ways to put the package in a page. No bundler is given a setting that concerns it.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { after } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { installPackage } from '../package/consumer.mjs';
import { staticSite } from './visit.mjs';

export const ALL = process.env.FUSELANE_TEST_ALL === '1';

// Vite 7 is built on Rollup and esbuild, and Vite 8 on Rolldown.
const TOOLS = ['vite@8.4.6', 'webpack@5.114.5', ...(ALL ? ['vite7@npm:vite@7.3.8'] : [])];
const CLASSIC_PAGE = '<script src="/app.js"></script>';
const MODULE_PAGE = '<script type="module" src="/app.js"></script>';

const { folder } = installPackage();
const inProject = (...parts) => path.join(folder, ...parts);
cpSync(inRoot('tests/bundlers/app'), folder, { recursive: true });
for (const place of ['page', 'worker']) writeFileSync(inProject(place, 'index.html'), MODULE_PAGE);

// In a folder of their own, where npm leaves the project's packages alone.
mkdirSync(inProject('tools'));
writeFileSync(inProject('tools/package.json'), '{ "private": true }');
execFileSync(
  'npm',
  ['install', '--prefix', '.', '--ignore-scripts', '--no-audit', '--prefer-offline', ...TOOLS],
  {
    cwd: inProject('tools'),
    stdio: 'pipe',
  },
);
const tool = (name) => import(pathToFileURL(createRequire(inProject('tools/')).resolve(name)));

const servers = [];
after(() => Promise.all(servers.map((server) => server.close())));

/** The block of code in docs/browsers.md that holds `words`. */
function example(words) {
  const blocks = readFileSync(inRoot('docs/browsers.md'), 'utf8').matchAll(/```\w*\n(.*?)```/gs);
  return [...blocks].find(([, code]) => code.includes(words))[1];
}

const viteBuild = (name) => async (place) => {
  const outDir = inProject('out', name, place);
  await (await tool(name)).build({ root: inProject(place), logLevel: 'error', build: { outDir } });
  return staticSite(outDir, readFileSync(path.join(outDir, 'index.html')));
};

/** Behind a proxy, so that it gets the same headers and the same count of bytes as the others. */
const viteDev = (name) => async (place) => {
  const vite = await (await tool(name)).createServer({
    root: inProject(place),
    cacheDir: inProject('node_modules', `.${name}-${place}`),
    logLevel: 'error',
    server: { host: '127.0.0.1', port: 0 },
  });
  servers.push(vite);
  const [origin] = (await vite.listen()).resolvedUrls.local;
  return {
    async read(url) {
      const response = await fetch(new URL(url, origin));
      const body = Buffer.from(await response.arrayBuffer());
      if (response.ok) return { type: response.headers.get('Content-Type'), body };
    },
    upgrade: (...request) => vite.httpServer.emit('upgrade', ...request),
  };
};

async function webpack(place) {
  const output = { path: inProject('out/webpack', place), filename: 'app.js' };
  const config = { mode: 'production', context: inProject(place), entry: './app.js', output };
  const stats = await promisify((await tool('webpack')).default)(config);
  if (stats.hasErrors()) throw new Error(stats.toString('errors-only'));
  return staticSite(output.path, CLASSIC_PAGE);
}

/** `afterwards` is a line of shell that finds the bundle in out/. */
const esbuild =
  (flags, afterwards = '') =>
  (place) => {
    const cwd = mkdtempSync(inProject('esbuild-'));
    symlinkSync(inProject('node_modules'), path.join(cwd, 'node_modules'));
    const entries = ['app.js', ...(place === 'worker' ? ['worker.js'] : [])].map((file) =>
      inProject(place, file),
    );
    const args = [...entries, '--bundle', '--minify', '--outdir=out', ...flags];
    execFileSync(inRoot('node_modules/.bin/esbuild'), args, { cwd, stdio: 'pipe' });
    execFileSync('sh', ['-c', afterwards], { cwd });
    return staticSite(path.join(cwd, 'out'), flags.includes('--format=esm') ? MODULE_PAGE : CLASSIC_PAGE);
  };

/** The project's own folder, with `scripts` laid over it. */
export function unbundled(html, scripts = {}) {
  const files = staticSite(folder, html);
  return {
    read: (url) => (scripts[url] ? { type: 'text/javascript', body: scripts[url] } : files.read(url)),
  };
}

const classic = (tfScript) => (place) => {
  const choose = (code) => code.replace('tf.min.js', tfScript);
  if (place === 'page') {
    const html = `<script src="/check.js"></script>${choose(example('fuselane.min.js"'))}`;
    return unbundled(html, { '/app.js': 'check(tf, fuselane).then(report);' });
  }
  return unbundled(MODULE_PAGE, {
    '/app.js': readFileSync(inProject('worker/app.js'), 'utf8').replace("'module'", "'classic'"),
    '/worker.js': `${choose(example('importScripts'))}
      importScripts('/check.js');
      check(tf, fuselane).then((result) => postMessage(result));`,
  });
};

const importMap = () =>
  unbundled(example('importmap'), { '/app.js': readFileSync(inProject('page/app.js')) });

const BOTH = ['page', 'worker'];
const setup = (make, options) => ({ make, places: ALL ? BOTH : ['page'], hasFile: BOTH, ...options });

/**
 * `make(place)` gives the site that runs the check in a 'page' or a 'worker'. `hasFile` lists the places where
 * the threads' own script is at hand. `needs` is what the strict policy forbids, with or without the engine.
 * `triesBlob` marks a set-up that reaches that script only after the policy has refused a blob: one.
 */
export const SETUPS = {
  'vite build': setup(viteBuild('vite'), { places: BOTH }),
  'vite dev': setup(viteDev('vite'), { isDev: true }),
  ...(ALL && {
    'vite 7 build': setup(viteBuild('vite7')),
    'vite 7 dev': setup(viteDev('vite7'), { isDev: true, hasFile: [] }),
  }),
  webpack: setup(webpack),
  esbuild: setup(esbuild([]), { places: ['page'], hasFile: [] }),
  'esbuild, split modules': setup(esbuild(['--format=esm', '--splitting']), { places: BOTH, hasFile: [] }),
  "esbuild, with the threads' script": setup(esbuild(['--format=esm'], example('cp ')), { triesBlob: true }),
  'tf.min.js': setup(classic('tf.min.js'), { needs: 'eval', hasLayers: true }),
  'tf.es2017.min.js': setup(classic('tf.es2017.min.js'), {
    places: BOTH,
    hasFile: ['page'],
    hasLayers: true,
  }),
  'an import map': setup(importMap, { places: ['page'], needs: 'an inline script', hasLayers: true }),
};
