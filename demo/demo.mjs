// Finds the faces in a photo and the 468 landmarks of each, then times that beside the stock backend.
import * as tf from '@tensorflow/tfjs';
import '@tensorflow/tfjs-backend-wasm';
import { info } from 'fuselane';
import { readModel, SAMPLE_PHOTO } from '../harness/assets.mjs';
import { useBackend, waitForWorkers } from '../harness/start.mjs';
import { medianTime } from '../harness/timing.mjs';
import { inRoot } from '../scripts/lib/paths.mjs';
import { drawFace } from './draw.mjs';
import { findFaces } from './find-faces.mjs';
import { readPhoto, writePng } from './photo.mjs';
import { count, NO_FACE_HINT } from './words.mjs';

/** Returns the faces, and the time that the models take for the photo. */
async function timeFaces(photo) {
  const { faces, runModels, dispose } = await findFaces(tf, readModel, photo);
  const ms = await medianTime(runModels, 1);
  dispose();
  return { faces, ms };
}

export async function runDemo(file = SAMPLE_PHOTO, output = inRoot('demo.png')) {
  const photo = readPhoto(file);
  await useBackend(tf, 'fuselane');
  await waitForWorkers(tf, info);
  const { faces, ms } = await timeFaces(photo);
  const { engine, isa, threads } = info();
  await useBackend(tf, 'wasm');
  const stock = await timeFaces(photo);

  for (const { region, landmarks } of faces) drawFace(photo, region, landmarks);
  writePng(output, photo);

  console.log(`Found ${count(faces.length, 'face')} in ${file}`);
  if (faces.length === 0) console.log(NO_FACE_HINT);
  console.log(
    `  fuselane           ${ms.toFixed(2).padStart(6)} ms  (${engine}, ${isa}, ${count(threads, 'thread')})`,
  );
  console.log(
    `  tfjs-backend-wasm  ${stock.ms.toFixed(2).padStart(6)} ms  (1 thread: it has no more in Node)`,
  );
  console.log(`  speed-up           ${(stock.ms / ms).toFixed(2).padStart(6)}x`);
  console.log(`Wrote ${output}`);
}
