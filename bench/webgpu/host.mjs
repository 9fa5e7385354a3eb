// The process of a backend, as the benchmark sees it.
import { createInterface } from 'node:readline';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { openProcess } from '../process.mjs';

// The tuner's progress counts as a sign of life.
const SILENCE_MINUTES = 4;
// Dawn says this of every adapter, and it would break the tables.
const NOISE = /^Warning: maxDynamic\w+ artificially reduced/;

function show(line) {
  if (!line.startsWith('Tuning ')) return NOISE.test(line) || console.error(line);
  if (process.stderr.isTTY) process.stderr.write(`${line}\x1b[K\r`);
}

export function openBackend(env, { isQuiet = false } = {}) {
  const child = openProcess(inRoot('bench/webgpu/in-node.mjs'), env, { stdio: ['ignore', 2, 'pipe', 'ipc'] });
  let deadline;
  createInterface({ input: child.stderr }).on('line', (line) => {
    deadline?.refresh();
    if (!isQuiet) show(line);
  });
  return {
    async call(...request) {
      const stuck = new Promise((_, reject) => {
        const giveUp = () => reject(new Error(`it gave no answer in ${SILENCE_MINUTES} minutes`));
        deadline = setTimeout(giveUp, SILENCE_MINUTES * 60_000);
      });
      try {
        return await Promise.race([child.call(...request), stuck]);
      } finally {
        clearTimeout(deadline);
        deadline = undefined;
      }
    },
    close: child.close,
  };
}

/** A failure can leave a backend in any state, so the next case gets a new process. */
export class Host {
  #child;

  constructor(name, { env, adapter }, dawnFlags) {
    Object.assign(this, { name, env, adapter, dawnFlags });
  }

  async start() {
    this.#child = openBackend(this.env);
    const { adapter = this.adapter.name, version } = await this.call('start', this.name, this.dawnFlags);
    this.version = version;
    if (adapter === this.adapter.name) return;
    await this.close();
    throw new Error(`it took the adapter ${adapter}, not ${this.adapter.name}`);
  }

  async call(...request) {
    if (!this.#child) await this.start();
    try {
      return await this.#child.call(...request);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close() {
    await this.#child?.close();
    this.#child = undefined;
  }
}
