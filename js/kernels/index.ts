import { ELEMENTWISE } from './elementwise';
import type { Kernels } from './kernel';
import { MATMUL } from './matmul';
import { MOVEMENT } from './movement';
import { REDUCE } from './reduce';
import { WINDOW } from './window';

export const KERNELS: Kernels = { ...ELEMENTWISE, ...MATMUL, ...MOVEMENT, ...REDUCE, ...WINDOW };
