import { fuzzSuite } from '../faults/fuzz.ts';

fuzzSuite('short', 60);
