// npm run demo:web [-- --port N]: builds what the web demo needs, then serves it on localhost.
import { parseArgs } from 'node:util';
import { buildPackage } from './lib/engines.mjs';
import { main, step, UserError } from './lib/run.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

const USAGE = 'Usage: npm run demo:web [-- --port N]   (by default, any free port)';

await main(async () => {
  const options = { port: { type: 'string', default: '0' }, help: { type: 'boolean', short: 'h' } };
  const { port, help } = parseArgs({ options }).values;
  if (help) return console.log(USAGE);
  if (!/^\d+$/.test(port) || Number(port) > 65535) {
    throw new UserError(`--port must be a whole number up to 65535, not '${port}'`);
  }
  ensureToolchain();
  buildPackage();
  step('Serving the demo');
  // Imported late, because it needs the packages that were just installed.
  const { serveDemo } = await import('../demo/web/serve.mjs');
  const { url, server } = await serveDemo(Number(port));
  server.ref();
  console.log(`Open ${url} in a browser. Ctrl+C stops the server.`);
});
