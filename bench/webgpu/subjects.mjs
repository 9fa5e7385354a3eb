// A subject is a case that is ready on one backend. `read()` runs it and gives its outputs' values, and
// `repeat(count)` runs it that often and waits for the GPU. On TensorFlow.js, `apply()` gives its tensors.
import { readModel } from '../../harness/assets.mjs';
import { randomStream, syntheticFrame } from '../../harness/image.mjs';
import { inputValues, loadModel, MODELS } from '../../harness/models.mjs';

// A program would not hold more results than this. It is also about what tfjs-backend-webgpu submits at once.
const RUNS_IN_A_FLUSH = 16;

export function operandsOf({ shapes }) {
  const random = randomStream(1);
  return shapes.map((shape) => new Float32Array(shape.reduce((a, b) => a * b)).map(() => random() - 0.5));
}

async function readAndDispose(tensors) {
  const values = await Promise.all(tensors.map((tensor) => tensor.data()));
  for (const tensor of tensors) tensor.dispose();
  return values;
}

export async function modelSubject(tf, name) {
  const model = await loadModel(tf, name, readModel);
  const frames = [0, 1, 2].map((index) => inputValues(name, syntheticFrame(index, MODELS[name].side)));
  let frame = 0;
  return {
    apply: () => model.apply(frames[0]),
    read: () => readAndDispose(model.apply(frames[0])),
    async repeat(count) {
      for (let i = 0; i < count; i++) await readAndDispose(model.apply(frames[++frame % frames.length]));
    },
    dispose: model.dispose,
  };
}

/** `flush()` sends what is pending to the GPU, and resolves once it is done. */
export function productSubject(tf, product, flush) {
  const operands = operandsOf(product).map((values, i) => tf.tensor(values, product.shapes[i]));
  const apply = () => [product.apply(tf, ...operands)];
  return {
    apply,
    read: () => readAndDispose(apply()),
    async repeat(count) {
      const flushes = [];
      for (let left = count; left > 0; left -= RUNS_IN_A_FLUSH) {
        // They are held until the flush, because a deferred backend never computes a disposed tensor.
        const results = Array.from({ length: Math.min(left, RUNS_IN_A_FLUSH) }, apply);
        flushes.push(flush());
        tf.dispose(results);
      }
      await Promise.all(flushes);
    },
    dispose: () => tf.dispose(operands),
  };
}
