/** `fuselane bench`: times a model on each backend in turn. */
import type { BenchArguments } from './arguments';
import { type Backend, findPeers, OWN, OWN_WASM, ownBackend } from './backends';
import { type BenchResult, benchLines, type Row } from './bench-report';
import { compare } from './compare';
import { EXIT, messageOf } from './errors';
import { print, printJson, tell } from './terminal';
import { runTrial, type Trial } from './trial';

const rowOf = ({ name, version }: Backend, { started, firstMs, timing }: Trial): Row => ({
  name,
  version,
  ...started,
  firstMs,
  ...timing,
});

export async function bench(options: BenchArguments): Promise<void> {
  const { peers, aliases } = findPeers(options.backends);
  const time = (backend: Backend, limitSeconds?: number): Promise<Trial> => {
    if (process.stderr.isTTY) tell(`Timing ${backend.name}...`);
    return runTrial({ backend, options }, limitSeconds);
  };

  const first = ownBackend(OWN);
  const own = await time(first);
  const rows = [rowOf(first, own)];
  for (const peer of peers) {
    if (peer.name === OWN_WASM && own.started.engine === 'wasm') continue;
    try {
      const trial = await time(peer, options.timeout + 1.5 * options.seconds);
      const outputs = own.repeatable ? compare(own.outputs, trial.outputs) : undefined;
      rows.push({ ...rowOf(peer, trial), outputs });
    } catch (error) {
      // Node follows the reason for a failed require() with a list of files.
      rows.push({ name: peer.name, version: peer.version, failure: messageOf(error).split('\n')[0] });
    }
  }

  const outputs = own.outputs.map(({ name, dtype, shape }) => ({ name, dtype, shape }));
  const result: BenchResult = {
    model: { ...own.model, outputs, repeatable: own.repeatable },
    backends: rows,
    aliases,
    profile: own.profile,
  };
  if (options.json) printJson(result);
  else print(...benchLines(result, options));
  if (rows.some((row) => 'outputs' in row && row.outputs?.agrees === false))
    process.exitCode = EXIT.outputsDiffer;
}
