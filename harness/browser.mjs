// Opens a module in headless Chromium.
import { chromium } from 'playwright-core';
import { findChromium } from './find-chromium.mjs';
import { serve } from './server.mjs';

// The page needs nothing beyond localhost, and neither does the browser.
const FLAGS = ['--disable-quic', '--disable-background-networking', '--disable-sync'];

// With the first alone there is an adapter, but its canvases read back as zeros.
const SOFTWARE_WEBGPU = [
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
];

/** With `webgpu`, pages get a software adapter. Without it they get none. */
export const launchChromium = (flags = [], { webgpu = false } = {}) =>
  chromium.launch({
    executablePath: findChromium(),
    args: [...FLAGS, ...(webgpu ? SOFTWARE_WEBGPU : ['--disable-gpu']), ...flags],
  });

/** A list that fills with what the page throws, or logs as a warning or an error. */
export function watchProblems(page) {
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    if (['warning', 'error'].includes(message.type())) problems.push(message.text());
  });
  return problems;
}

/**
 * Starts a browser of its own for the module `entry`. `call(name, ...args)` runs one of the module's exports
 * in the page. `problems` collects what the page throws or logs as a warning or an error. The options are
 * those of launchChromium() and serve().
 */
export async function openPage(entry, { webgpu, ...serving }) {
  const server = await serve(entry, serving);
  const browser = await launchChromium([], { webgpu });
  const page = await browser.newPage();
  const problems = watchProblems(page);
  await page.goto(server.url);
  return {
    version: browser.version(),
    problems,
    call: (...request) =>
      page
        .evaluate(async ([name, ...args]) => (await import('/page.js'))[name](...args), request)
        .catch((error) => {
          // Why a backend did not start is only in the page's log.
          throw new Error([error.message, ...problems].join('\n'));
        }),
    async close() {
      await browser.close();
      server.close();
    },
  };
}
