// node scripts/pack-gpu-card.mjs [OPTIONS]: packs bench-webgpu.mjs for a Linux machine with a GPU and no network.
import { statSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { CASE_NAMES } from '../bench/webgpu/cases.mjs';
import { prepareCheckout } from '../bench/webgpu/checkout.mjs';
import { matching } from '../bench/webgpu/options.mjs';
import { fromUser, inRoot } from './lib/paths.mjs';
import { main, run, step, UserError } from './lib/run.mjs';

const USAGE = `Usage: node scripts/pack-gpu-card.mjs [options]

Writes the folder fuselane-gpu-card and its .tar.xz, for Linux on this machine's kind of processor.

  --only REGEX   only the cases whose names match
  --node         pack this Node too
  --out FOLDER   where to write them (default: build)
  --no-archive   write the folder alone
  --no-build     use dist/ as it is`;

const NAME = 'fuselane-gpu-card';
// Most of the bytes are weights of two bytes each, which these settings let xz tell apart.
const XZ = '--threads=0 --lzma2=preset=6,lc=1,lp=2,pb=2';

const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

await main(async () => {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const { values } = parseArgs({
    options: { only: text, node: flag, out: text, 'no-archive': flag, 'no-build': flag, help: flag },
  });
  if (values.help) return console.log(USAGE);
  const cases = matching(CASE_NAMES, values.only);
  if (process.platform !== 'linux') throw new UserError('A pack is made on Linux, whose binaries it holds.');
  const { loader } = prepareCheckout(!values['no-build']);
  const out = values.out === undefined ? inRoot('build') : fromUser(values.out);
  const folder = path.join(out, NAME);

  step('Packing');
  // Imported late, because it needs the packages that were just installed.
  const { writePack } = await import('../bench/webgpu/pack.mjs');
  const bytes = await writePack(folder, { cases, loader: loader(), withNode: values.node });
  console.log(`${folder}: ${mebibytes(bytes)}`);
  if (values['no-archive']) return;
  step('Compressing');
  const archive = `${folder}.tar.xz`;
  run('tar', ['-cJf', archive, '-C', out, NAME], { env: { ...process.env, XZ_OPT: XZ } });
  console.log(`${archive}: ${mebibytes(statSync(archive).size)}`);
  console.log(`On the other machine: tar -xf ${NAME}.tar.xz && ${NAME}/run`);
});
