// Preloaded, this resolves a CommonJS program's TensorFlow.js packages in the checkout, which has the stock ones.
const Module = require('node:module');
const util = require('node:util');

// tfjs-node calls these two, which Node 23 removed.
util.isNullOrUndefined ??= (value) => value === null || value === undefined;
util.isArray ??= Array.isArray;

const resolve = Module._resolveFilename;
Module._resolveFilename = (request, parent, ...rest) =>
  resolve.call(Module, request, request.startsWith('@tensorflow/') ? module : parent, ...rest);
