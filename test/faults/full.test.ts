import { describe } from 'vitest';
import { MISHAPS } from './mishaps.ts';
import { faultSuite } from './suite.ts';

const { SEED = 'kplan', KAFKA = '4.4.0', ROUNDS = '1000', KILLS = '100', REPEATS = '3' } = process.env;

describe.each(KAFKA.split(','))(`Node.js ${process.versions.node}, seed ${SEED}, Kafka %s`, (kafkaVersion) =>
  faultSuite({
    seed: SEED,
    kafkaVersion,
    brokers: 3,
    rounds: Number(ROUNDS),
    commandsEvery: 10,
    mishaps: {
      ...Object.fromEntries(Object.keys(MISHAPS).map((name) => [name, Number(REPEATS)])),
      SIGKILL: Number(KILLS),
    },
    report: (figures) => console.table(figures),
  }),
);
