// Real browsers that open an address and no more: the page itself reports to its server.
import { spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { launchChromium } from '../../harness/browser.mjs';
import { findFirefox } from '../../harness/find-firefox.mjs';
import { listen } from '../../harness/server.mjs';

const FIREFOX_SETTINGS = {
  'dom.disable_open_during_load': false,
  'dom.allow_scripts_to_close_windows': true,
  'dom.popup_maximum': -1,
  // The pages need nothing beyond localhost, and neither does the browser.
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'browser.aboutwelcome.enabled': false,
  'browser.preonboarding.enabled': false,
  'browser.newtabpage.enabled': false,
  'browser.newtab.preload': false,
};

// Playwright drives only its own build of Firefox. This page opens a tab for each address that it is sent.
const OPENER = `<script type="module">
  for (;;) open(await (await fetch('/next', { method: 'POST' })).text(), '_blank', 'noopener');
</script>`;

async function chromium() {
  const browser = await launchChromium();
  const context = await browser.newContext();
  return {
    async open(url) {
      await (await context.newPage()).goto(url, { waitUntil: 'commit' });
    },
    close: () => browser.close(),
  };
}

async function firefox(settings = {}) {
  const program = findFirefox();
  const opener = new EventEmitter();
  const requests = on(opener, 'waiting');
  const server = createServer(({ url }, response) => {
    if (url === '/next') opener.emit('waiting', response);
    else response.setHeader('Content-Type', 'text/html').end(OPENER);
  });
  const profile = mkdtempSync(path.join(tmpdir(), 'fuselane-firefox-'));
  const lines = Object.entries({ ...FIREFOX_SETTINGS, ...settings }).map(
    ([name, value]) => `user_pref("${name}", ${value});\n`,
  );
  writeFileSync(path.join(profile, 'user.js'), lines.join(''));
  const args = ['--headless', '--no-remote', '--profile', profile, await listen(server)];
  const child = spawn(program, args, { stdio: 'ignore' });
  const exited = once(child, 'exit');
  exited.then(([status]) => opener.emit('error', new Error(`Firefox ended (${status})`))).catch(() => {});
  return {
    async open(url) {
      const [response] = (await requests.next()).value;
      response.end(url);
    },
    async close() {
      child.kill();
      await exited;
      server.close();
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export const BROWSERS = { Chromium: chromium, Firefox: firefox };
