import { describe } from 'vitest';
import { RELEASES, SEED, SIZES } from './settings.ts';
import { faultSuite } from './suite.ts';

const outages = { times: SIZES.OUTAGES, rounds: SIZES.OUTAGE_ROUNDS };

describe.runIf(outages.times > 0).each(RELEASES)('Kafka $kafkaVersion', (release) =>
  faultSuite({ ...release, title: 'Degraded rounds', seed: SEED, brokers: 3, outages }),
);
