// The releases of Node that the package is tested on, each with an npm that its users have.
import path from 'node:path';
import { tool } from '../../scripts/lib/toolchain.mjs';
import { installTools, output } from './support.mjs';

const RELEASES = [
  { node: '20.20.2', npm: '10.9.10' },
  { node: '22.24.0', npm: '10.9.10' },
  { node: '24.24.0', npm: '11.19.1' },
  { node: '26.15.1', npm: '12.2.3' },
];

const majorOf = (version) => Number(version.match(/\d+/)[0]);

/** Unless `official` is set, the user's Node and the toolchain's stand in for the downloads of their versions. */
export function installNodes({ official }) {
  const atHand = official ? [] : [process.execPath, tool('node')];
  const byMajor = new Map(atHand.map((node) => [majorOf(output([node, '--version'])), node]));
  const dependencies = {};
  for (const { node, npm } of RELEASES) {
    dependencies[`npm-${npm}`] = `npm:npm@${npm}`;
    if (!byMajor.has(majorOf(node))) dependencies[`node-${node}`] = `npm:node-linux-${process.arch}@${node}`;
  }
  const inTools = installTools(dependencies);
  return RELEASES.map((release) => {
    const major = majorOf(release.node);
    const node = byMajor.get(major) ?? inTools(`node-${release.node}/bin/node`);
    const installer = {
      command: [node, inTools(`npm-${release.npm}/bin/npm-cli.js`)],
      env: { PATH: [path.dirname(node), process.env.PATH].join(path.delimiter) },
    };
    return { major, node, installer, npmMajor: majorOf(release.npm) };
  });
}
