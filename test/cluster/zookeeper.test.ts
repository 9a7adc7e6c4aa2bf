// A few random rounds on each of two old releases in ZooKeeper mode, and then what only such a cluster refuses.
import { describe, expect, test } from 'vitest';
import type { Bed } from '../faults/bed.ts';
import { faultSuite } from '../faults/suite.ts';
import { eventually, witness } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';
import { expectVerdicts } from '../support/verdicts.ts';

const SHORT_RUN = { seed: 'kplan', zookeeper: true, rounds: 4, commandsEvery: 4 };

const messages = ({ json }) => json.findings.flatMap(({ level, message }) => (level === 'error' ? message : []));

function onEveryRelease(bed: () => Bed) {
  test('an apply takes the lock and is recorded in the journal', async () => {
    const demanding = 'clusters: {old: {lock: true, journal: true}}';
    const p = project(bed().cluster.bootstrap, `${demanding}\ntopics: {recorded: {partitions: 2}}`, { guarded: true });
    await p.converge();
    expect(JSON.stringify(await bed().java.consume('_kplan'))).toContain('recorded');
    expect((await p.kplan('log', 'recorded')).stdout).toContain('recorded');
  });

  test('every key that the broker describes has a verdict', () => expectVerdicts(bed().java, 'recorded'));

  test('a password for a broker that cannot encrypt it is refused in the plan, as it is by Kafka', async () => {
    const key = 'listener.name.proxied.ssl.key.password';
    const p = project(bed().cluster.bootstrap, `brokers: {1: {${key}: "\${env:PASSWORD}"}}`);
    expect(messages(await p.plan())).toEqual([expect.stringContaining('password.encoder.secret')]);
    await expect(bed().java.alterBrokerConfig(1, { [key]: 'x' })).rejects.toThrow();
  });

  test('a minimum above the factor blocks, and show and audit say that writes fail', async () => {
    const { bootstrap } = bed().cluster;
    await bed().clear();
    const kafka = witness(bootstrap, { retries: 0, 'enable.idempotence': false });
    await kafka.createTopics([{ name: 'single' }]);
    await kafka.produce('single', 1);
    const p = project(bootstrap, 'brokerDefaults: {min.insync.replicas: 3}');
    const { findings } = (await p.plan()).json;
    expect(findings).toContainEqual(
      expect.objectContaining({
        level: 'blocked',
        resource: 'single',
        message: expect.stringContaining('stops every acks=all write'),
      }),
    );
    await p.converge('--allow', 'availability');
    await expect(kafka.produce('single', 1)).rejects.toThrow(/NotEnoughReplicas/);
    expect((await p.kplan('show', 'single', '--format', 'json')).stdout).toContain('under-min-isr');
    expect((await p.kplan('audit', '--format', 'json')).json.findings).toContainEqual(
      expect.objectContaining({ code: 'under-min-isr', resource: 'single' }),
    );
    await bed().clear();
  });
}

describe('Kafka 2.8.2', () => {
  const bed = faultSuite({ ...SHORT_RUN, kafkaVersion: '2.8.2', brokers: 1 });
  onEveryRelease(bed);

  test('keys and ACL operations that came later are refused in the plan', async () => {
    const p = project(
      bed().cluster.bootstrap,
      `topics:
  early: {config: {remote.storage.enable: false, message.timestamp.after.max.ms: 1h}}
principals:
  User:a: {acls: [{allow: [TwoPhaseCommit], transactionalId: a}, {allow: [CreateTokens], user: b}]}`,
    );
    expect(messages(await p.plan()).sort()).toEqual([
      'This Kafka is too old for `TwoPhaseCommit` in an ACL',
      'This Kafka is too old for `user` in an ACL',
      'message.timestamp.after.max.ms needs a newer Kafka than this cluster runs',
      'remote.storage.enable needs a newer Kafka than this cluster runs',
    ]);
  });
});

describe('Kafka 3.6.2', () => {
  const bed = faultSuite({ ...SHORT_RUN, kafkaVersion: '3.6.2', brokers: 2 });
  onEveryRelease(bed);

  test('a key of 3.9 is refused, and a segment size that 4.1 refuses draws a warning', async () => {
    const p = project(bed().cluster.bootstrap, 'topics: {early: {config: {remote.log.copy.disable: true}}}');
    expect(messages(await p.plan())).toEqual(['remote.log.copy.disable needs Kafka 3.9 or later, under KRaft']);
    const small = await p.declare('topics: {early: {config: {segment.bytes: 1MB}}}').converge();
    expect(small.findings).toContainEqual(
      expect.objectContaining({ level: 'warning', hint: 'Raise the value before you upgrade' }),
    );
  });

  test('with a broker down, nothing grows onto it, and a deletion says that it is only marked', async () => {
    const { cluster, java } = bed();
    await java.createTopics(['wide', 'witness'].map((name) => ({ name, replicationFactor: 2 })));
    await cluster.stopBroker(2);
    await eventually(async () => (await java.describeCluster()).brokers.length === 1);
    const p = project(cluster.bootstrap, 'topics: {wide: {partitions: 2}, fresh: {replicationFactor: 2}}');
    expect(verdicts(await p.plan()).filter((verdict) => verdict.startsWith('error'))).toEqual(
      Array(2).fill('error replication-factor'),
    );
    await expect(java.createPartitions('wide', 2)).rejects.toThrow(/larger than available brokers/);

    const recorded = project(cluster.bootstrap, 'topics: {wide: {deleted: true}}', { guarded: true });
    const deleted = await recorded.apply('--allow', 'data-loss', '--no-lock');
    expect(deleted.status, deleted.stdout).toBe(0);
    expect(finding(deleted, 'deletion-deferred').message).toContain('broker 2');
    await expect(java.createTopics([{ name: 'wide' }])).rejects.toThrow(/marked for deletion/);
    expect(verdicts(await recorded.declare('topics: {wide: {}}').plan())).toContain('error deletion-deferred');

    // Without a journal the plan cannot know, so the apply finds out before its first write.
    const failed = await p.declare('topics: {wide: {}, xenial: {}}').apply();
    expect(failed.json.changes).toMatchObject([
      { status: 'failed', error: expect.stringContaining('marked for deletion') },
      { status: 'skipped' },
    ]);
  });
});
