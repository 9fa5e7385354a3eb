// What the Node programs share. Their arguments are 'tensorflow' or 'wasm', and the photos.
const { readFileSync } = require('node:fs');
const path = require('node:path');

const [backend, ...photos] = process.argv.slice(2);

/** The folder of a client, whose `exports` may hide its files. */
const inClient = (name, file) => path.join(__dirname, 'node_modules', name, file);

/** The stock wasm backend loads its binaries from here. The alias's are empty, and would not start. */
const wasmFolder = () => `${path.dirname(require.resolve('@tensorflow/tfjs-backend-wasm'))}/`;

/** Without tfjs-node there is no decoder, so the test has put the pixels beside the photo. */
function readPhoto(tf, file) {
  if (tf.node) return tf.node.decodeImage(readFileSync(file), 3);
  const shape = JSON.parse(readFileSync(`${file}.shape`));
  return tf.slice(tf.tensor(readFileSync(`${file}.rgba`), shape, 'int32'), 0, [-1, -1, 3]);
}

/** Prints what `look` finds in each photo, and how much of the work Fuselane did. */
async function report(tf, look) {
  const results = [];
  for (const photo of photos) results.push(await look(readPhoto(tf, photo), photo));
  const fuselaneSteps = tf.findBackendFactory('fuselane') ? require('fuselane').info().stepsRun : 0;
  console.log(JSON.stringify({ backend: tf.getBackend(), fuselaneSteps, results }));
}

module.exports = { backend, inClient, report, wasmFolder };
