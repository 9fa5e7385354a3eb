/** The TensorFlow.js backend: maps its data ids to the engine's tensors, and counts the user's references. */
import {
  type BackendTimingInfo,
  backend_util,
  type DataType,
  KernelBackend,
  type TensorInfo,
  engine as tfEngine,
  util,
} from '@tensorflow/tfjs-core';
import {
  type Attributes,
  DTYPES,
  type Engine,
  type EngineDType,
  type Operand,
  type Recorded,
} from './engine';
import type { Words } from './host';

type Values = backend_util.BackendValues;
type DataId = object;

/** The data ids that this backend makes are these records themselves, which spares a look-up on each use. */
class Stored {
  casts?: Partial<Record<EngineDType, number>>;
  /** Of complex numbers, whose `handle` is the real part. */
  imag = 0;
  /** What this adds to numDataIds(). TensorFlow.js expects a new complex tensor to add three. */
  ids = 1;

  constructor(
    /** Unset once the data is disposed or has moved. */
    public owner: FuselaneBackend | undefined,
    readonly dtype: DataType,
    readonly size: number,
    /** The engine's tensor, or 0 for strings, which stay in `values`. */
    readonly handle: number,
    public values?: Values,
    public refs = 1,
  ) {}
}

const ABSENT: Operand = { handle: 0, shape: [] };
const NO_ATTRIBUTES: Attributes = {};

const inEngine = (dtype: DataType): dtype is EngineDType => dtype !== 'string' && dtype !== 'complex64';

function toWords(values: ArrayLike<number>, dtype: EngineDType): Words {
  if (dtype === 'float32') return values instanceof Float32Array ? values : new Float32Array(values);
  if (dtype === 'int32') return values instanceof Int32Array ? values : new Int32Array(values);
  const words = new Int32Array(values.length);
  for (let i = 0; i < words.length; i++) words[i] = values[i] ? 1 : 0;
  return words;
}

const first = ([words]: Words[]): Values => words;
const toBools = ([words]: Words[]): Values => new Uint8Array(words);

export class FuselaneBackend<E extends Engine = Engine> extends KernelBackend {
  /** Data that has moved here, and so has an id already. */
  private readonly adopted = new WeakMap<DataId, Stored>();
  private count = 0;
  private removed = false;
  /** The inputs of the last two Reshape kernels, the later one last. See kernels/matmul.ts. */
  readonly reshaped: [TensorInfo?, TensorInfo?] = [];

  constructor(
    readonly engine: E,
    private readonly onDispose: () => void,
  ) {
    super();
  }

  /** Records an op of the engine. A missing input is an optional one left out. */
  apply(op: string, inputs: readonly (TensorInfo | undefined)[], attributes = NO_ATTRIBUTES): TensorInfo {
    const operands = inputs.map((input) => (input ? this.operand(op, input) : ABSENT));
    return this.hold(this.engine.apply(op, operands, attributes));
  }

  /** The same, for an op that has several results. */
  applyAll(
    op: string,
    inputs: readonly (TensorInfo | undefined)[],
    attributes = NO_ATTRIBUTES,
  ): TensorInfo[] {
    const operands = inputs.map((input) => (input ? this.operand(op, input) : ABSENT));
    return this.engine.applyAll(op, operands, attributes).map((result) => this.hold(result));
  }

  /** A complex tensor that shares the data of two float32 tensors. */
  complex(real: TensorInfo, imag: TensorInfo): TensorInfo {
    const { shape } = real;
    const [re, im] = [real, imag].map((part) => this.operand('complex', part));
    const stored = this.pair(
      util.sizeFromShape(shape),
      () => this.share(re).handle,
      () => this.share(im).handle,
    );
    this.count += stored.ids;
    return { dataId: stored, shape, dtype: 'complex64' };
  }

  /** A float32 tensor that shares the data of one part of a complex tensor. */
  part({ dataId, shape }: TensorInfo, imaginary: boolean): TensorInfo {
    const { handle, imag } = this.get(dataId);
    return this.hold(this.share({ handle: imaginary ? imag : handle, shape }));
  }

  /** A tensor with a copy of `values`. */
  create(values: Values, shape: number[], dtype: DataType): TensorInfo {
    return { dataId: this.write(values, shape, dtype), shape, dtype };
  }

  /** Another reference to the same data. */
  alias({ dataId, dtype }: TensorInfo, shape: number[]): TensorInfo {
    this.incRef(dataId);
    return { dataId, shape, dtype };
  }

  override write(values: Values, shape: number[], dtype: DataType): Stored {
    const stored = this.store(values, shape, dtype);
    this.count += stored.ids;
    return stored;
  }

  override move(dataId: DataId, values: Values, shape: number[], dtype: DataType, refs: number): void {
    const stored = this.store(values, shape, dtype);
    stored.refs = refs;
    stored.ids = 1; // TensorFlow.js allows one for each move.
    this.count++;
    this.adopted.set(dataId, stored);
  }

  override readSync(dataId: DataId): Values {
    return this.readWith(
      dataId,
      (...part) => this.engine.read(...part),
      (parts, join) => join(parts),
    );
  }

  // Reads before it returns, so the tensor may be disposed while the promise is pending.
  override async read(dataId: DataId): Promise<Values> {
    return this.readSync(dataId);
  }

  override disposeData(dataId: DataId, force = false): boolean {
    const stored = this.find(dataId);
    if (!stored) return true;
    if (--stored.refs > 0 && !force) return false;
    stored.owner = undefined;
    stored.values = undefined;
    this.count -= stored.ids;
    if (stored.imag !== 0) this.engine.dispose(stored.imag);
    if (stored.handle !== 0) this.engine.dispose(stored.handle);
    if (stored.casts) for (const handle of Object.values(stored.casts)) this.engine.dispose(handle);
    return true;
  }

  override incRef(dataId: DataId): void {
    this.get(dataId).refs++;
  }

  override refCount(dataId: DataId): number {
    return this.find(dataId)?.refs ?? 0;
  }

  override numDataIds(): number {
    return this.count;
  }

  override memory(): { unreliable: boolean } {
    return { unreliable: false };
  }

  override timerAvailable(): boolean {
    return true;
  }

  // Not async: TensorFlow.js runs kernels inside `f`, and their errors must reach the call.
  override time(f: () => void): Promise<BackendTimingInfo> {
    this.engine.flush();
    const start = util.now();
    f();
    this.engine.flush();
    return Promise.resolve({ kernelMs: util.now() - start });
  }

  override floatPrecision(): 32 {
    return 32;
  }

  override dispose(): void {
    // TensorFlow.js calls this for each name that it removes, and another name may still use the backend.
    if (Object.values(tfEngine().registry).filter((backend) => backend === this).length > 1) return;
    this.removed = true;
    this.engine.close();
    this.onDispose();
  }

  /** Reads each of the engine's tensors that hold the data, and gives them to `finish` with what joins them. */
  protected readWith<Part, Result>(
    dataId: DataId,
    read: (handle: number, dtype: EngineDType, size: number) => Part,
    finish: (parts: Part[], join: (words: Words[]) => Values) => Result,
  ): Result {
    const { dtype, size, handle, imag, values } = this.get(dataId);
    if (values) return finish([], () => values.slice());
    if (dtype === 'complex64') {
      const parts = [handle, imag].map((part) => read(part, 'float32', size));
      return finish(parts, ([re, im]) =>
        backend_util.mergeRealAndImagArrays(re as Float32Array, im as Float32Array),
      );
    }
    return finish([read(handle, dtype as EngineDType, size)], dtype === 'bool' ? toBools : first);
  }

  private store(values: Values, shape: number[], dtype: DataType): Stored {
    const size = util.sizeFromShape(shape);
    if (dtype === 'string') return new Stored(this, dtype, size, 0, values.slice());
    if (values.length !== (dtype === 'complex64' ? 2 * size : size)) {
      throw new Error(`tensor: ${values.length} values do not fit shape [${shape}]`);
    }
    if (dtype !== 'complex64') {
      const words = toWords(values as ArrayLike<number>, dtype);
      return new Stored(this, dtype, size, this.engine.create(dtype, [size], words));
    }
    const { real, imag } = backend_util.splitRealAndImagArrays(values as Float32Array);
    const create = (part: Float32Array) => () => this.engine.create('float32', [size], part);
    return this.pair(size, create(real), create(imag));
  }

  /** Complex data from the makers of its two handles. */
  private pair(size: number, real: () => number, imag: () => number): Stored {
    const stored = new Stored(this, 'complex64', size, real());
    try {
      stored.imag = imag();
    } catch (error) {
      this.engine.dispose(stored.handle);
      throw error;
    }
    stored.ids = 3;
    return stored;
  }

  /** A second handle to the same data. */
  private share(operand: Operand): Recorded {
    return this.engine.apply('reshape', [operand], { shape: operand.shape });
  }

  private hold({ handle, dtype, shape }: Recorded): TensorInfo {
    this.count++;
    return { dataId: new Stored(this, dtype, util.sizeFromShape(shape), handle), shape, dtype };
  }

  private find(dataId: DataId): Stored | undefined {
    if (this.removed) return undefined;
    if (dataId instanceof Stored && dataId.owner === this) return dataId;
    const stored = this.adopted.get(dataId);
    return stored?.owner === this ? stored : undefined;
  }

  /** Fetches data that another backend holds. */
  private get(dataId: DataId): Stored {
    const stored = this.find(dataId);
    if (stored) return stored;
    if (this.removed) throw new Error('fuselane: the backend was removed, and its tensors with it');
    const known = tfEngine().state.tensorInfo.get(dataId);
    if (!known || known.backend === this) throw new Error('Tensor is disposed.');
    tfEngine().moveData(this, dataId);
    return this.get(dataId);
  }

  private operand(op: string, { dataId, shape, dtype }: TensorInfo): Operand {
    if (!inEngine(dtype)) throw new Error(`${op}: takes float32, int32 or bool, not ${dtype}`);
    const stored = this.get(dataId);
    return { handle: stored.dtype === dtype ? stored.handle : this.widened(stored, dtype), shape };
  }

  /** The cpu backend casts to a wider dtype without a copy, so its data can arrive under two dtypes. */
  private widened(stored: Stored, dtype: EngineDType): number {
    stored.casts ??= {};
    stored.casts[dtype] ??= this.engine.apply('cast', [{ handle: stored.handle, shape: [stored.size] }], {
      dtype: DTYPES.indexOf(dtype),
    }).handle;
    return stored.casts[dtype];
  }
}
