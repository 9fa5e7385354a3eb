/** The API of @tensorflow/tfjs-node, on Fuselane. */
import { registerCallbackConstructor, io as stockIo, version as stockVersion } from '@tensorflow/tfjs';
import { version as ownVersion } from '../package.json';
import { startBackend } from './backend';
import { fileSystem, routeFileUrl } from './file-system';
import {
  decodeBmp,
  decodeGif,
  decodeImage,
  decodeJpeg,
  decodePng,
  decodeWebp,
  encodeJpeg,
  encodePng,
} from './image';
import { ProgbarLogger } from './progress';
import { getMetaGraphsFromSavedModel, getNumOfSavedModels, loadSavedModel } from './saved-model';
import { tensorBoard } from './tensorboard/callback';
import { summaryFileWriter } from './tensorboard/writer';

export * from '@tensorflow/tfjs';
export { getKernelsForBackend } from './backend';

function nodeHTTPRequest(
  path: string,
  requestInit?: RequestInit,
  weightPathPrefix?: string,
): stockIo.IOHandler {
  return stockIo.http(path, { requestInit, weightPathPrefix });
}

export const version: typeof stockVersion & { 'tfjs-node': string } = {
  ...stockVersion,
  'tfjs-node': ownVersion,
};

export const io: typeof stockIo & { fileSystem: typeof fileSystem; nodeHTTPRequest: typeof nodeHTTPRequest } =
  {
    ...stockIo,
    fileSystem,
    nodeHTTPRequest,
  };

export const node = {
  decodeImage,
  decodeBmp,
  decodeGif,
  decodeJpeg,
  decodePng,
  decodeWebp,
  encodeJpeg,
  encodePng,
  summaryFileWriter,
  tensorBoard,
  getMetaGraphsFromSavedModel,
  getNumOfSavedModels,
  loadSavedModel,
};

startBackend();
stockIo.registerLoadRouter(routeFileUrl);
stockIo.registerSaveRouter(routeFileUrl);
registerCallbackConstructor(1, ProgbarLogger);
