import * as tf from '@tensorflow/tfjs';
import { info } from 'fuselane';
import report from './report.cjs';

await report(tf, { info });
