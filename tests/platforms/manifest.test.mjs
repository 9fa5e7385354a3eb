// The two linters of npm packages, on the packed tarball.
import { it } from 'node:test';
import { pack, scratchFolder } from '../package/consumer.mjs';
import { installTools, output } from './support.mjs';

const { tarball } = pack(scratchFolder());
const inTools = installTools({ publint: '0.3.25', '@arethetypeswrong/cli': '0.18.6' });

it('passes publint, with warnings as errors', () => {
  output([process.execPath, inTools('publint/src/cli.js'), 'run', tarball, '--strict']);
});

it('passes are-the-types-wrong, for every kind of resolution', () => {
  output([
    process.execPath,
    inTools('@arethetypeswrong/cli/dist/index.js'),
    tarball,
    '--no-definitely-typed',
  ]);
});
