// Serves the web demo. It is cross-origin isolated, so that both WebAssembly backends have threads.
import { readFileSync } from 'node:fs';
import { SAMPLE_PHOTO } from '../../harness/assets.mjs';
import { serve } from '../../harness/server.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { UserError } from '../../scripts/lib/run.mjs';

export async function serveDemo(port) {
  const files = [
    ['/index.html', () => readFileSync(inRoot('demo/web/index.html'))],
    ['/style.css', () => readFileSync(inRoot('demo/web/style.css'))],
    ['/sample.jpg', () => readFileSync(SAMPLE_PHOTO)],
  ];
  try {
    return await serve('demo/web/page.mjs', { isolated: true, worker: 'demo/web/worker.mjs', files, port });
  } catch (error) {
    if (error.syscall !== 'listen') throw error;
    throw new UserError(`Cannot serve on port ${port} (${error.code}). Choose another, or leave --port out.`);
  }
}
