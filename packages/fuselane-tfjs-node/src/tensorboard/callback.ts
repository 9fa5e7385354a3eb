/** The callback of `fit` that logs to TensorBoard. */
import { join } from 'node:path';
import { CustomCallback, type LayersModel, type Logs } from '@tensorflow/tfjs';
import { summaryFileWriter } from './writer';

export interface TensorBoardCallbackArgs {
  /** 'batch' logs each batch as well as each epoch. Default: 'epoch'. */
  updateFreq?: 'batch' | 'epoch';
  /** Logs histograms of the weights every so many epochs. Default: 0, for never. */
  histogramFreq?: number;
}

const NOT_METRICS = ['batch', 'size', 'num_steps'];
const VALIDATION = 'val_';

export class TensorBoardCallback extends CustomCallback {
  private model?: LayersModel;
  private batches = 0;

  constructor(
    readonly logdir = './logs',
    args?: TensorBoardCallbackArgs,
  ) {
    const updateFreq = args?.updateFreq ?? 'epoch';
    const histogramFreq = args?.histogramFreq ?? 0;
    if (updateFreq !== 'batch' && updateFreq !== 'epoch') {
      throw new RangeError(`tensorBoard: updateFreq must be 'batch' or 'epoch', not '${updateFreq}'`);
    }
    if (!Number.isInteger(histogramFreq) || histogramFreq < 0) {
      throw new RangeError(`tensorBoard: histogramFreq must be a whole number, not ${histogramFreq}`);
    }
    super({
      onBatchEnd:
        updateFreq === 'batch' ? (_batch, logs) => this.logMetrics('batch', ++this.batches, logs) : undefined,
      // As in the stock package, metrics count epochs from 1 and histograms from 0.
      onEpochEnd: (epoch, logs) => {
        this.logMetrics('epoch', epoch + 1, logs);
        if (histogramFreq > 0 && epoch % histogramFreq === 0) this.logWeights(epoch);
      },
    });
  }

  override setModel(model: LayersModel): void {
    this.model = model;
  }

  private logMetrics(period: string, step: number, logs: Logs = {}): void {
    for (const [key, value] of Object.entries(logs)) {
      if (NOT_METRICS.includes(key)) continue;
      const [run, name] = key.startsWith(VALIDATION) ? ['val', key.slice(VALIDATION.length)] : ['train', key];
      summaryFileWriter(join(this.logdir, run)).scalar(`${period}_${name}`, value, step);
    }
  }

  private logWeights(step: number): void {
    const writer = summaryFileWriter(join(this.logdir, 'train'));
    for (const weight of this.model?.weights ?? []) writer.histogram(weight.name, weight.read(), step);
  }
}

/** Logs the losses and metrics of `fit` or `fitDataset` to the folders train and val of `logdir`. */
export function tensorBoard(logdir?: string, args?: TensorBoardCallbackArgs): TensorBoardCallback {
  return new TensorBoardCallback(logdir, args);
}
