// What every set-up runs. It is a global so that a module, a script tag and importScripts can all load it.
globalThis.check = async (tf, { configure, info, qrnn }) => {
  try {
    configure({ threads: 3 });
    await tf.ready();
    const { isa, threads } = info();
    const product = tf.matMul(tf.tensor([1, 2, 3, 4], [2, 2]), tf.tensor([5, 6, 7, 8], [2, 2]));
    // On a busy machine the caller can finish a job before any worker wakes.
    const deadline = Date.now() + 20_000;
    let sum;
    do {
      sum = tf.tidy(() => tf.sum(tf.matMul(tf.ones([256, 256]), tf.ones([256, 256]))).dataSync()[0]);
    } while (threads > 1 && info().workerTasks === 0 && Date.now() < deadline);
    return {
      backend: tf.getBackend(),
      isa,
      threads,
      workersRan: info().workerTasks > 0,
      values: [...product.dataSync(), sum],
      layerShape: tf.layers && qrnn({ units: 2 }).apply(tf.ones([1, 4, 3])).shape,
    };
  } catch (error) {
    return { error: String(error) };
  }
};
