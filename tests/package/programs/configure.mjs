// Passes its argument, if it has one, to configure(), and reports where a failure surfaced.
import * as tf from '@tensorflow/tfjs-core';
import report from './report.cjs';

let stage = 'import';
try {
  const fuselane = await import('fuselane');
  stage = 'configure';
  if (process.argv[2]) fuselane.configure(JSON.parse(process.argv[2]));
  stage = 'start';
  await report(tf, fuselane);
} catch (error) {
  console.log(JSON.stringify({ started: false, stage, error: error.message }));
}
