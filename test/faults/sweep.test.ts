import { describe } from 'vitest';
import { Dice } from './dice.ts';
import { RELEASES, SCALE, SEED } from './settings.ts';
import { sweepSuite } from './sweep.ts';

const { KEYS } = process.env;
const isSwept = (key: string) => (KEYS ? new RegExp(KEYS).test(key) : new Dice(`${SEED} ${key}`).chance(100 * SCALE));

describe.each(RELEASES)('the sweep on Kafka $kafkaVersion', (release) => sweepSuite(release, isSwept));
