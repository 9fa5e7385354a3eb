// The parts of the tests that are C++ programs.
import { runCudaTests } from './cuda-tests.mjs';
import { buildPreset } from './engines.mjs';
import { inRoot } from './paths.mjs';
import { run, step } from './run.mjs';
import { tool } from './toolchain.mjs';

const ENV = {
  // Without these, a sanitizer prints its finding and carries on.
  UBSAN_OPTIONS: 'halt_on_error=1:print_stacktrace=1',
  TSAN_OPTIONS: `halt_on_error=1:external_symbolizer_path=${tool('llvm-symbolizer')}`,
  ASAN_SYMBOLIZER_PATH: tool('llvm-symbolizer'),
  ...process.env,
};

const part = (title, preset, program, args) => () => {
  step(title);
  buildPreset(preset, program);
  run(inRoot('build', preset, program), args, { env: ENV });
};

const fuzzer = (subject, program, args) =>
  part(`libFuzzer on ${subject}, under ASan and UBSan`, 'sanitize', program, [
    ...args,
    '-seed=1',
    '-len_control=0',
    '-timeout=60',
    // A context holds a few MiB at most here, so this much is memory that no limit can refuse.
    '-malloc_limit_mb=64',
    '-verbosity=0',
    '-print_funcs=0',
    `-artifact_prefix=${inRoot('build/sanitize')}/`,
  ]);

export const CPP_PARTS = {
  cpp: part('GoogleTest', 'native', 'fuselane_tests', ['--gtest_brief=1']),
  sanitize: part('GoogleTest under ASan and UBSan', 'sanitize', 'fuselane_tests', ['--gtest_brief=1']),
  races: part('GoogleTest under TSan', 'native', 'fuselane_races', [
    '--gtest_brief=1',
    '--gtest_filter=Thread*:*_x3',
  ]),
  cuda: () => runCudaTests(ENV),
  fuzz() {
    fuzzer('the C ABI', 'fuselane_fuzz', ['-max_total_time=25', '-max_len=512'])();
    fuzzer('workgroup files', 'fuselane_fuzz_workgroups', ['-max_total_time=3', '-max_len=2048'])();
  },
};
