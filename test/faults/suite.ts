import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Bed } from './bed.ts';
import { Dice } from './dice.ts';
import { MISHAPS } from './mishaps.ts';
import { runModel } from './model.ts';
import { outputTests } from './output.ts';
import { promiseTests } from './promises.ts';
import { Seesaw } from './seesaw.ts';

export interface Size {
  seed: string;
  kafkaVersion?: string;
  brokers: 1 | 3;
  rounds: number;
  /** One round in so many goes through the commands. */
  commandsEvery: number;
  /** How often each of MISHAPS strikes. With any, the other tests that need three brokers run too. */
  mishaps?: Record<string, number>;
  report?: (figures: Bed['figures']) => void;
}

export function faultSuite({ seed, kafkaVersion, brokers, rounds, commandsEvery, mishaps, report }: Size) {
  let bed: Bed;
  beforeAll(async () => {
    bed = await Bed.start(brokers, kafkaVersion);
  });
  afterAll(async () => {
    await bed.stop();
    report?.(bed.figures);
  });

  test('the cluster follows random declarations and random changes by hand', async () => {
    await runModel(bed, seed, rounds, commandsEvery);
    expect(bed.figures.rounds ?? 0).toBe(rounds);
  });
  if (!mishaps) return;

  describe('promises', () => promiseTests(() => bed));
  describe.skipIf(process.platform === 'win32')('output', () => outputTests(() => bed));
  const strikes = Object.entries(mishaps).filter(([, times]) => times > 0);
  describe.runIf(strikes.length > 0)('a true report, a rerun that converges and no record lost', () => {
    let seesaw: Seesaw;
    beforeAll(async () => {
      seesaw = await Seesaw.start(bed);
    });
    afterAll(() => seesaw.finish());

    test.each(strikes)('%s', async (name, times) => {
      const dice = new Dice(`${seed} ${name}`);
      for (let time = 0; time < times; time++) await seesaw.survive(name, (turn) => MISHAPS[name](bed, turn, dice));
    });
  });
}
