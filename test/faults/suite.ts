import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Bed, type Release } from './bed.ts';
import { runOutage } from './degraded.ts';
import { Dice } from './dice.ts';
import { Figures } from './figures.ts';
import { MISHAPS } from './mishaps.ts';
import { runModel } from './model.ts';
import { outputTests } from './output.ts';
import { promiseTests } from './promises.ts';
import { Seesaw } from './seesaw.ts';
import { upTo } from './settings.ts';

export interface Size extends Release {
  /** Of its row in the table of results. */
  title?: string;
  seed: string;
  brokers: 1 | 2 | 3;
  rounds?: number;
  /** One round in so many goes through the commands. */
  commandsEvery?: number;
  /** Whether the tests of single promises run. They need three brokers, as outages and mishaps do. */
  promises?: boolean;
  /** How often a broker is stopped, and how many rounds run while it is down. */
  outages?: { times: number; rounds: number };
  /** How often each of MISHAPS strikes. One that crashes a broker needs a suite without rounds: see defect.test.ts. */
  mishaps?: Record<string, number>;
}

/** Gives the cluster, for further tests in the same `describe`. */
export function faultSuite(size: Size) {
  const { title = '', seed, brokers, rounds = 0, commandsEvery = 10, promises, outages, mishaps, ...release } = size;
  const figures = new Figures();
  let bed: Bed;
  const start = async () => {
    bed = await Bed.start(brokers, release, figures);
  };
  beforeAll(start);
  afterAll(async () => {
    figures.report(title, release);
    await bed?.stop();
  });

  if (rounds > 0) {
    test('the cluster follows random declarations and random changes by hand', async () => {
      await runModel(bed, seed, rounds, commandsEvery);
      expect(figures.counts.rounds).toBeGreaterThan(0);
    });
  }

  if (promises) {
    describe('promises', () => promiseTests(() => bed));
    describe.skipIf(process.platform === 'win32')('output', () => outputTests(() => bed));
  }

  const strikes = Object.entries(mishaps ?? {}).filter(([, times]) => times > 0);
  if (strikes.length > 0) {
    describe('a true report, a rerun that converges and no record lost', () => {
      let seesaw: Seesaw | undefined;
      afterAll(() => seesaw?.finish());

      test.each(strikes)('%s', async (name, times) => {
        const dice = new Dice(`${seed} ${name}`);
        try {
          seesaw ??= await Seesaw.start(bed);
          for (const _ of upTo(times)) {
            await seesaw.survive(name === 'SIGKILL' ? 'kills' : 'other faults', (turn) =>
              MISHAPS[name](bed, turn, dice),
            );
          }
        } catch (cause) {
          // The cluster may be in any state now, and the other faults must not fail for that.
          seesaw = undefined;
          await bed.stop().then(start);
          throw cause;
        }
      });
    });
  }

  // A broker that has restarted can show a deleted topic's config on a new topic of that name, so this comes last.
  if (outages?.times) {
    test('a degraded cluster and damaged files lose nothing without consent', async () => {
      for (const time of upTo(outages.times)) {
        await runOutage(bed, `${seed} outage ${time}`, outages.rounds, commandsEvery);
      }
      expect(figures.counts['degraded rounds']).toBeGreaterThan(0);
    });
  }
  return () => bed;
}
