/** Writes scalars and histograms for TensorBoard. */
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { threadId } from 'node:worker_threads';
import type { Scalar, Tensor } from '@tensorflow/tfjs';
import { histogramRecord, type Label, scalarRecord, versionRecord } from './events';
import { toBuckets } from './histogram';

const DEFAULT_BUCKETS = 30;
const MAX_BUCKETS = 100_000;

function checked(method: string, label: Label): Label {
  if (typeof label.name !== 'string') {
    throw new TypeError(`${method}: the name must be a string, not ${label.name}`);
  }
  if (!Number.isSafeInteger(label.step)) {
    throw new TypeError(`${method}: the step of '${label.name}' must be an integer, not ${label.step}`);
  }
  return label;
}

const isNumeric = (tensor?: Tensor): boolean => ['float32', 'int32', 'bool'].includes(tensor?.dtype ?? '');

export class SummaryFileWriter {
  constructor(private readonly file: string) {
    this.ensureFile();
  }

  scalar(name: string, value: Scalar | number, step: number, description?: string): void {
    const label = checked('scalar', { name, step, description });
    if (typeof value !== 'number' && !(isNumeric(value) && value.rank === 0)) {
      throw new TypeError(`scalar: the value of '${name}' must be a number, or a numeric tensor of rank 0`);
    }
    this.append(scalarRecord(label, typeof value === 'number' ? value : value.dataSync()[0]));
  }

  histogram(name: string, data: Tensor, step: number, buckets = DEFAULT_BUCKETS, description?: string): void {
    const label = checked('histogram', { name, step, description });
    if (!isNumeric(data)) throw new TypeError(`histogram: the data of '${name}' must be a numeric tensor`);
    if (!Number.isInteger(buckets) || buckets < 1 || buckets > MAX_BUCKETS) {
      throw new RangeError(`histogram: takes 1 to ${MAX_BUCKETS} buckets, not ${buckets}`);
    }
    this.append(histogramRecord(label, toBuckets(data.dataSync(), buckets)));
  }

  /** Has nothing to do: each summary is written as it comes, so a program that crashes loses none. */
  flush(): void {}

  private append(record: Buffer): void {
    this.ensureFile();
    appendFileSync(this.file, record);
  }

  /** Writers last as long as the program, which may clear its logs between runs. */
  private ensureFile(): void {
    if (existsSync(this.file)) return;
    mkdirSync(dirname(this.file), { recursive: true });
    appendFileSync(this.file, versionRecord());
  }
}

const writers = new Map<string, SummaryFileWriter>();

/** The one writer of a folder. Nothing is queued, so `_maxQueue` and `_flushMillis` have no effect. */
export function summaryFileWriter(
  logdir: string,
  _maxQueue?: number,
  _flushMillis?: number,
  filenameSuffix = '.v2',
): SummaryFileWriter {
  if (typeof logdir !== 'string' || logdir === '') {
    throw new TypeError(`summaryFileWriter: logdir must be the path of a folder, not '${logdir}'`);
  }
  const folder = resolve(logdir);
  // TensorBoard reads the files that have 'tfevents' in their names, in the order of those names.
  const name = ['events.out.tfevents', Math.floor(Date.now() / 1000), hostname(), process.pid, threadId];
  const writer = writers.get(folder) ?? new SummaryFileWriter(join(folder, name.join('.') + filenameSuffix));
  writers.set(folder, writer);
  return writer;
}
