const assert = require('node:assert/strict');
const { once } = require('node:events');
const { createReadStream } = require('node:fs');
const { createServer } = require('node:http');
const path = require('node:path');
const { backend, inClient, report, wasmFolder } = require('./support.cjs');

const MODELS = inClient('@vladmandic/human', 'models');

async function onTensorFlow(config) {
  const { Human } = require('@vladmandic/human');
  const human = new Human({ ...config, modelBasePath: `file://${MODELS}` });
  // This decodes a JPEG of its own, where it has recognised tfjs-node.
  assert.equal((await human.warmup({ warmup: 'face' })).face.length, 1);
  assert.match(human.env.tensorflow.version, /^2\./);
  assert.equal(human.env.tensorflow.gpu, false);
  return human;
}

async function onWasm(config) {
  // Only tfjs-node reads file:// addresses.
  const server = createServer(({ url }, response) => {
    createReadStream(path.join(MODELS, path.basename(url))).pipe(response.setHeader('Connection', 'close'));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const modelBasePath = `http://127.0.0.1:${server.address().port}/`;
  const { Human } = require(inClient('@vladmandic/human', 'dist/human.node-wasm.js'));
  return new Human({ ...config, backend, modelBasePath, wasmPath: wasmFolder() });
}

async function main() {
  const { describePeople, HUMAN_CONFIG } = await import('./faces.mjs');
  const human = await (backend === 'wasm' ? onWasm : onTensorFlow)(HUMAN_CONFIG);
  await human.load();
  await report(human.tf, (photo) => describePeople(human, photo));
}

main();
