/** The backend 'tensorflow'. */
import { getKernelsForBackend as allKernels, engine, type KernelConfig, setBackend } from '@tensorflow/tfjs';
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

/**
 * Leaves RotateWithOffset off the list, though it runs. tfjs-node lacks it, and Human turns faces upright only
 * where it is listed: its embeddings would no longer match those that a program has stored.
 */
export function getKernelsForBackend(backendName: string): KernelConfig[] {
  return allKernels(backendName).filter(
    ({ kernelName }) => backendName !== NAME || kernelName !== 'RotateWithOffset',
  );
}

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
