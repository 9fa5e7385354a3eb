// x86 processors without AVX2, under qemu, which faults on any instruction that its model lacks.
import { describe, it } from 'node:test';
import { buildPreset } from '../../scripts/lib/engines.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { installPackage } from '../package/consumer.mjs';
import { ALL, assertClassifies, assertKernelsPass, lacks, notLinuxX64 } from './support.mjs';

const QEMU = 'qemu-x86_64';
// Every family of kernels on one thread, but for the cases whose sizes or sweeps take long.
const SAMPLE = '*_x1-Large*:Math.*:FoPool.Wide*:FoPool.Pieces*:Warp.TransformsAtEvery*:Fft.EveryShort*';

describe('an old x86 processor', { skip: notLinuxX64 || lacks(QEMU) }, () => {
  it('passes the kernel tests with nothing past SSE3', (t) => {
    buildPreset('native', 'fuselane_tests');
    // The engine needs only SSE2, but the toolchain's GoogleTest needs SSE3.
    const command = [QEMU, '-cpu', 'qemu64', inRoot('build/native/fuselane_tests')];
    t.diagnostic(assertKernelsPass(command, 'sse2', ALL ? '*' : SAMPLE));
  });

  // Nehalem has no AVX, and Sandy Bridge has it without AVX2.
  for (const cpu of ALL ? ['Nehalem', 'SandyBridge'] : ['Nehalem']) {
    it(`runs the addon in Node on ${cpu}`, () => {
      const options = { node: [QEMU, '-cpu', cpu, process.execPath], timeout: 600_000 };
      assertClassifies(installPackage({ coreOnly: true }), options, { engine: 'native', isa: 'sse2' });
    });
  }
});
