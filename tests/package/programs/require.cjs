// Only the peer dependency, without the rest of TensorFlow.js.
const tf = require('@tensorflow/tfjs-core');

require('./report.cjs')(tf, require('fuselane'));
