import { describe } from 'vitest';
import { RELEASES, SEED, SIZES } from './settings.ts';
import { faultSuite } from './suite.ts';

describe.each(RELEASES)('Kafka $kafkaVersion', (release) =>
  faultSuite({ ...release, title: 'Random rounds', seed: SEED, brokers: 3, rounds: SIZES.ROUNDS, promises: true }),
);
