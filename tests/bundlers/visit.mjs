// Serves a site to a browser once, gzipped, and notes every byte sent.
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { listen, typeOf } from '../../harness/server.mjs';

const WATCH = readFileSync(new URL('app/watch.js', import.meta.url));
const HEAD = '<!doctype html><link rel="icon" href="/icon"><script src="/watch.js"></script>';

/** A site of files. `read(url)` gives `{type, body}`, or nothing. */
export function staticSite(folder, html) {
  return {
    read(url) {
      if (url === '/') return { type: 'text/html', body: html };
      const file = path.join(folder, new URL(url, 'file:///').pathname);
      if (statSync(file, { throwIfNoEntry: false })?.isFile())
        return { type: typeOf(file), body: readFileSync(file) };
    },
  };
}

async function respond(site, url) {
  if (url === '/watch.js') return { type: 'text/javascript', body: WATCH };
  if (url === '/icon') return { type: 'image/x-icon', body: '' };
  const found = await site.read(url);
  return found && url === '/' ? { ...found, body: HEAD + found.body } : found;
}

/** Each visit has an origin of its own, so nothing is cached. `headers(url)` gives each response's policy. */
export async function visit(browser, site, headers) {
  const [sent, missing] = [[], []];
  const server = createServer(async (request, response) => {
    const { url } = request;
    if (url === '/report') {
      const report = await json(request);
      return response.end(() => server.emit('report', report));
    }
    const found = await respond(site, url);
    if (!found) {
      missing.push(url);
      if (url === '/') server.emit('report', { error: 'the site has no page' });
      return response.writeHead(404).end();
    }
    const zipped = gzipSync(found.body);
    sent.push({ url, body: Buffer.from(found.body), bytes: zipped.length });
    response.writeHead(200, { 'Content-Type': found.type, 'Content-Encoding': 'gzip', ...headers(url) });
    response.end(zipped);
  });
  if (site.upgrade) server.on('upgrade', site.upgrade);
  const reported = new Promise((resolve) => server.once('report', resolve));
  await browser.open(await listen(server));
  const report = await reported;
  server.close();
  return { ...report, sent, missing };
}
