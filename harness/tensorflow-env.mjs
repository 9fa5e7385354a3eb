import path from 'node:path';
import { TENSORFLOW } from '../scripts/lib/paths.mjs';

/** The environment of a process that loads tfjs-node. */
export function tensorFlowEnv(threads) {
  // Node loads the system's C++ runtime first, and that may be too old for conda-forge's TensorFlow.
  const runtime = ['libgcc_s.so.1', 'libstdc++.so.6'].map((file) => path.join(TENSORFLOW, 'lib', file));
  return {
    ...process.env,
    ...(process.platform === 'linux' && { LD_PRELOAD: runtime.join(':') }),
    TF_NUM_INTRAOP_THREADS: String(threads),
    // tfjs-node runs one op at a time, so more of these would only idle.
    TF_NUM_INTEROP_THREADS: '1',
    OMP_NUM_THREADS: String(threads),
    TF_CPP_MIN_LOG_LEVEL: '2',
  };
}
