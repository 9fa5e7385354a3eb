// The builds of face-api and Human that leave TensorFlow.js to the application's bundler.
import * as faceapi from '@vladmandic/face-api/dist/face-api.esm-nobundle.js';
import { describeFaces, describePeople, FACE_NETS, HUMAN_CONFIG } from './faces.mjs';
// Human's `exports` does not let a bundler reach this file by the package's name.
import { Human } from './node_modules/@vladmandic/human/dist/human.esm-nobundle.js';

export async function run() {
  const human = new Human({ ...HUMAN_CONFIG, backend: 'wasm', wasmPath: '/', modelBasePath: '/human/' });
  const { tf } = human;
  tf.setThreadsCount(2);
  await human.load();
  const { width, height } = await (await fetch('/photo.json')).json();
  const pixels = new Uint8Array(await (await fetch('/photo.bin')).arrayBuffer());
  const photo = tf.slice(tf.tensor(pixels, [height, width, 4], 'int32'), 0, [-1, -1, 3]);
  for (const net of FACE_NETS) await faceapi.nets[net].loadFromUri('/face-api');

  const results = {
    human: await describePeople(human, photo),
    faceApi: await describeFaces(faceapi, photo, new faceapi.SsdMobilenetv1Options()),
  };
  const fetched = performance.getEntriesByType('resource').map(({ name }) => name);
  return {
    backend: tf.getBackend(),
    isFuselane: tf.backend() === tf.findBackend('fuselane'),
    threads: tf.getThreadsCount(),
    flags: [human.env.wasm.simd, human.env.wasm.multithread],
    binaries: fetched.filter((name) => name.endsWith('.wasm')).length,
    results,
  };
}
