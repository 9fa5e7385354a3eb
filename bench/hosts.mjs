// Gives each backend a process or a browser of its own, so that none warms up or slows down another.
import { tensorFlowEnv } from '../harness/tensorflow-env.mjs';
import { inRoot } from '../scripts/lib/paths.mjs';
import { openProcess } from './process.mjs';

async function openBrowser() {
  const { openPage } = await import('../harness/browser.mjs');
  // Isolated even for one thread, because that also gives the page a finer clock.
  const page = await openPage('bench/in-page.mjs', { isolated: true });
  return { ...page, runtime: `Chromium ${page.version}` };
}

export function openHost(backend, { browser, threads }) {
  if (browser) return openBrowser();
  return openProcess(
    inRoot('bench/in-node.mjs'),
    backend === 'tfjs-node' ? tensorFlowEnv(threads) : process.env,
  );
}
