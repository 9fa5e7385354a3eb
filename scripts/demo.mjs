// npm run demo [-- PHOTO]: builds what the demo needs, then runs it.
import { existsSync } from 'node:fs';
import { buildPackage } from './lib/engines.mjs';
import { fromUser } from './lib/paths.mjs';
import { main, step, UserError } from './lib/run.mjs';
import { ensureToolchain } from './lib/toolchain.mjs';

await main(async () => {
  const photos = process.argv.slice(2);
  if (photos.length > 1 || photos[0]?.startsWith('-')) {
    throw new UserError('Usage: npm run demo [-- photo.jpg]   (a JPEG or a PNG)');
  }
  const [photo] = photos.map(fromUser);
  // A mistyped path should not cost a build.
  if (photo && !existsSync(photo)) throw new UserError(`There is no file ${photo}`);
  ensureToolchain();
  buildPackage();
  step('Running the demo');
  // Imported late, because it needs the packages that were just installed.
  const { runDemo } = await import('../demo/demo.mjs');
  await runDemo(photo);
});
