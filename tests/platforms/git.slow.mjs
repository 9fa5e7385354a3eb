// The last commit, installed by its git URL. This downloads the toolchain and compiles everything.
import { it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/lib/paths.mjs';
import { installPackage } from '../package/consumer.mjs';
import { installNodes } from './nodes.mjs';
import { assertClassifies } from './support.mjs';

it('builds from a git URL, and runs both engines on each Node', () => {
  const project = installPackage({
    coreOnly: true,
    from: ['--allow-git=root', `git+${pathToFileURL(ROOT)}`],
  });
  const nodes =
    process.platform === 'linux' ? installNodes({ official: true }) : [{ node: process.execPath }];
  for (const { node } of nodes) {
    assertClassifies(project, { node }, { engine: 'native' });
    assertClassifies(project, { node, env: { FUSELANE_ENGINE: 'wasm' } }, { engine: 'wasm' });
  }
});
