import { describe } from 'vitest';
import { MISHAPS } from './mishaps.ts';
import { RELEASES, SEED, SIZES } from './settings.ts';
import { faultSuite } from './suite.ts';

const mishaps = {
  ...Object.fromEntries(Object.keys(MISHAPS).map((name) => [name, SIZES.REPEATS])),
  SIGKILL: SIZES.KILLS,
};

describe.runIf(SIZES.REPEATS + SIZES.KILLS > 0).each(RELEASES)('Kafka $kafkaVersion', (release) =>
  faultSuite({ ...release, title: 'Faults during an apply', seed: SEED, brokers: 3, mishaps }),
);
