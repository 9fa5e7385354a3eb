import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after, before, describe, it } from 'node:test';
import { gzipSync, inflateSync } from 'node:zlib';
import { ISOLATION, listen } from '../../harness/server.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { BROWSERS } from './browsers.mjs';
import { ALL, SETUPS, unbundled } from './setups.mjs';
import { visit } from './visit.mjs';

const MOST_BYTES = 500_000;
const TIMEOUT = { timeout: 120_000 };
const policy = (value) => ({ 'Content-Security-Policy': value });
const STRICT = policy("default-src 'self'; script-src 'self' 'wasm-unsafe-eval'");

const POLICIES = {
  ordinary: { strict: false, isolated: false },
  strict: { strict: true, isolated: false },
  isolated: { strict: false, isolated: true },
  'strict and isolated': { strict: true, isolated: true },
};

const browsers = {};
before(async () => {
  for (const [name, launch] of Object.entries(BROWSERS)) browsers[name] = await launch();
});
after(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));

const sites = new Map();
function siteOf(name, place) {
  const key = `${name} ${place}`;
  if (!sites.has(key)) sites.set(key, SETUPS[name].make(place));
  return sites.get(key);
}

function assertRuns(result, threads, isa = 'relaxed-simd') {
  const { error, backend, values, workersRan } = result;
  assert.deepEqual(
    { error, backend, isa: result.isa, values, threads: result.threads, workersRan },
    {
      error: undefined,
      backend: 'fuselane',
      isa,
      values: [19, 22, 43, 50, 256 ** 3],
      threads,
      workersRan: threads > 1,
    },
  );
}

/** How many of the engine's binaries a response holds: as a file, or as base64 of plain or deflated bytes. */
function countBuilds({ body }) {
  const runs = body.toString('latin1').match(/[A-Za-z0-9+/]+/g) ?? [];
  const decoded = runs.filter((run) => run.length > 100_000).map((run) => Buffer.from(run, 'base64'));
  const inflated = decoded.map((bytes) => (bytes[0] === 0x78 ? inflateSync(bytes) : bytes));
  return [body, ...inflated].filter((bytes) => bytes.toString('latin1', 0, 4) === '\0asm').length;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const ONE_BUILD = gzipSync(readFileSync(inRoot('dist/wasm/fuselane-simd.wasm'))).length;

/** Vite's development server sends each package alone, and after it the same code again, as a source map. */
function developmentBytes(sent) {
  const ours = sent.filter(({ url }) => /\/fuselane[^/]*$/.test(url));
  return ours.map(({ body }) => gzipSync(String(body).replace(/\/\/# sourceMappingURL=data:.*/, '')).length);
}

/** A bundle's figure includes tfjs-core. */
function assertSmall(t, sent, { isDev }) {
  const ours = sent.filter(({ url }) => !url.includes('/@tensorflow/'));
  const bytes = sum(isDev ? developmentBytes(sent) : ours.map((response) => response.bytes));
  t.diagnostic(`${bytes} bytes`);
  assert.equal(sum(sent.map(countBuilds)), 1);
  assert.ok(bytes > ONE_BUILD && bytes <= MOST_BYTES, `${bytes} bytes were sent`);
}

/** By default, only the hardest policy that the set-up can meet. */
function policiesFor({ needs }) {
  const possible = Object.entries(POLICIES).filter(([, { strict }]) => !(strict && needs));
  return ALL ? possible : possible.slice(-1);
}

for (const [name, setup] of Object.entries(SETUPS)) {
  describe(name, () => {
    for (const place of setup.places) {
      for (const [kind, { strict, isolated }] of policiesFor(setup)) {
        for (const browser of Object.keys(BROWSERS)) {
          it(`in a ${place} that is ${kind}, in ${browser}`, TIMEOUT, async (t) => {
            const headers = { ...(strict && STRICT), ...(isolated && ISOLATION) };
            const result = await visit(browsers[browser], await siteOf(name, place), () => headers);
            const isRefused = strict && isolated && !setup.hasFile.includes(place);
            assertRuns(result, isolated && !isRefused ? 3 : 1);
            if (setup.hasLayers) assert.deepEqual(result.layerShape, [1, 2]);
            assertSmall(t, result.sent, setup);
            assert.ok(
              result.violations.length <= (isRefused || setup.triesBlob ? 1 : 0),
              `${result.violations}`,
            );
            if (!isRefused) assert.deepEqual(result.missing, []);
          });
        }
      }
    }
  });
}

for (const browser of ALL ? Object.keys(BROWSERS) : ['Firefox']) {
  describe(`a script tag in ${browser}`, TIMEOUT, () => {
    const TF = '/node_modules/@tensorflow/tfjs/dist/tf.es2017.min.js';
    const FUSELANE = '/node_modules/fuselane/dist/browser/fuselane.min.js';
    const tags = (...scripts) => scripts.map((url) => `<script src="${url}"></script>`).join('');
    function run({ scripts = [TF, FUSELANE], prelude = '', headers = () => ({}) }) {
      const app = `${prelude}; check(tf, fuselane).then(report);`;
      return visit(
        browsers[browser],
        unbundled(tags(...scripts, '/check.js', '/app.js'), { '/app.js': app }),
        headers,
      );
    }
    const isWorker = (url) => url.includes('fuselane-worker');

    it('runs on one thread in an ordinary page', async () => assertRuns(await run({}), 1));

    it('runs the other build where relaxed SIMD is refused', async () => {
      const prelude = 'WebAssembly.validate = (bytes) => !bytes.includes(0x80)';
      assertRuns(await run({ prelude, headers: () => ISOLATION }), 3, 'simd128');
    });

    it('has threads where only the page is served with the headers', async () => {
      assertRuns(await run({ headers: (url) => (url === '/' ? ISOLATION : {}) }), 3);
    });

    it('has threads when it comes from another origin', async (t) => {
      const script = unbundled('').read(FUSELANE).body;
      const cdn = createServer((_, response) => {
        response.writeHead(200, { 'Cross-Origin-Resource-Policy': 'cross-origin' }).end(script);
      });
      t.after(() => cdn.close());
      assertRuns(await run({ scripts: [TF, (await listen(cdn)) + FUSELANE], headers: () => ISOLATION }), 3);
    });

    it('runs on one thread where workers are forbidden', async () => {
      assertRuns(await run({ headers: () => ({ ...ISOLATION, ...policy("worker-src 'none'") }) }), 1);
    });

    it("runs where the threads' script may not use WebAssembly", async () => {
      const headers = (url) => ({ ...ISOLATION, ...(isWorker(url) && policy("script-src 'self'")) });
      const result = await run({ headers });
      // Browsers differ on whether the policy covers a module that is already compiled.
      assertRuns(result, result.workersRan ? 3 : 1);
    });

    it('leaves the page to another backend where WebAssembly is forbidden', async () => {
      const prelude = `check = async () => ({ started: await tf.setBackend('fuselane') })`;
      const headers = () => ({ ...ISOLATION, ...policy("default-src 'self'") });
      assert.equal((await run({ prelude, headers })).started, false);
    });

    it('says so when TensorFlow.js has not loaded', async () => {
      assert.match((await run({ scripts: [FUSELANE] })).error, /load the script of TensorFlow\.js/);
    });
  });
}
