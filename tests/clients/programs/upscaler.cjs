const tf = require('@tensorflow/tfjs-node');
const Upscaler = require('upscaler/node');
const { report } = require('./support.cjs');

async function main() {
  const upscaler = new Upscaler();
  await report(tf, async (photo) => {
    // Given a file's bytes, upscaler decodes them itself.
    const png = Buffer.from(await tf.node.encodePng(photo.slice([300, 600, 0], [40, 56, 3])));
    const upscale = async (options) =>
      (await upscaler.upscale(png, { output: 'tensor', ...options })).div(255).array();
    return { whole: await upscale({}), patches: await upscale({ patchSize: 32, padding: 4 }) };
  });
}

main();
