// Runs the models on TensorFlow itself, and writes their outputs to the file that is its argument.
import { writeFileSync } from 'node:fs';
import { serialize } from 'node:v8';
import * as tf from '@tensorflow/tfjs';
import { readModel, readSamplePhoto } from '../../harness/assets.mjs';
import { startBackend } from '../../harness/backends.mjs';
import { MODEL_NAMES } from '../../harness/models.mjs';
import { runSequence } from './sequence.mjs';

await startBackend('tfjs-node');
const photo = readSamplePhoto();
const reference = {};
for (const name of MODEL_NAMES) reference[name] = (await runSequence(tf, name, { readModel, photo })).runs;
writeFileSync(process.argv[2], serialize(reference));
