// The steps of starting a backend that Node and browsers share.

/** TF.js reports a backend that cannot start by returning false, and would carry on with another. */
export async function useBackend(tf, name) {
  if (!(await tf.setBackend(name))) throw new Error(`The backend '${name}' did not start.`);
}

/** WebAssembly workers join the pool some time after the start. Returns once one has run a task. */
export async function waitForWorkers(tf, info) {
  const deadline = Date.now() + 20_000;
  while (info().threads > 1 && info().workerTasks === 0) {
    if (Date.now() > deadline) throw new Error('No worker thread took a task within 20 seconds.');
    await new Promise((resolve) => setTimeout(resolve, 10));
    const product = tf.tidy(() => tf.matMul(tf.ones([512, 512]), tf.ones([512, 512])));
    product.dataSync();
    product.dispose();
  }
}
