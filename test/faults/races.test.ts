// Pairs of applies that are safe alone and destroy records together, started at the same moment.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, spawnKapply, startCluster, tempFolder, type Witness, witness } from '../support/index.ts';
import { Dice } from './dice.ts';
import { Figures } from './figures.ts';
import { SEED, SIZES, upTo, VERSIONS } from './settings.ts';

const DAY = 86_400_000;
const RECORDS = 1000;
const KILL_PERCENT = 15;

interface Pair {
  readonly topic: string;
  readonly files: readonly [string, string];
  reset(java: Witness): Promise<void>;
  /** The policy and the retention in force after a reset. */
  readonly start: string;
}

const overrideAndDefault: Pair = {
  topic: 'inherits',
  files: ['topics: {inherits: {}}', 'brokerDefaults: {log.retention.ms: 7d}'],
  start: `delete ${30 * DAY}`,
  async reset(java) {
    await java.alterTopicConfig(this.topic, { 'retention.ms': 30 * DAY });
    await java.alterBrokerConfig('default', { 'log.retention.ms': 30 * DAY });
    await eventually(async () => (await java.brokerOverrides('default'))['log.retention.ms'] === `${30 * DAY}`);
  },
};

/** Each has a lock of its own, so that the waits for killed holders overlap. */
function policyAndRetention(topic: string): Pair {
  const file = (config: string, ignored: string) => `
clusters: {test: {lock: ${topic}, journal: _${topic}}}
manage: {ignoreConfig: [${ignored}]}
topics: {${topic}: {config: {${config}}}}`;
  return {
    topic,
    files: [file('cleanup.policy: delete', 'retention.ms'), file('retention.ms: 7d', 'cleanup.policy')],
    start: 'compact -1',
    reset: (java) => java.alterTopicConfig(topic, { 'cleanup.policy': 'compact', 'retention.ms': -1 }),
  };
}

test.each(VERSIONS)('no race loses a record on Kafka %s', async (kafkaVersion) => {
  const cluster = await startCluster({
    brokers: 1,
    kafkaVersion,
    properties: { 'group.initial.rebalance.delay.ms': 3000 },
  });
  onTestFinished(() => cluster.stop());
  const java = witness(cluster.bootstrap);
  const figures = new Figures();
  const inForce = async (topic: string) => {
    const config = await java.topicConfig(topic);
    return `${config['cleanup.policy'].value} ${config['retention.ms'].value}`;
  };

  async function race(pair: Pair, folders: string[], dice: Dice) {
    await pair.reset(java);
    await eventually(async () => expect(await inForce(pair.topic)).toBe(pair.start));
    const runs = dice
      .draw(2, folders)
      .map((cwd) => spawnKapply(['--auto-approve', '-b', cluster.bootstrap], { cwd, guarded: true }));
    // A plan is printed under the lock, so whoever prints first holds it.
    const holder = await Promise.race(runs.map((run) => once(run.child.stdout as never, 'data').then(() => run)));
    if (dice.chance(KILL_PERCENT)) await sleep(dice.below(60)).then(() => holder.child.kill('SIGKILL'));
    const results = await Promise.all(runs.map(({ result }) => result));
    const said = results.map(({ stdout, stderr }) => stdout + stderr).join('\n');
    const blocked = said.includes('Blocked (data-loss)');
    figures.count('races');
    figures.count('second applies that waited', Number(said.includes('Waiting for the lock')));
    figures.count('second applies that were blocked', Number(blocked));
    if (results.some(({ signal }) => signal)) {
      figures.count('holders killed');
      expect(blocked || results.some(({ status }) => status === 0), said).toBe(true);
    } else expect([results.map(({ status }) => status).sort(), blocked], said).toEqual([[0, 1], true]);
    expect(await inForce(pair.topic), said).not.toBe(`delete ${7 * DAY}`);
  }

  const pairs = [overrideAndDefault, policyAndRetention('first'), policyAndRetention('second')];
  await Promise.all(
    pairs.map(async (pair, lane) => {
      await java.createTopics([{ name: pair.topic, config: { 'retention.ms': -1 } }]);
      const timestamp = Date.now() - 10 * DAY;
      await java.produce(
        pair.topic,
        Array.from({ length: RECORDS }, (_, index) => ({ key: `${index}`, timestamp })),
      );
      const folders = pair.files.map((text) => tempFolder({ 'kafka.yaml': text }));
      for (const round of upTo(Math.ceil(SIZES.RACES / pairs.length))) {
        await race(pair, folders, new Dice(`${SEED} ${lane} ${round}`));
      }
    }),
  );
  for (const { topic } of pairs) expect(await java.consume(topic)).toHaveLength(RECORDS);
  figures.count('records read back', pairs.length * RECORDS);
  figures.report('Races', { kafkaVersion });
});
