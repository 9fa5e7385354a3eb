// The WebGPU benchmark and its pack, on the smallest case.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { listFaults, worstError } from '../../bench/webgpu/bench.mjs';
import { CASE_NAMES } from '../../bench/webgpu/cases.mjs';
import { environments, whatIsMissing } from '../../bench/webgpu/drivers.mjs';
import { parseOptions } from '../../bench/webgpu/options.mjs';
import { formatSummary, summarize } from '../../bench/webgpu/report.mjs';
import { MODEL_NAMES } from '../../harness/models.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { scratchFolder } from '../package/consumer.mjs';

const SMALLEST = 'matmul 32x32x32';
const onLinux = { skip: process.platform !== 'linux' && 'is about Linux' };
const inFull = { skip: process.env.FUSELANE_TEST_ALL !== '1' && 'set FUSELANE_TEST_ALL=1' };

function output([program, ...args], cwd) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8', timeout: 600_000 });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

// Optimising onnxruntime's WebAssembly would take most of the time.
const NODE = [process.execPath, '--liftoff-only'];
const script = (name) => [...NODE, inRoot('scripts', name), '--no-build'];

describe('the WebGPU benchmark', () => {
  it('runs from a pack outside the checkout, with every backend on the GPU', onLinux, () => {
    const folder = scratchFolder();
    output([...script('pack-gpu-card.mjs'), '--only', SMALLEST, '--no-archive', '--out', folder]);
    const pack = path.join(folder, 'fuselane-gpu-card');
    assert.match(output([path.join(pack, 'run'), '--help'], folder), /--workgroups FILE/);
    const json = path.join(folder, 'results.json');
    const options = ['--no-tune', '--seconds', '0.01', '--json', json];
    const printed = output([...NODE, path.join(pack, 'scripts/bench-webgpu.mjs'), ...options], folder);
    const { adapter, products } = JSON.parse(readFileSync(json));
    assert.equal(printed.includes('(software adapter)'), adapter.software);
    assert.match(printed, /^\| matmul 32x32x32 .*\dx \|/m);
    for (const backend of ['tfjs', 'onnxruntime', 'fuselane']) {
      const { error, dispatches, relativeError } = products.rows[SMALLEST][backend];
      assert.deepEqual([error, dispatches, relativeError < 1e-5], [undefined, 1, true], backend);
    }
  });

  it('keeps its tuning in a file, and then reuses it', inFull, () => {
    const folder = scratchFolder();
    const [file, json] = ['sizes.bin', 'results.json'].map((name) => path.join(folder, name));
    const tuned = () => {
      output([...script('bench-webgpu.mjs'), '--only', SMALLEST, '--workgroups', file, '--json', json]);
      return JSON.parse(readFileSync(json)).products.rows[SMALLEST].tuned;
    };
    const first = tuned();
    assert.ok(first.tuningMs > 0 && existsSync(file));
    const second = tuned();
    assert.deepEqual([second.tuningMs, second.tunedShaders], [undefined, first.tunedShaders]);
  });

  it('refuses bad options with their cause', () => {
    for (const [args, message] of [
      [['--only', '('], /a regular expression/],
      [['--only', 'resnet'], /matches one of: facemesh/],
      [['--seconds', '0'], /a positive number/],
      [['--json', inRoot('no/such/folder.json')], /a folder that exists/],
      [['--workgroups', inRoot('bench')], /a file in/],
      [['--no-tune', '--workgroups', 'sizes.bin'], /--no-tune leaves out/],
    ]) {
      assert.throws(() => parseOptions(args, CASE_NAMES), message);
    }
  });

  it('judges the targets by geometric mean and totals, and only over all twelve models', () => {
    const row = (i) => ({
      tfjs: { ms: i % 2 ? 1 : 9, dispatches: 10, firstMs: 1 },
      fuselane: { ms: 1, dispatches: 6, firstMs: 1 },
    });
    const rows = Object.fromEntries(MODEL_NAMES.map((name, i) => [name, row(i)]));
    const text = () => formatSummary('models', summarize(rows));
    assert.match(text(), /3\.00x .*2x: met.*12\.0 against 60\.0 ms; 72 against 120 .*half: missed/);
    rows.gear.tfjs = { error: 'it crashed' };
    assert.match(text(), /over 11/);
    assert.doesNotMatch(text(), /target/);
  });

  it('takes a wrong, short, missing or NaN output for a fault', () => {
    const faultsOf = (...outputs) =>
      listFaults({ gear: { fuselane: { relativeError: worstError(outputs, [[1], [3, 4]]) } } }).length;
    assert.equal(faultsOf([1], [3, 4.001]), 0);
    for (const rest of [[[3, 4.1]], [[3]], [], [[3, Number.NaN]]]) assert.equal(faultsOf([1], ...rest), 1);
  });

  it("writes an ICD file for each of NVIDIA's drivers, unless the user has named one", onLinux, () => {
    const [libraries, scratch] = [scratchFolder(), scratchFolder()];
    const drivers = ['libGLX_nvidia.so.0', 'libEGL_nvidia.so.0'].map((name) => path.join(libraries, name));
    for (const file of drivers) writeFileSync(file, '');
    const env = { PATH: process.env.PATH, LD_LIBRARY_PATH: libraries };
    const icdFiles = (given) =>
      [...environments(given, { loader: () => scratch, scratch })].flatMap((e) => e.VK_ICD_FILENAMES ?? []);
    const named = icdFiles(env).map((file) => JSON.parse(readFileSync(file)).ICD.library_path);
    assert.deepEqual(named, drivers);
    assert.match(whatIsMissing(env), /libEGL_nvidia.so.0 gave no GPU/);
    assert.deepEqual(icdFiles({ ...env, VK_DRIVER_FILES: 'mine.json' }), []);
    assert.match(whatIsMissing({ ...env, VK_DRIVER_FILES: 'mine.json' }), /keeps Vulkan to mine.json/);
  });
});
