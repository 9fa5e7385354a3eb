// Gives each backend a process or a browser of its own, so that none warms up or slows down another.
import { fork } from 'node:child_process';
import { tensorFlowEnv } from '../harness/tensorflow-env.mjs';
import { inRoot } from '../scripts/lib/paths.mjs';

function openProcess(env) {
  const child = fork(inRoot('bench/in-node.mjs'), { env });
  const ended = new Promise((resolve) => {
    child.once('exit', (status, signal) => resolve({ error: `its process ended (${signal ?? status})` }));
  });
  return {
    runtime: `Node ${process.versions.node}`,
    async call(...request) {
      const answered = new Promise((resolve) => child.once('message', resolve));
      if (child.connected) child.send(request);
      const { value, error } = await Promise.race([answered, ended]);
      if (error !== undefined) throw new Error(error);
      return value;
    },
    async close() {
      child.kill();
      await ended;
    },
  };
}

async function openBrowser() {
  const { openPage } = await import('../harness/browser.mjs');
  // Isolated even for one thread, because that also gives the page a finer clock.
  const page = await openPage('bench/in-page.mjs', { isolated: true });
  return { ...page, runtime: `Chromium ${page.version}` };
}

export function openHost(backend, { browser, threads }) {
  if (browser) return openBrowser();
  return openProcess(backend === 'tfjs-node' ? tensorFlowEnv(threads) : process.env);
}
