import fuselane = require('fuselane');
import gpu = require('fuselane/webgpu');

fuselane.configure({ engine: 'native', threads: 2 });
export const isa: string = fuselane.info().isa;
export const dispatches: number = gpu.info().dispatches;

// @ts-expect-error: a count is a number.
fuselane.configure({ threads: 'two' });
