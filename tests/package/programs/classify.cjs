const tf = require('@tensorflow/tfjs-core');
const fuselane = require('fuselane');

fuselane.configure({ threads: 2 });
tf.ready().then(() => require('./report.cjs')(tf, fuselane, { scores: require('./network.cjs')(tf) }));
