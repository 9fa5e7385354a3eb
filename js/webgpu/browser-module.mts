/** Only for its declarations: dist/browser/webgpu.mjs is an ES module, so its types must be one too. */
export * from './browser.js';
