// What the linters and formatters look at, and how the two from npm start.
import { listFiles } from './paths.mjs';

export const BIOME = 'node_modules/@biomejs/biome/bin/biome';
export const TSC = 'node_modules/typescript/bin/tsc';

export const cppFiles = () =>
  listFiles(['bindings', 'examples', 'include', 'packages', 'src', 'tests'], /\.(c|cc|cpp|cu|h|hpp|inc)$/);
