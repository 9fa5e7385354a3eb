// Lists the names that both packages give to `import` and to `require`.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const names = {};
for (const name of ['tfjs-node', 'tfjs-backend-wasm']) {
  const file = require.resolve(`@tensorflow/${name}`);
  const imported = await import(pathToFileURL(file));
  names[`import ${name}`] = Object.keys(imported).filter(
    (key) => imported[key] !== undefined && key !== '__esModule',
  );
  names[`require ${name}`] = Object.keys(require(file));
}
const tf = require('@tensorflow/tfjs-node');
for (const part of ['io', 'node', 'version']) names[part] = Object.keys(tf[part]);
console.log(JSON.stringify({ names }));
