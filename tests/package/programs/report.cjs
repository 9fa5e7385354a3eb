/** Starts the backend, multiplies two matrices, and prints what happened as JSON. */
module.exports = async function report(tf, fuselane, extra = {}) {
  if (!(await tf.setBackend('fuselane'))) return console.log(JSON.stringify({ started: false }));
  const product = tf.matMul(tf.tensor([1, 2, 3, 4], [2, 2]), tf.tensor([5, 6, 7, 8], [2, 2]));
  const result = { backend: tf.getBackend(), product: [...(await product.data())], info: fuselane.info() };
  console.log(JSON.stringify({ started: true, ...result, ...extra }));
};
