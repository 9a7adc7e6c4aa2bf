// One fresh broker with an authorizer, Kafka's own rebalance delay, and defaults that would ruin a journal.
import { hostname } from 'node:os';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openJournal } from '../../src/backends/kafka/journal/index.ts';
import { takeLock } from '../../src/backends/kafka/lock/index.ts';
import { Journal } from '../../src/core/journal/journal.ts';
import { readLog } from '../../src/core/journal/log.ts';
import {
  eventually,
  KafkaProxy,
  kapply,
  type Running,
  type Sandbox,
  spawnKapply,
  startCluster,
  tempFolder,
  type Witness,
  witness,
} from '../support/index.ts';
import { record, retentionApply } from '../support/journal.ts';
import { confirmStored, hold, reach, surely } from '../support/lock.ts';
import { finding, project, verdicts } from '../support/project.ts';

const [HEARTBEAT, JOIN, SYNC, CREATE_PARTITIONS, ALTER_CONFIGS] = [12, 11, 14, 37, 44];
const DAY = 86_400_000;
let cluster: Sandbox;
let java: Witness;

beforeAll(async () => {
  cluster = await startCluster({
    brokers: 1,
    kafkaVersion: process.env.KAFKA,
    listeners: [
      { name: 'SASL', protocol: 'SASL_PLAINTEXT' },
      { name: 'PROXIED', protocol: 'PLAINTEXT', proxied: true },
    ],
    properties: {
      'group.initial.rebalance.delay.ms': 3000,
      'log.cleanup.policy': 'compact,delete',
      'log.retention.ms': 1,
      'compression.type': 'lz4',
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl.plain.sasl.jaas.config':
        'org.apache.kafka.common.security.plain.PlainLoginModule required user_ci="ci";',
    },
  });
  java = witness(cluster.bootstrap);
});
afterAll(() => cluster.stop());

async function connected(bootstrap = cluster.bootstrap, user?: string) {
  const brokers = await reach(bootstrap, user);
  onTestFinished(() => brokers.close());
  return brokers;
}

async function proxied() {
  const proxy = await KafkaProxy.start(cluster);
  onTestFinished(() => proxy.close());
  return { proxy, brokers: await connected(proxy.bootstrap) };
}

const grant = (resourceType: string, name: string, ...operations: string[]) =>
  java.createAcls(operations.map((operation) => ({ principal: 'User:ci', resourceType, name, operation })));

test('the lock is taken on a fresh cluster, and changes hands, without the rebalance delay', async () => {
  const { proxy, brokers } = await proxied();
  expect(await java.listTopics()).toEqual([]);
  // With this held back, no join can be what was waited for.
  proxy.onRequest = ({ apiKey }) => (apiKey === SYNC ? 'stall' : undefined);
  for (const holder of ['one', 'two', 'three']) {
    const lock = await hold(brokers, 'kplan', { holder, timeoutMs: 0 });
    await expect(hold(brokers, 'kplan', { timeoutMs: 0 })).rejects.toThrow(`holds the lock kplan: ${holder}`);
    expect((await java.describeClassicGroup('kplan')).members).toEqual([expect.stringContaining(holder)]);
    expect(await lock.confirm()).toBe(true);
    await lock.release();
  }
});

test('a lock that is not stored yet is lost with its connection, and a stored one is not', async () => {
  const { proxy, brokers } = await proxied();
  proxy.onRequest = ({ apiKey }) => (apiKey === SYNC ? 'stall' : undefined);
  const early = await hold(brokers, 'cut');
  proxy.cut();
  await eventually(() => early.signal.aborted);
  expect([early.isHeld(), await early.confirm()]).toEqual([false, false]);
  await early.release();

  proxy.onRequest = () => undefined;
  const stored = await hold(brokers, 'cut', { timeoutMs: 0 });
  expect(await confirmStored(stored)).toBe(true);
  proxy.cut();
  proxy.requests = [];
  await eventually(() => proxy.requests.some(({ apiKey }) => apiKey === HEARTBEAT));
  expect([stored.isHeld(), proxy.requests.some(({ apiKey }) => apiKey === JOIN)]).toEqual([true, false]);
  await stored.release();
});

test('a login is told the ACLs that it lacks for the lock, and waits if it can describe the group', async () => {
  const ci = await connected(cluster.addresses('SASL').join(), 'ci');
  const refusal = { known: false, why: 'unauthorized', detail: 'this principal lacks Read on group guarded' };
  const options = { name: 'guarded', holder: 'ci', timeoutMs: 0 };
  const lock = await hold(await connected(), 'guarded');
  expect(await takeLock(ci, options)).toEqual(refusal);
  await grant('GROUP', 'guarded', 'DESCRIBE');
  await eventually(() => expect(takeLock(ci, options)).rejects.toThrow('Another apply holds the lock'));
  expect(await takeLock(ci, { ...options, timeoutMs: 60_000, onWaiting: () => lock.release() })).toEqual(refusal);
  await grant('GROUP', 'guarded', 'READ');
  await (await eventually(() => hold(ci, 'guarded'))).release();
});

test('a login is told the ACLs that it lacks for the journal, and makes no topic that it cannot use', async () => {
  const ci = await connected(cluster.addresses('SASL').join(), 'ci');
  const open = () => openJournal(ci, { name: '_guarded', write: true });
  expect(await open()).toMatchObject({
    detail: 'this principal lacks Read, Write and DescribeConfigs on topic _guarded',
  });
  await grant('TOPIC', '_guarded', 'DESCRIBE', 'DESCRIBE_CONFIGS');
  await eventually(async () =>
    expect(await open()).toMatchObject({ detail: 'this principal lacks Read and Write on topic _guarded' }),
  );
  await grant('TOPIC', '_guarded', 'READ', 'WRITE');
  const store = await eventually(async () => surely(await open()));
  const apply = () => record(new Journal(store, '1.0.0'), retentionApply({ a: '1' }));
  await expect(apply()).rejects.toMatchObject({
    findings: [{ code: 'unauthorized', message: expect.stringContaining('Create on topic _guarded') }],
  });
  expect(await java.listTopics()).not.toContain('_guarded');
  await grant('TOPIC', '_guarded', 'CREATE');
  await eventually(apply);
  expect(await java.topicOverrides('_guarded')).toMatchObject({ 'cleanup.policy': 'delete', 'retention.ms': '-1' });
  expect((await readLog(surely(await open()))).entries).toHaveLength(1);
});

test('a login with no right to the lock or the journal still applies, unless they are required', async () => {
  await grant('TOPIC', '*', 'CREATE', 'ALTER', 'ALTER_CONFIGS', 'DELETE');
  await grant('CLUSTER', 'kafka-cluster', 'ALTER', 'ALTER_CONFIGS');
  await grant('GROUP', '*', 'DESCRIBE');
  const file = (keys: string, topic: string) => `
clusters: {prod: {sasl: {mechanism: plain, username: ci, password: "\${env:PASSWORD}"}, ${keys}}}
topics: {${topic}: {}}`;
  const apply = (keys: string, topic: string) =>
    kapply(['--auto-approve', '--format=json', '-b', cluster.addresses('SASL').join()], {
      cwd: tempFolder({ 'kafka.yaml': file(keys, topic) }),
      env: { PASSWORD: 'ci' },
      guarded: true,
    });
  await eventually(async () => expect(verdicts(await apply('lock: true', 'refused'))).toEqual(['error locked']));
  expect(verdicts(await apply('journal: true', 'refused'))).toEqual(['error journal']);
  const applied = await apply('', 'unguarded');
  expect([applied.status, verdicts(applied)]).toEqual([
    0,
    expect.arrayContaining(['warning no-journal', 'warning no-lock']),
  ]);
  expect(finding(applied, 'no-lock').hint).toContain('Read on group kplan');
  expect((await java.listTopics()).sort()).toEqual(['__consumer_offsets', '_guarded', 'unguarded']);
});

test('of two applies that are safe alone and harmful together, the second waits and is then blocked', async () => {
  await java.createTopics([{ name: 'orders', config: { 'retention.ms': 30 * DAY, 'cleanup.policy': 'delete' } }]);
  await java.alterBrokerConfig('default', { 'log.retention.ms': 30 * DAY });
  await java.produce('orders', Array(1000).fill({ timestamp: Date.now() - 10 * DAY }));
  const { proxy } = await proxied();
  const lowering = project(cluster.bootstrap, 'brokerDefaults: {log.retention.ms: 7d}', { guarded: true });
  let second: Running | undefined;
  proxy.onRequest = async ({ apiKey }) => {
    if (apiKey !== ALTER_CONFIGS) return undefined;
    expect(finding(await lowering.apply('--lock-timeout=0'), 'locked').message).toContain(hostname());
    second = spawnKapply(['--auto-approve', '-b', cluster.bootstrap], { cwd: lowering.cwd, guarded: true });
    await eventually(() => second?.output.stderr.includes('Waiting for the lock'));
    return undefined;
  };
  const dropping = project(proxy.bootstrap, 'topics: {orders: {config: {cleanup.policy: delete}}}', { guarded: true });
  expect((await dropping.apply()).status).toBe(0);
  expect(await second?.result).toMatchObject({ status: 1, stdout: expect.stringContaining('Blocked (data-loss)') });
  expect(await java.consume('orders')).toHaveLength(1000);
  expect(await java.consume('_kplan')).toHaveLength(2);
});

test('an apply that loses the lock sends nothing more', async () => {
  const { proxy } = await proxied();
  proxy.onRequest = ({ apiKey }) => {
    if (apiKey === ALTER_CONFIGS) proxy.cut();
    return apiKey === SYNC || apiKey === ALTER_CONFIGS ? 'stall' : undefined;
  };
  const files = 'topics: {unguarded: {partitions: 2, config: {retention.ms: 1d}}}';
  const result = await project(proxy.bootstrap, files, { guarded: true }).apply();
  expect([result.status, verdicts(result)]).toEqual([1, expect.arrayContaining(['error locked'])]);
  expect(proxy.requests.filter(({ apiKey }) => [ALTER_CONFIGS, CREATE_PARTITIONS].includes(apiKey))).toHaveLength(1);
});

test('an apply of many topics reads them all only once if a few show that it needs the lock', async () => {
  const { proxy } = await proxied();
  const team = project(proxy.bootstrap, '', { guarded: true });
  const readsOfFirst = async (first: number, others: number) => {
    const topics = Array.from(
      { length: 101 },
      (_, at) => `many-${at}-x: {config: {segment.ms: ${at ? others : first}d}}`,
    );
    team.declare(`manage: {topics: [many-*], prune: true}\ntopics: {${topics.join(', ')}}`);
    proxy.requests = [];
    expect((await team.apply()).status).toBe(0);
    const joined = proxy.requests.findIndex(({ apiKey }) => apiKey === JOIN);
    const unlocked = proxy.requests.slice(0, joined).filter(({ frame }) => frame.includes('many-0-x'));
    return joined < 0 ? 'no lock' : unlocked.length > 0 ? 'before the lock' : 'only under the lock';
  };
  expect(await readsOfFirst(1, 1)).toBe('only under the lock');
  expect(await readsOfFirst(1, 1)).toBe('no lock');
  expect(await readsOfFirst(2, 1)).toBe('before the lock');
  expect(await java.topicOverrides('many-0-x')).toEqual({ 'segment.ms': `${2 * DAY}` });
});

test('lock and journal add at most eight round trips to an apply', async () => {
  const { proxy } = await proxied();
  const team = project(proxy.bootstrap, '', { guarded: true });
  let days = 1;
  const tripsOf = async (...flags: string[]) => {
    trips = 0;
    team.declare(`topics: {counted: {config: {retention.ms: ${days++}d}}}`);
    expect((await team.apply(...flags)).status).toBe(0);
    return trips;
  };

  // Requests are held until no more come, and then let through with those queued behind them: that is one round trip.
  let trips = 0;
  let passing = false;
  const held: (() => void)[] = [];
  let quiet: NodeJS.Timeout | undefined;
  proxy.onRequest = async () => {
    if (passing) return undefined;
    clearTimeout(quiet);
    quiet = setTimeout(() => {
      trips++;
      passing = true;
      for (const pass of held.splice(0)) pass();
      setImmediate(() => {
        passing = false;
      });
    }, 100);
    await new Promise<void>((pass) => held.push(pass));
    return undefined;
  };
  await tripsOf();
  // A slow answer splits one trip in two, so the fewest of several tries counts.
  const fewest = { with: Infinity, without: Infinity };
  await eventually(async () => {
    fewest.with = Math.min(fewest.with, await tripsOf('--keep-drift'));
    fewest.without = Math.min(fewest.without, await tripsOf('--no-lock', '--no-journal'));
    await tripsOf();
    expect(fewest.with - fewest.without).toBeLessThanOrEqual(8);
  });
});
