import { testModelsInNode } from './in-node.mjs';

testModelsInNode({ engine: 'wasm', threads: 1 });
