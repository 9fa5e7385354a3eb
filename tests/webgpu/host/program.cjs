// A user's program. It prints what it saw as JSON, when it ends by itself.
const { isMainThread, parentPort, Worker } = require('node:worker_threads');

async function work() {
  const tf = require('@tensorflow/tfjs-core');
  const { configure, info } = require('fuselane/webgpu');
  configure({ limits: { maxComputeInvocationsPerWorkgroup: 256, maxBufferSize: 1 } });
  if (!(await tf.setBackend('fuselane-webgpu'))) return { started: false };
  const x = tf.tensor1d(Float32Array.from({ length: 1000 }, (_, i) => i));
  const values = [tf.mul(x, 2).dataSync()[999]];
  if (process.argv[2] === 'exit') {
    if (process.argv[3]) process.on('exit', () => print({ atExit: tf.mul(x, 4).dataSync()[999] }));
    else print({});
    for (let i = 0; i < 60; i++) tf.sub(x, i).data();
    process.exit(0);
  }
  // The pause lets whatever starting began in the background end.
  const pause = () => new Promise((resolve) => setTimeout(resolve, 200));
  await pause();
  const before = process.cpuUsage();
  await pause();
  const { user, system } = process.cpuUsage(before);
  // Nothing but this read keeps the process alive now.
  values.push((await tf.mul(x, 3).data())[999]);
  const { downloads, cpu, limits } = info();
  const capped = [limits.maxComputeInvocationsPerWorkgroup, limits.maxBufferSize];
  return { started: true, values, downloads, capped, engine: cpu.engine, idleCores: (user + system) / 200e3 };
}

const print = (report) => console.log(JSON.stringify(report));
if (!isMainThread) work().then((report) => parentPort.postMessage(report));
else if (process.argv[2] === 'worker') new Worker(__filename).on('message', print);
else work().then(print);
