// Reads from the GPU in a Web Worker.
import * as tf from '@tensorflow/tfjs';
import { info } from 'fuselane/webgpu';
import { NAME, times } from './rig.mjs';

await tf.setBackend(NAME);
postMessage([times(2).dataSync(), await times(3).data(), info().downloads, info().adapter.software]);
