import { describe } from 'vitest';
import { SEED, SIZES } from './settings.ts';
import { faultSuite } from './suite.ts';

const rounds = SIZES.ZOOKEEPER_ROUNDS;

describe.runIf(rounds > 0).each(['2.8.2', '3.6.2'])('Kafka %s with ZooKeeper', (kafkaVersion) =>
  faultSuite({ kafkaVersion, zookeeper: true, title: 'Random rounds', seed: SEED, brokers: 3, rounds }),
);
