/** Which backends the bench can compare with, and which of them this project has. */
import { UsageError } from './errors';
import { findPackage, type Installed, ownVersion } from './project';

export interface Backend {
  name: string;
  version: string;
  /** Of a stock backend: its package, and the name that it registers. */
  stock?: { installed: Installed; registers: string };
}

export const OWN = 'fuselane';
export const OWN_WASM = 'fuselane-wasm';

// The slowest comes last.
const STOCK: Record<string, string> = {
  'tfjs-node': 'tensorflow',
  'tfjs-node-gpu': 'tensorflow',
  'tfjs-backend-wasm': 'wasm',
  'tfjs-backend-cpu': 'cpu',
};

export const ownBackend = (name: string): Backend => ({ name, version: ownVersion() });

/** `aliases` are the stock names under which the project has Fuselane's own stand-ins. */
export function findPeers(wanted: string[] | undefined): { peers: Backend[]; aliases: string[] } {
  const known = [OWN_WASM, ...Object.keys(STOCK)];
  const names = wanted
    ?.map((name) => name.replace(/^@tensorflow\//, ''))
    .filter((name) => name !== 'none' && name !== OWN);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`--backends: there is no '${unknown}', only ${known.join(', ')} and none`);

  const peers: Backend[] = [];
  const aliases: string[] = [];
  for (const name of new Set(names ?? known)) {
    if (name === OWN_WASM) {
      peers.push(ownBackend(name));
      continue;
    }
    const installed = findPackage(`@tensorflow/${name}`);
    if (installed?.name.startsWith('fuselane')) aliases.push(`@tensorflow/${name}`);
    else if (installed)
      peers.push({ name, version: installed.version, stock: { installed, registers: STOCK[name] } });
    else if (names)
      throw new UsageError(`--backends: @tensorflow/${name} is not installed in ${process.cwd()}`);
  }
  return { peers, aliases };
}
