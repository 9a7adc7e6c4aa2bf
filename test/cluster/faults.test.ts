import { describe } from 'vitest';
import { faultSuite } from '../faults/suite.ts';

const seed = 'kplan';

describe('Kafka 4.4', () =>
  faultSuite({
    seed,
    brokers: 3,
    rounds: 6,
    commandsEvery: 4,
    promises: true,
    outages: { times: 1, rounds: 8 },
    mishaps: {
      SIGKILL: 1,
      'one signal': 1,
      'two signals': 1,
      'lose-answer, on each type of request': 1,
      'cut, for good': 1,
      'two applies at once': 1,
      'the controller restarts': 1,
    },
  }));

describe.each(['3.9.2', '4.0.2'])('Kafka %s', (kafkaVersion) =>
  faultSuite({ seed, kafkaVersion, brokers: 1, rounds: 4, commandsEvery: 4 }),
);
