import { configure, info } from 'fuselane';

configure({ engine: 'wasm', threads: 2, packedWeightLimit: 1 << 20 });
export const engine: 'native' | 'wasm' = info().engine;
export const bytes: number = info().bytes;

// @ts-expect-error: there is no such engine.
configure({ engine: 'gpu' });
// @ts-expect-error: a count is a number.
export const threads: string = info().threads;
