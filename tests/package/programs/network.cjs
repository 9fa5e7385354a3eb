/** A convolution by each method, a pool, a product and a softmax, large enough to be shared among threads. */
module.exports = function network(tf) {
  const wave = (shape, scale) => {
    const values = Float32Array.from({ length: tf.util.sizeFromShape(shape) }, (_, i) => Math.sin(i * i));
    return tf.mul(tf.tensor(values, shape), scale);
  };
  let x = tf.relu(tf.conv2d(wave([1, 40, 40, 3], 1), wave([3, 3, 3, 16], 0.3), 1, 'same'));
  x = tf.tanh(tf.add(tf.conv2d(x, wave([3, 3, 16, 16], 0.1), 1, 'same'), wave([16], 0.1)));
  x = tf.maxPool(tf.depthwiseConv2d(x, wave([3, 3, 16, 1], 0.4), 2, 'same'), 2, 2, 'valid');
  return [...tf.softmax(tf.matMul(tf.reshape(x, [1, -1]), wave([1600, 10], 0.05))).dataSync()];
};
