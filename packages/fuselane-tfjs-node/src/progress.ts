/** What `fit` prints: two lines an epoch on stdout, and between them a bar, if stderr is a terminal. */
import { CustomCallback, type Logs, nextFrame } from '@tensorflow/tfjs';

const REDRAW_MS = 50;
const ERASE_TO_END = '\x1b[K';

/** Three significant digits below 1, and two decimals above. */
function formatMetric(value: number): string {
  const size = Math.abs(value);
  if (size === 0 || !(size < 1)) return value.toFixed(2);
  return size < 0.01 ? value.toExponential(2) : value.toFixed(size < 0.1 ? 4 : 3);
}

function formatMetrics(logs: Logs = {}): string {
  const names = Object.keys(logs).filter((name) => name !== 'batch' && name !== 'size');
  return names
    .sort()
    .map((name) => `${name}=${formatMetric(logs[name])} `)
    .join('');
}

export class ProgbarLogger extends CustomCallback {
  private startedAt = 0;
  private trainedAt = 0;
  private drawnAt = 0;
  private batches = 0;

  constructor() {
    super({
      onEpochBegin: (epoch) => this.beginEpoch(epoch),
      onBatchEnd: (_batch, logs) => this.endBatch(logs),
      onEpochEnd: (_epoch, logs) => this.endEpoch(logs),
    });
  }

  private get samples(): number | undefined {
    return (this.params.samples as number | null) ?? undefined;
  }

  /** Unknown for a dataset without `batchesPerEpoch`. */
  private get batchesPerEpoch(): number | undefined {
    if (this.samples) return Math.ceil(this.samples / (this.params.batchSize as number));
    return (this.params.steps as number | null) ?? undefined;
  }

  private beginEpoch(epoch: number): void {
    console.log(`Epoch ${epoch + 1} / ${this.params.epochs}`);
    this.startedAt = this.trainedAt = performance.now();
    this.drawnAt = Number.NEGATIVE_INFINITY;
    this.batches = 0;
  }

  private async endBatch(logs?: Logs): Promise<void> {
    this.batches++;
    this.trainedAt = performance.now();
    if (this.trainedAt - this.drawnAt >= REDRAW_MS) this.draw(formatMetrics(logs));
    // A server that trains goes on answering between batches.
    await nextFrame();
  }

  private endEpoch(logs?: Logs): void {
    this.draw('', true);
    const ms = this.trainedAt - this.startedAt;
    // As in the stock package, a step of fit() is a sample, and one of fitDataset() is a batch.
    const steps = this.samples ?? Math.max(this.batches, 1);
    console.log(`${ms.toFixed(0)}ms ${((1000 * ms) / steps).toFixed(0)}us/step - ${formatMetrics(logs)}`);
  }

  private draw(metrics: string, finished = false): void {
    if (!process.stderr.isTTY) return;
    const columns = process.stderr.columns || 80;
    const total = finished ? this.batches : this.batchesPerEpoch;
    let progress = `batch ${this.batches}`;
    if (total) {
      const share = Math.min(this.batches / total, 1);
      const secondsLeft = ((this.trainedAt - this.startedAt) / 1000) * (1 / share - 1);
      const width = Math.floor(columns / 2);
      const bar = '>'.padStart(Math.round(share * width), '=').padEnd(width, '-');
      progress = `eta=${secondsLeft.toFixed(1)} ${bar}`;
    }
    // A line that wrapped could not be drawn over.
    const line = `${progress} ${metrics}`.slice(0, columns - 1);
    process.stderr.write(`\r${line}${ERASE_TO_END}${finished ? '\n' : ''}`);
    this.drawnAt = this.trainedAt;
  }
}
