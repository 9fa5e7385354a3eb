import { testModelsInNode } from './in-node.mjs';

testModelsInNode({ engine: 'native', threads: 2 });
