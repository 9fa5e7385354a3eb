// Imports the packages in the order given, and passes one tensor through all three names.
for (const name of process.argv.slice(2)) await import(name);
const tf = await import('@tensorflow/tfjs-node');
const { info } = await import('fuselane');

const first = tf.getBackend();
const backends = new Set();
let sum = tf.scalar(0);
for (const name of ['wasm', 'fuselane', 'tensorflow']) {
  await tf.setBackend(name);
  backends.add(tf.backend());
  sum = sum.add(1);
}
const pending = info().pending;

tf.removeBackend('wasm');
tf.removeBackend('fuselane');
const afterRemoval = sum.mul(2).arraySync();

const old = tf.backend();
tf.engine().reset();
const afterReset = [tf.scalar(5).square().arraySync(), tf.getBackend(), tf.backend() !== old];
let closed = false;
try {
  old.engine.stats();
} catch {
  closed = true;
}
console.log(JSON.stringify({ first, backends: backends.size, pending, afterRemoval, afterReset, closed }));
