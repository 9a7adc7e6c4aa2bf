import { join } from 'node:path';
import { CompressionTypes, Kafka, logLevel, Partitioners } from 'kafkajs';
import { dayOf } from '../../src/core/consent/tokens.ts';
import { run } from '../../src/sandbox/java.ts';
import { DAY_MS, MemoryStore, record, retentionApply } from '../../test/support/journal.ts';
import { reach } from '../../test/support/lock.ts';
import { chunks } from '../estate.ts';
import { atMost, digits, kplanEntry, prints, type Scenario } from '../scenario.ts';
import { KAPPLY, yaml } from '../tools.ts';

const TEAMS = 30;
const SPAN_MS = 730 * DAY_MS;
const [FEW, MANY] = [10, 100_000];

const isRecent = (time: number) => time > Date.now() - 8 * DAY_MS;

/** Two years of applies by thirty teams, which share `topics` topics. One apply in ten spends a consent. */
async function journalOf(cluster: string, applies: number, topics: number) {
  const store = new MemoryStore();
  store.cluster = cluster;
  store.now = Date.now() - SPAN_MS;
  const journal = store.journal();
  for (let index = 0; index < applies; index++) {
    store.now += SPAN_MS / applies;
    const name = `events.${index % topics}`;
    const consent = { subject: `data-loss:${name}:retention.ms=30d..7d`, lastDay: dayOf(store.now, 30) };
    const scope = { repository: `git.example/team-${(index % topics) % TEAMS}`, paths: ['.'] };
    const rest = { scope, covers: (each) => each.name === name, consents: index % 10 ? [] : [consent] };
    // Old applies are recorded apart and copied. Their checkpoints would never be read, and take gigabytes.
    const apart = isRecent(store.now) ? undefined : Object.assign(new MemoryStore(), { cluster, now: store.now });
    await record(apart?.journal() ?? journal, retentionApply({ [name]: `${index}` }, rest));
    store.records.push(...(apart?.records ?? []));
  }
  return store.records;
}

const journal: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, privateBed }) {
    const { bootstrap, kafka } = await privateBed();
    const brokers = await reach(bootstrap);
    const { id } = brokers.info;
    brokers.close();
    const client = new Kafka({ brokers: bootstrap.split(','), logLevel: logLevel.NOTHING });
    const producer = client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    const entries = [];
    for (const applies of [FEW, MANY]) {
      const topic = `_journal-${applies}`;
      await kafka.createTopics([{ name: topic, partitions: 1, config: { 'retention.ms': -1 } }]);
      const records = await journalOf(id, applies, count);
      const recent = records.findIndex(({ time }) => isRecent(time));
      // kplan writes a batch for each record. The old ones are packed, to be quick.
      for (const batch of [...chunks(records.slice(0, recent), 1000), ...chunks(records.slice(recent), 1)]) {
        const messages = batch.map(({ time, text }) => ({ value: text, timestamp: `${Math.floor(time)}` }));
        await producer.send({ topic, messages, compression: CompressionTypes.GZIP });
      }
      const files = { clusters: { bench: { bootstrap, journal: topic } }, topics: { [`own-${applies}`]: {} } };
      const cwd = folder({ 'kafka.yaml': yaml(files) });
      await run(KAPPLY[0], [KAPPLY[1], '--auto-approve', join(cwd, 'kafka.yaml')]);
      entries.push(
        kplanEntry(`--keep-drift, ${digits(applies)} applies`, cwd, ['--keep-drift']),
        kplanEntry(`log, ${digits(applies)} applies`, cwd, ['log', '--since=7d'], { check: prints(/topic own-/) }),
      );
    }
    await producer.disconnect();
    const timings = await race(entries);
    const verdicts = ['--keep-drift', 'log of a week'].map((what, index) => {
      const [few, many] = [timings[index], timings[index + 2]];
      return atMost(`${what}, more than with ${FEW} applies`, many.ms - few.ms, 1000, ' ms', [few, many]);
    });
    return { title: `A journal of ${digits(MANY)} applies to ${digits(count)} topics`, timings, verdicts };
  },
};

export const JOURNAL = { journal };
