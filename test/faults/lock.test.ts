import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openJournal } from '../../src/backends/kafka/journal/index.ts';
import { takeLock } from '../../src/backends/kafka/lock/index.ts';
import { Journal } from '../../src/core/journal/journal.ts';
import { readLog } from '../../src/core/journal/log.ts';
import { eventually, KafkaProxy, type Sandbox, spawnKapply, start, startCluster, witness } from '../support/index.ts';
import { record, retentionApply } from '../support/journal.ts';
import { confirmStored, hold, reach, surely } from '../support/lock.ts';
import { project, verdicts } from '../support/project.ts';
import { VERSIONS } from './settings.ts';

test.each(VERSIONS)('Kafka %s has no lock if it cannot create its offsets topic', async (kafkaVersion) => {
  const cluster = await startCluster({
    brokers: 1,
    kafkaVersion,
    properties: { 'offsets.topic.replication.factor': 3 },
  });
  onTestFinished(() => cluster.stop());
  const brokers = await reach(cluster.bootstrap);
  expect(await takeLock(brokers, { name: 'kplan', holder: '', timeoutMs: 300_000 })).toMatchObject({
    why: 'unsupported',
    detail: expect.stringContaining('offsets.topic.replication.factor is 3, and it has 1 broker'),
  });
  brokers.close();
});

describe.each(VERSIONS)('two brokers of Kafka %s', (kafkaVersion) => {
  let cluster: Sandbox;
  let brokers;
  beforeAll(async () => {
    cluster = await startCluster({
      brokers: 2,
      kafkaVersion,
      listeners: [{ name: 'PROXIED', protocol: 'PLAINTEXT', proxied: true }],
      properties: { 'group.initial.rebalance.delay.ms': 3000, 'offsets.topic.num.partitions': 2 },
    });
    brokers = await reach(cluster.bootstrap);
    await (await hold(brokers, 'first')).release();
  });
  afterAll(() => cluster.stop().then(() => brokers.close()));

  const isRefused = (name: string) =>
    expect(hold(brokers, name, { timeoutMs: 0 })).rejects.toThrow('Another apply holds');

  test.concurrent('a killed holder frees the lock within 30 s', async () => {
    const holder = join(import.meta.dirname, '../support/lock-holder.ts');
    const { child, output } = start(process.execPath, ['--import', 'tsx', holder, cluster.bootstrap, 'killed']);
    await eventually(() => output.stdout.includes('held'));
    child.kill('SIGKILL');
    const seen: string[] = [];
    await (await hold(brokers, 'killed', { timeoutMs: 30_000, onWaiting: (who) => seen.push(who) })).release();
    expect(seen).toEqual([`pid ${child.pid}`]);
  });

  test.concurrent('a holder that is cut off knows that it has lost before another gets in', async () => {
    const proxy = await KafkaProxy.start(cluster);
    const far = await reach(proxy.bootstrap);
    const lock = await hold(far, 'cut-off');
    await confirmStored(lock);
    proxy.onRequest = () => 'stall';
    const next = await hold(brokers, 'cut-off');
    expect([lock.isHeld(), lock.signal.aborted]).toEqual([false, true]);
    proxy.onRequest = () => undefined;
    proxy.cut();
    await lock.release();
    await isRefused('cut-off');
    await next.release();
    far.close();
    await proxy.close();
  });

  test('an apply that loses the lock in a move writes nothing more, and the next one finishes the move', async () => {
    const java = witness(cluster.bootstrap);
    await java.createTopics([{ name: 'large', assignment: [[1]] }]);
    await java.produce('large', Array(40).fill({ size: 500_000 }), { separateBatches: true });
    const files = 'topics: {large: {partitions: 2, placement: {brokers: [2]}}}';
    const { cwd, converge } = project(cluster.bootstrap, files, { guarded: true });
    const args = ['--auto-approve', '--throttle=50KiB', '--format=json', '--verbose', '-b', cluster.bootstrap];
    const { child, output, result } = spawnKapply(args, { cwd, guarded: true });
    await eventually(async () => (await java.listReassignments()).length > 0);
    await isRefused('kplan');
    child.kill('SIGSTOP');
    const rival = await hold(brokers, 'kplan');
    const said = output.stderr.length;
    child.kill('SIGCONT');
    expect(verdicts(await result)).toContain('error locked');
    expect(output.stderr.slice(said)).not.toMatch(/Alter|Create|Elect/);
    await rival.release();
    await converge('--throttle=unlimited');
    expect(await java.topicOverrides('large')).toEqual({});
  });

  test('lock and journal hold through a busy process and the restart of their broker', async () => {
    const java = witness(cluster.addresses()[0]);
    const store = surely(await openJournal(brokers, { name: '_restarted', write: true }));
    const journal = new Journal(store, '1.0.0');
    await record(journal, retentionApply({ a: '1' }));
    await java.reassign('_restarted', { 0: [2] });
    await eventually(async () => (await java.describeTopic('_restarted')).partitions[0].leader === 2);
    await java.reassign('_restarted', { 0: [2, 1] });

    // These names fall in different partitions, so one is coordinated by the broker that stops.
    const names = ['lock-a', 'lock-b'];
    const locks = await Promise.all(names.map((name) => hold(brokers, name)));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5000);
    expect(locks.map((lock) => lock.isHeld())).toEqual([false, false]);
    for (const lock of locks) expect(await confirmStored(lock)).toBe(true);
    const groups = await Promise.all(names.map(java.describeClassicGroup));
    expect(groups.map(({ coordinator }) => coordinator).sort()).toEqual([1, 2]);
    await record(journal, retentionApply({ a: '2' }));

    await cluster.stopBroker(2);
    await record(journal, retentionApply({ a: '3' }));
    for (const name of names) await isRefused(name);
    await Promise.all([cluster.startBrokers([2]), sleep(25_000)]);
    for (const [index, lock] of locks.entries()) {
      expect([lock.isHeld(), lock.signal.aborted]).toEqual([true, false]);
      expect((await java.describeClassicGroup(names[index])).members).toEqual(groups[index].members);
      await lock.release();
      expect((await java.describeClassicGroup(names[index])).members).toEqual([]);
    }
    expect((await readLog(store)).entries).toHaveLength(3);
  });

  test('a lock follows its coordinator to another broker, and is never held twice when that one crashes', async () => {
    const java = witness(cluster.addresses()[0]);
    const lock = await hold(brokers, 'moved');
    await confirmStored(lock);
    const place = async (replicas: number[]) => {
      await java.reassign('__consumer_offsets', { 0: replicas, 1: replicas });
      await eventually(async () => (await java.listReassignments()).length === 0);
    };
    for (const replicas of [[1], [2], [2, 1]]) await place(replicas);
    await eventually(async () => (await java.describeClassicGroup('moved')).coordinator === 2);
    await isRefused('moved');
    expect(await lock.confirm()).toBe(true);

    await cluster.killBroker(2);
    const rival = await hold(brokers, 'moved', { timeoutMs: 45_000 }).catch((cause) => {
      expect(cause.message).toContain('Another apply holds');
    });
    expect([lock.isHeld(), lock.signal.aborted]).toEqual(rival ? [false, true] : [true, false]);
    await Promise.all([lock.release(), rival?.release()]);
  });
});
