import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { describe, it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { TSC } from '../../scripts/lib/sources.mjs';
import { makeProject, ON_STOCK, runIn } from './project.mjs';

const { folder, report, require } = makeProject();

describe("'tensorflow'", () => {
  for (const engine of ['native', 'wasm']) {
    it(`is ready when the import returns, on the ${engine} engine`, () => {
      const found = report(['first-op.cjs'], { FUSELANE_ENGINE: engine, TF_NUM_INTRAOP_THREADS: '3' });
      assert.equal(found.backend, 'tensorflow');
      assert.deepEqual(found.product, [[11]]);
      assert.deepEqual(found.recognised, { version: '2.9.1-fuselane', gpu: false });
      assert.deepEqual([found.info.engine, found.info.threads], [engine, 3]);
      assert.equal(found.stderr, '');
    });
  }

  it("puts Fuselane's own setting of the threads first", () => {
    assert.equal(
      report(['first-op.cjs'], { FUSELANE_THREADS: '1', TF_NUM_INTRAOP_THREADS: '3' }).info.threads,
      1,
    );
  });

  it('runs RotateWithOffset without listing it', () => {
    const tf = require('@tensorflow/tfjs-node');
    const listed = (backend) => tf.getKernelsForBackend(backend).map(({ kernelName }) => kernelName);
    assert.deepEqual(
      listed('fuselane').filter((name) => !listed('tensorflow').includes(name)),
      ['RotateWithOffset'],
    );
    const picture = tf.range(0, 4).reshape([1, 2, 2, 1]);
    assert.deepEqual(tf.image.rotateWithOffset(picture, 0).arraySync(), picture.arraySync());
  });

  it('names the converter for a SavedModel', async () => {
    const { node } = require('@tensorflow/tfjs-node');
    for (const read of [node.loadSavedModel, node.getMetaGraphsFromSavedModel]) {
      await assert.rejects(
        read('my-model'),
        /my-model.*tensorflowjs_converter --input_format=tf_saved_model/,
      );
    }
    assert.equal(node.getNumOfSavedModels(), 0);
  });
});

describe("'wasm'", () => {
  const start = (options) => report(['wasm.mjs', JSON.stringify(options)]);

  it('starts without the stock binaries', () => {
    const { stdout, ...found } = start({ threads: 3 });
    assert.deepEqual(found, {
      backend: 'wasm',
      product: [[11]],
      threads: 3,
      isInstance: [true, false, false],
      simd: true,
      multithread: true,
      version: '4.22.0',
      early: 'WASM backend not initialized.',
      fetched: [],
      stderr: '',
    });
  });

  it('takes -1 for all cores, and the flag for one thread', () => {
    assert.equal(start({ threads: -1 }).threads, availableParallelism());
    assert.equal(start({ threads: 3, flags: { WASM_HAS_MULTITHREAD_SUPPORT: false } }).threads, 1);
  });

  it('has files where builds look for the stock binaries', () => {
    for (const file of [
      'dist/tfjs-backend-wasm',
      'dist/tfjs-backend-wasm-simd',
      'wasm-out/tfjs-backend-wasm-threaded-simd',
    ]) {
      assert.ok(
        WebAssembly.validate(readFileSync(require.resolve(`@tensorflow/tfjs-backend-wasm/${file}.wasm`))),
      );
    }
  });
});

describe('the aliases', () => {
  const packages = ['fuselane', '@tensorflow/tfjs-node', '@tensorflow/tfjs-backend-wasm'];
  for (const order of [packages, packages.toReversed()]) {
    it(`share one backend with fuselane, from ${order[0]} on`, () => {
      const { stdout, ...found } = report(['together.mjs', ...order]);
      assert.deepEqual(found, {
        first: 'tensorflow',
        backends: 1,
        // A move between backends would have run the sums.
        pending: 3,
        afterRemoval: 6,
        afterReset: [25, 'tensorflow', true],
        closed: true,
        stderr: '',
      });
    });
  }

  it('export every name that the stock packages do', () => {
    const [ours, stock] = [{}, ON_STOCK].map((env) => report(['exports.mjs'], env).names);
    assert.ok(stock['import tfjs-node'].includes('tensor2d'));
    for (const [part, names] of Object.entries(stock)) {
      assert.deepEqual(
        names.filter((name) => !ours[part].includes(name)),
        [],
        part,
      );
    }
  });

  it('have types', () => {
    const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022'];
    runIn(folder, [process.execPath, inRoot(TSC), ...flags, '--types', 'node,long', 'types.mts']);
  });
});
