// The scenarios that run on both hosts, by group and title. Each takes what rig.mjs gives, and throws if it fails.
import { BEHAVIOUR } from './behaviour.mjs';
import { FAULTS } from './faults.mjs';
import { SIZES } from './sizes.mjs';
import { TUNING } from './tuning.mjs';

export const SCENARIOS = {
  behaviour: BEHAVIOUR,
  faults: FAULTS,
  'workgroup sizes': SIZES,
  tuneWorkgroups: TUNING,
};
