// `cmake --install` of the native build, as a C or C++ project sees it.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { inRoot } from '../../scripts/lib/paths.mjs';
import { tool } from '../../scripts/lib/toolchain.mjs';
import { assertSelfContained } from '../package/elf.mjs';
import { assertExampleRuns, installLibrary } from './cmake.mjs';
import { lacks, output } from './support.mjs';

const prefix = installLibrary(inRoot('build/native'));

describe('find_package(fuselane)', () => {
  for (const [language, clang, gcc] of [
    ['c', 'clang', 'gcc'],
    ['cpp', 'clang++', 'g++'],
  ]) {
    it(`serves the ${language} example under clang`, () => assertExampleRuns(language, tool(clang), prefix));

    it(`serves the ${language} example under the system's GCC`, { skip: lacks(gcc) }, () => {
      assertExampleRuns(language, gcc, prefix);
    });
  }
});

describe('the installed libraries', { skip: process.platform !== 'linux' && 'reads ELF headers' }, () => {
  const installed = readdirSync(prefix, { recursive: true }).map((file) => path.join(prefix, file));
  const libraries = installed.filter((file) => file.endsWith('.so'));
  const symbols = (file) =>
    output([tool('llvm-nm'), '--dynamic', '--defined-only', '-j', file]).match(/\S+/g);

  it('need only glibc 2.28', () => {
    assert.equal(libraries.length, 2);
    libraries.forEach(assertSelfContained);
  });

  it('export every function of the C headers', () => {
    const declared = installed
      .filter((file) => file.endsWith('.h'))
      .map((file) => readFileSync(file, 'utf8').replace(/#ifdef __wasm__.*?#endif|\/\*.*?\*\//gs, ''))
      .flatMap((header) => header.match(/\bfl_\w+(?=\()/g));
    const exported = libraries.flatMap(symbols).filter((name) => name.startsWith('fl_'));
    assert.deepEqual(exported.sort(), declared.sort());
  });

  it('keep the C++ of the engine to themselves', () => {
    const others = symbols(libraries.find((file) => file.endsWith('/libfuselane.so')));
    assert.deepEqual(
      others.filter((name) => !name.startsWith('fl_')),
      [],
    );
  });
});
