import type { Tensor3D } from '@tensorflow/tfjs-core';
import { configure, foPool, info } from 'fuselane';
import * as gpu from 'fuselane/webgpu';

configure({ engine: 'wasm', threads: 2, packedWeightLimit: 1 << 20 });
export const engine: 'native' | 'wasm' = info().engine;
export const bytes: number = info().bytes;
export const c: Tensor3D = foPool([[[1]]], [[[0.5]]], null, true);

gpu.configure({ powerPreference: 'low-power', limits: { maxBufferSize: 1 << 28 } });
export const tuned = gpu.tuneWorkgroups(() => c, { onProgress: ({ shader }) => shader.size[2] });
tuned.then(gpu.loadWorkgroups);

// @ts-expect-error: it takes the file's bytes, not its name.
gpu.loadWorkgroups('sizes.bin');
// @ts-expect-error: there is no such engine.
configure({ engine: 'gpu' });
// @ts-expect-error: a count is a number.
export const threads: string = info().threads;
// @ts-expect-error: the layout is a boolean.
foPool(c, c, null, 'time');
