import { createRequire } from 'node:module';
import * as tf from '@tensorflow/tfjs';
import { configure } from 'fuselane';
import report from './report.cjs';

configure({ engine: 'wasm', threads: 1 });
await report(tf, createRequire(import.meta.url)('fuselane'));
