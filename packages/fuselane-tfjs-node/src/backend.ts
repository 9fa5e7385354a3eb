/** The backend 'tensorflow'. */
import { engine, setBackend } from '@tensorflow/tfjs';
import { info } from 'fuselane';
import { registerAlias } from '../../common/register-alias';
import { getNumOfSavedModels } from './saved-model';

const NAME = 'tensorflow';
const STOCK_PRIORITY = 3;

/** What programs read to recognise tfjs-node, and to watch its memory. */
const STOCK_MEMBERS = {
  binding: {
    // The TensorFlow that the stock package binds, in a form that still parses as a version.
    TF_Version: '2.9.1-fuselane',
    isUsingGpuDevice: () => false,
  },
  isGPUPackage: false,
  isUsingGpuDevice: false,
  getNumOfSavedModels,
  getNumOfTFTensors: () => info().tensors,
};

/** Selects the backend before it returns: in Node, both engines start synchronously. */
export function startBackend(): void {
  registerAlias(NAME, STOCK_PRIORITY, (start) =>
    Object.assign(start(Number(process.env.TF_NUM_INTRAOP_THREADS)), STOCK_MEMBERS),
  );
  void setBackend(NAME);
  // TensorFlow.js only warns, and would go on with its plain JavaScript backend.
  if (!engine().registry[NAME])
    throw new Error(`The backend '${NAME}' did not start. The warning above says why.`);
}
