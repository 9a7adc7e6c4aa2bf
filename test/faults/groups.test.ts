// Random starts, resets, deletions and commits by hand, against a model that shares no code with kplan.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Sandbox, startCluster } from '../support/cluster.ts';
import { witness } from '../support/index.ts';
import { project, verdicts } from '../support/project.ts';
import { Dice } from './dice.ts';
import { Figures } from './figures.ts';
import { SEED, SIZES, upTo, VERSIONS } from './settings.ts';

const [RECORDS, HOUR] = [10, 3_600_000];
const FIRST = Date.now() - RECORDS * HOUR;
const PARTITIONS = [0, 1, 2];

const positionOf = (offset: number) =>
  offset === 0 ? 'earliest' : offset === RECORDS ? 'latest' : new Date(FIRST + offset * HOUR).toISOString();
const total = (offsets: number[], count: (offset: number) => number) =>
  offsets.reduce((sum, offset) => sum + Math.max(0, count(offset)), 0);

describe.each(VERSIONS)(`groups, seed ${SEED}, Kafka %s`, (kafkaVersion) => {
  let cluster: Sandbox;
  beforeAll(async () => {
    cluster = await startCluster({ brokers: 1, kafkaVersion });
  });
  afterAll(() => cluster?.stop());

  test('configs are refused in the plan where the broker has none', async () => {
    const files = project(cluster.bootstrap, 'groups: {other: {config: {consumer.session.timeout.ms: 50s}}}');
    expect(verdicts(await files.plan())).toEqual(Number.parseInt(kafkaVersion, 10) < 4 ? ['error unsupported'] : []);
  });

  test('offsets follow random declarations, and each loss is counted', async () => {
    const [java, dice] = [witness(cluster.bootstrap), new Dice(SEED)];
    const files = project(cluster.bootstrap, '', { guarded: true });
    await java.createTopics([{ name: 'orders', partitions: PARTITIONS.length }]);
    const records = Array.from({ length: RECORDS }, (_, offset) => ({ timestamp: FIRST + offset * HOUR }));
    await java.produce(
      'orders',
      PARTITIONS.flatMap((partition) => records.map((record) => ({ ...record, partition }))),
    );
    let offsets: number[] = [];
    const figures = new Figures();

    for (const round of upTo(SIZES.GROUP_ROUNDS)) {
      const action = dice.pick(offsets.length > 0 ? ['reset', 'reset', 'start', 'delete'] : ['start']);
      const to = dice.below(RECORDS + 1);
      const until = new Date(Date.now() + (round + 1) * 24 * HOUR).toISOString().slice(0, 10);
      const moved = PARTITIONS.map(() => to);
      const { entry, after, replay, skip } = {
        reset: {
          entry: `reset: {topics: orders, to: ${positionOf(to)}, until: ${until}}`,
          after: moved,
          replay: total(offsets, (offset) => offset - to),
          skip: total(offsets, (offset) => to - offset),
        },
        start: {
          entry: `start: {orders: ${positionOf(to)}}`,
          after: offsets.length > 0 ? offsets : moved,
          replay: 0,
          skip: offsets.length > 0 ? 0 : total(moved, Number),
        },
        delete: {
          entry: 'deleted: true',
          after: [],
          replay: total(offsets, Number),
          skip: total(offsets, (offset) => RECORDS - offset),
        },
      }[action as 'reset'];
      const story = `Round ${round}: {${entry}} at ${offsets}`;
      const losses = (await files.declare(`groups: {ledger: {${entry}}}`).plan()).json.findings;
      const counted = Object.fromEntries(losses.map(({ code, impact }) => [code, impact?.records]));
      expect({ replay: 0, skip: 0, ...counted }, story).toEqual({ replay, skip });
      await files.converge(...losses.flatMap(({ token }) => ['--allow', token as string]));
      expect(Object.values(await java.committedOffsets('ledger', 'orders')), story).toEqual(after);

      offsets = after.map(() => dice.below(RECORDS + 1));
      if (offsets.length > 0) await java.commitOffsets('ledger', 'orders', { ...offsets });
      expect((await files.plan()).json.changes, story).toEqual([]);
      figures.count('rounds');
      figures.count(`${action}s`);
    }
    figures.report('Groups', { kafkaVersion });
  });
});
