import * as tf from '@tensorflow/tfjs-core';
import * as fuselane from 'fuselane';
import '../check.js';

check(tf, fuselane).then(report);
