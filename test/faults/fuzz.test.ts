import { fuzzSuite } from './fuzz.ts';
import { SEED, SIZES } from './settings.ts';

fuzzSuite(SEED, SIZES.FUZZ_CASES);
