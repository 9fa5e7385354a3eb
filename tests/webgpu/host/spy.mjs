// Watches a real GPUDevice, and makes it fail on request. In Node the device is on another thread, so all that
// the two sides say to each other is in one array of integers.

const FIELDS = [
  // What the device has seen.
  'submits',
  'buffers',
  'dispatches',
  'timedPasses',
  'mostCompiling',
  // What it is to do. Each of the first three counts the buffers that are still to fail.
  'failStorage',
  'failStaging',
  'throwStorage',
  'lose',
  'hideTimestamps',
  'hideName',
  // If set, timestamps say that a dispatch takes 1 ms at this many invocations, and 2 ms otherwise.
  'fastest',
];
const LOGGED = 64;
export const SPY_BYTES = 4 * (FIELDS.length + 3 * LOGGED);
export const ADAPTER = { name: 'Test Card 9', vendor: 'testers', architecture: 'ninth' };

/** Has a property for each of FIELDS. */
export function spyOver(buffer) {
  const words = new Int32Array(buffer);
  const place = (dispatch) => FIELDS.length + 3 * (dispatch % LOGGED);
  const spy = {
    reset: () => words.fill(0),
    log: (size) => words.set(size, place(spy.dispatches++)),
    /** The workgroup sizes of the dispatches from number `first` on. */
    sizesSince: (first) =>
      Array.from({ length: spy.dispatches - first }, (_, i) => [
        ...words.subarray(place(first + i), place(first + i) + 3),
      ]),
  };
  for (const [i, name] of FIELDS.entries()) {
    Object.defineProperty(spy, name, {
      get: () => Atomics.load(words, i),
      set: (value) => Atomics.store(words, i, value),
    });
  }
  return spy;
}

function wrap(object, name, around) {
  const original = object[name].bind(object);
  Object.defineProperty(object, name, { value: (...args) => around(original, ...args) });
  return object;
}

function watchBuffers(device, spy) {
  wrap(device, 'createBuffer', (create, { size, usage }) => {
    const fault = usage & GPUBufferUsage.MAP_READ ? 'failStaging' : 'failStorage';
    if (fault === 'failStorage' && spy.throwStorage > 0) {
      spy.throwStorage--;
      throw new RangeError('the allocation failed');
    }
    // Such a buffer is invalid, just as one is for which there was no memory.
    const fails = spy[fault] > 0 && spy[fault]--;
    const buffer = create({ size: fails ? 2 ** 50 : size, usage: usage | GPUBufferUsage.COPY_DST });
    spy.buffers++;
    return wrap(buffer, 'destroy', (destroy) => {
      spy.buffers--;
      destroy();
    });
  });
}

/** Gives the workgroup size of each of the engine's pipelines, as its source has it. */
function watchPipelines(device, spy) {
  const sizes = new WeakMap();
  const note = (object, size) => {
    sizes.set(object, size);
    return object;
  };
  let compiling = 0;
  wrap(device, 'createShaderModule', (create, { code }) => {
    const axes = code.match(/@workgroup_size\((\d+)u?, (\d+)u?, (\d+)u?\)/);
    return note(create({ code }), axes?.slice(1).map(Number));
  });
  wrap(device, 'createComputePipeline', (create, plan) => note(create(plan), sizes.get(plan.compute.module)));
  wrap(device, 'createComputePipelineAsync', async (create, plan) => {
    spy.mostCompiling = Math.max(spy.mostCompiling, ++compiling);
    return note(await create(plan).finally(() => compiling--), sizes.get(plan.compute.module));
  });
  return sizes;
}

function watchPasses(device, spy, sizes) {
  wrap(device, 'createCommandEncoder', (create) => {
    let ms = 0;
    const encoder = wrap(create(), 'beginComputePass', (begin, options) => {
      if (options?.timestampWrites) spy.timedPasses++;
      let size;
      const pass = wrap(begin(options), 'setPipeline', (set, pipeline) => {
        size = sizes.get(pipeline);
        set(pipeline);
      });
      return wrap(pass, 'dispatchWorkgroups', (dispatch, ...groups) => {
        dispatch(...groups);
        if (!size) return;
        spy.log(size);
        ms += size[0] * size[1] * size[2] === spy.fastest ? 1 : 2;
      });
    });
    return wrap(encoder, 'resolveQuerySet', (resolve, ...args) => {
      if (!spy.fastest) return resolve(...args);
      device.queue.writeBuffer(args[3], 0, BigUint64Array.of(0n, BigInt(ms * 1e6)));
    });
  });
}

/** A device of the adapter, under the name of ADAPTER. */
async function spiedDevice(request, descriptor, spy) {
  const device = await request({ ...descriptor, ...(spy.hideTimestamps && { requiredFeatures: [] }) });
  const { vendor, architecture } = ADAPTER;
  const name = spy.hideName ? '' : ADAPTER.name;
  Object.defineProperty(device, 'adapterInfo', {
    value: { vendor, architecture, device: name, description: name },
  });
  // Dawn's binding makes a new object each time that it is asked.
  Object.defineProperty(device, 'queue', { value: device.queue });
  watchBuffers(device, spy);
  watchPasses(device, spy, watchPipelines(device, spy));
  wrap(device.queue, 'submit', (submit, commands) => {
    if (spy.lose) device.destroy();
    spy.submits++;
    submit(commands);
  });
  return device;
}

/** Makes every device of `gpu` a spied one. */
export function spyOnGpu(gpu, spy) {
  return wrap(gpu, 'requestAdapter', async (request, options) =>
    wrap(await request(options), 'requestDevice', (make, descriptor) => spiedDevice(make, descriptor, spy)),
  );
}
