const { mkdirSync, writeFileSync } = require('node:fs');
const tf = require('@tensorflow/tfjs-node');
const nsfwjs = require('nsfwjs');
const { inClient, report } = require('./support.cjs');

/** nsfwjs advises hosting its models as files, which it also loads many times faster than its scripts. */
function host(name) {
  const read = (file) => require(inClient('nsfwjs', `dist/models/${name}/${file}.min.js`));
  const json = read('model');
  mkdirSync(name, { recursive: true });
  writeFileSync(`${name}/model.json`, JSON.stringify(json));
  for (const shard of json.weightsManifest.flatMap(({ paths }) => paths)) {
    writeFileSync(`${name}/${shard}`, read(shard), 'base64');
  }
  return `file://./${name}/model.json`;
}

async function main() {
  const layers = await nsfwjs.load(host('mobilenet_v2'));
  const graph = await nsfwjs.load(host('mobilenet_v2_mid'), { type: 'graph' });
  await report(tf, async (photo) => ({
    layers: await layers.classify(photo),
    graph: await graph.classify(photo),
  }));
}

main();
