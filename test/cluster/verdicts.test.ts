import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeCertificates } from '../support/certificates.ts';
import { eventually, sharedCluster, startCluster, uniqueName, witness } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';
import { expectVerdicts } from '../support/verdicts.ts';

const shared = sharedCluster();
const kafka = witness(shared.bootstrap);
const withConfig = (name: string, config: string) =>
  project(shared.bootstrap, `topics: {${name}: {config: {${config}}}}`);

async function topic(records: Parameters<typeof kafka.produce>[1], config = {}) {
  const name = uniqueName('verdict');
  await kafka.createTopics([{ name, config }]);
  await kafka.produce(name, records);
  return name;
}

test('every topic key and dynamic broker key that the broker describes has a verdict', async () => {
  await expectVerdicts(kafka, await topic(0));
});

test.each([
  ['max.message.bytes: 10', {}, {}, /RecordTooLarge/],
  ['message.timestamp.before.max.ms: 0', {}, { timestamp: Date.now() - 1000 }, /InvalidTimestamp/],
  ['', { 'message.timestamp.type': 'LogAppendTime' }, { timestamp: Date.now() + 86_400_000 }, /InvalidTimestamp/],
  [
    'compression.type: uncompressed, max.message.bytes: 2000',
    { 'max.message.bytes': 2000 },
    { size: 9000 },
    /TooLarge/,
  ],
])(
  '{%s} blocks on a written topic with %o, and Kafka does then refuse the write',
  async (config, live, record, why) => {
    const producer = witness(shared.bootstrap, { 'compression.type': 'gzip' });
    const name = await topic(0, live);
    await producer.produce(name, [record]);
    const p = withConfig(name, config);
    const stopped = await p.apply();
    expect(verdicts(stopped)).toEqual(['blocked refused-writes']);
    await producer.produce(name, [record]);
    await p.converge('--allow', finding(stopped, 'refused-writes').token);
    await expect(producer.produce(name, [record])).rejects.toThrow(why);
  },
);

test('a topic that was never written takes the same changes without consent', async () => {
  const config = 'max.message.bytes: 10, message.timestamp.before.max.ms: 0, unclean.leader.election.enable: true';
  expect(verdicts({ json: await withConfig(await topic(0), config).converge() })).toEqual([
    'warning data-loss',
    'warning message-size',
  ]);
});

test('unclean election is refused on a protected topic, even while it is empty', async () => {
  const yaml = `topics: {${await topic(0)}: {protect: true, config: {unclean.leader.election.enable: true}}}`;
  expect(verdicts(await project(shared.bootstrap, yaml).plan())).toEqual(['error protected']);
});

test('unclean election blocks on a topic that holds records, and an index too small to open is an error', async () => {
  const name = await topic(1);
  expect(verdicts(await withConfig(name, 'unclean.leader.election.enable: true').apply())).toEqual([
    'blocked data-loss',
  ]);
  const refused = await withConfig(name, 'segment.index.bytes: 10').apply();
  expect(finding(refused, 'invalid-config')).toMatchObject({ level: 'error', source: { line: 1 } });
  expect(await kafka.topicOverrides(name)).toEqual({});
});

test('a quota that starves its user blocks, and an ordinary one does not', async () => {
  const user = uniqueName('starved');
  const plan = (rate: string) =>
    project(shared.bootstrap, `quotas: [{user: ${user}, producer_byte_rate: ${rate}}]`).plan();
  expect(verdicts(await plan('10'))).toEqual(['blocked refused-writes']);
  expect(verdicts(await plan('1MiB'))).toEqual([]);
});

describe('on a broker of its own', () => {
  let cluster;
  let own;
  let file;

  beforeAll(async () => {
    const { folder } = await makeCertificates('passphrase');
    file = (name: string) => join(folder, name);
    cluster = await startCluster({
      brokers: 1,
      listeners: [{ name: 'SSL', protocol: 'SSL' }],
      properties: {
        'ssl.keystore.type': 'PEM',
        'ssl.keystore.location': file('broker.pem'),
        'ssl.truststore.type': 'PEM',
        'ssl.truststore.location': file('clients.pem'),
      },
    });
    own = witness(cluster.bootstrap);
  });
  afterAll(() => cluster?.stop());

  test('a default that would stop groups blocks before __consumer_offsets exists, and after', async () => {
    const p = project(cluster.bootstrap, 'brokerDefaults: {message.max.bytes: 10}');
    const early = finding(await p.apply(), 'refused-writes');
    expect(early).toMatchObject({ level: 'blocked', message: expect.stringContaining('__consumer_offsets') });
    await own.createTopics([{ name: 'heir' }]);
    await own.produce('heir', 1);
    await own.commitOffsets('readers', 'heir', { 0: 1 });
    const blocked = (await p.apply()).json.findings.filter(({ level }) => level === 'blocked');
    expect(blocked.map(({ resource }) => resource).sort()).toEqual(['__consumer_offsets', 'brokerDefaults', 'heir']);
    expect(await own.brokerOverrides('default')).not.toHaveProperty(['message.max.bytes']);
  });

  test('leaving out a trust store blocks, as a lockout too for a login through that listener', async () => {
    const key = 'listener.name.ssl.ssl.truststore.location';
    await own.alterBrokerConfig(1, { [key]: file('ca.pem') });
    await eventually(async () => expect(await own.brokerOverrides(1)).toHaveProperty([key]));
    const yaml = 'brokers: {1: {log.cleaner.threads: 2}}\n';
    expect(verdicts(await project(cluster.bootstrap, yaml).apply())).toEqual(['blocked access-loss']);
    const [address] = cluster.addresses('SSL');
    const secured = project(address, `${yaml}clusters: {own: {bootstrap: "${address}", tls: {ca: ${file('ca.pem')}}}}`);
    expect(verdicts(await secured.apply('-c', 'own'))).toEqual(['blocked access-loss', 'blocked lockout']);
    await project(cluster.bootstrap, `brokers: {1: {log.cleaner.threads: 2, ${key}: ${file('ca.pem')}}}`).converge();
  });
});
