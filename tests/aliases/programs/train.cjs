// Trains from fixed weights, and logs all that TensorBoard can show into the folder given.
const tf = require('@tensorflow/tfjs-node');

async function main(logs, columns) {
  if (columns) Object.assign(process.stderr, { isTTY: true, columns: Number(columns) });
  const weights = [tf.tensor([[0.13], [-0.72], [0.41]])];
  const model = tf.sequential({
    layers: [tf.layers.dense({ name: 'line', units: 1, useBias: false, inputShape: [3], weights })],
  });
  model.compile({ optimizer: tf.train.sgd(0.2), loss: 'meanSquaredError', metrics: ['mae'] });
  const x = tf.sin(tf.range(0, 30)).reshape([10, 3]);
  const y = x.sum(1, true);
  const callbacks = tf.node.tensorBoard(logs, { updateFreq: 'batch', histogramFreq: 2 });
  await model.fit(x, y, { epochs: 3, batchSize: 4, shuffle: false, validationSplit: 0.2, callbacks });
  // A generator does not say how many batches it has.
  const batches = tf.data.generator(() => [1, 2].map(() => ({ xs: x.clone(), ys: y.clone() })).values());
  await model.fitDataset(batches, { epochs: 1 });
  await model.fit(x, y, { verbose: 0 });

  const writer = tf.node.summaryFileWriter(`${logs}/own`);
  writer.scalar('größe/損失', -0.5, 0);
  writer.scalar('größe/損失', tf.scalar(7, 'int32'), 2 ** 30);
  writer.histogram('spread', tf.tensor([0, 0.5, 1.5, 2.5, 2.75, 4]), 1, 4, 'Six values');
  writer.histogram('none', tf.tensor([]), 1);
  writer.flush();
  console.log('{}');
}

main(...process.argv.slice(2));
