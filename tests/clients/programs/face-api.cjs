const { backend, inClient, report, wasmFolder } = require('./support.cjs');

async function main() {
  const { describeFaces, FACE_NETS } = await import('./faces.mjs');
  const faceapi = require(`@vladmandic/face-api${backend === 'wasm' ? '/dist/face-api.node-wasm.js' : ''}`);
  const { tf } = faceapi;
  if (backend === 'wasm') {
    require('@tensorflow/tfjs-backend-wasm').setWasmPaths(wasmFolder());
    await tf.setBackend('wasm');
  }
  for (const net of FACE_NETS)
    await faceapi.nets[net].loadFromDisk(inClient('@vladmandic/face-api', 'model'));
  await report(tf, async (photo) => ({
    face: await describeFaces(faceapi, photo, new faceapi.SsdMobilenetv1Options()),
    tiny: await describeFaces(faceapi, photo, new faceapi.TinyFaceDetectorOptions()),
  }));
}

main();
