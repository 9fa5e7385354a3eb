import fuselane = require('fuselane');

fuselane.configure({ engine: 'native', threads: 2 });
export const isa: string = fuselane.info().isa;

// @ts-expect-error: a count is a number.
fuselane.configure({ threads: 'two' });
