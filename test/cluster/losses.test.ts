import { describe, expect, test } from 'vitest';
import { eventually, sharedCluster, uniqueName, witness } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';

const cluster = sharedCluster();
const kafka = witness(cluster.bootstrap);
const DAY = 86_400_000;
const aged = (count, days, rest = {}) => Array(count).fill({ timestamp: Date.now() - days * DAY, key: 'k', ...rest });
const topicYaml = (name, body) => `topics:\n  ${name}: ${body}\n`;
const planOf = (name, body, ...flags) => project(cluster.bootstrap, topicYaml(name, body)).plan(...flags);
const exists = async (topic) => (await kafka.listTopics()).includes(topic);

async function holding(stem, records, settings = {}) {
  const name = uniqueName(stem);
  await kafka.createTopics([{ name, ...settings }]);
  if (records.length > 0) await kafka.produce(name, records);
  return name;
}

describe('data-loss', () => {
  test('a retention cut is measured, blocked, and made only with its own token', async () => {
    const records = [0, 1].flatMap((partition) => [
      ...aged(30, 10, { partition, size: 1000 }),
      ...aged(20, 1, { partition, size: 1000 }),
    ]);
    const t = await holding('cut', records, { partitions: 2, config: { 'retention.ms': 30 * DAY } });
    const [behind, ahead] = ['behind', 'ahead'].map(uniqueName);
    await kafka.commitOffsets(behind, t, { 0: 25, 1: 10 });
    await kafka.commitOffsets(ahead, t, { 0: 50, 1: 31 });
    const old = (await kafka.consume(t)).filter(({ timestamp }) => timestamp < Date.now() - 7 * DAY);
    const yaml = topicYaml(t, '{config: {retention.ms: 7d}}');
    const p = project(cluster.bootstrap, yaml);

    const blocked = await p.plan();
    const loss = finding(blocked, 'data-loss');
    const lastDay = new Date(Date.now() + 7 * DAY).toISOString().slice(0, 10);
    expect(loss).toMatchObject({ level: 'blocked', resource: t, impact: { records: old.length, groups: [behind] } });
    expect(loss.impact.bytes).toBeGreaterThan(60_000);
    expect(loss.impact.bytes).toBeLessThan(66_000);
    expect(loss.token).toBe(`data-loss:${t}:retention.ms=30d..7d@${cluster.state.clusterId}/${lastDay}`);
    expect(blocked.status).toBe(1);
    const { stdout } = await p.kplan();
    expect(stdout).toContain('expires up to 60 of 100 records');
    expect(stdout).toContain(`Group ${behind} has not read 25 of them`);
    expect(stdout).toContain(loss.token);

    const wrong = [
      loss.token.replace('..7d', '..6d'),
      loss.token.replace(/@.*\//, '@other/'),
      loss.token.replace(lastDay, '2020-01-01'),
    ];
    const refused = await p.apply(
      ...wrong.flatMap((token) => ['--allow', token]),
      '--allow',
      'in-use',
      '--allow',
      'data-loss:other',
    );
    expect([refused.status, refused.json.changes[0].status]).toEqual([1, 'skipped']);
    expect(await kafka.topicOverrides(t)).toEqual({ 'retention.ms': String(30 * DAY) });
    expect((await p.plan('--allow', `data-loss:${t}`)).status).toBe(0);

    const applied = await p.declare(`${yaml}allow:\n  - ${loss.token}\n`).converge();
    expect(applied.findings).toMatchObject([{ code: 'data-loss', level: 'warning', allowed: true }]);
    expect(verdicts(await p.plan())).toEqual(['note spent-token']);
  });

  test('a removed override is caught like an edit, and a cut that expires nothing only warns', async () => {
    const t = await holding('removed', aged(5, 10), { config: { 'retention.ms': 30 * DAY } });
    expect(finding(await planOf(t, '{}'), 'data-loss')).toMatchObject({
      level: 'blocked',
      token: expect.stringMatching(/retention\.ms=30d\.\.7d@/),
      impact: { records: 5 },
    });
    expect(verdicts(await planOf(t, '{config: {retention.ms: 18d}}'))).toEqual(['warning data-loss']);
    expect(verdicts(await planOf(t, '{config: {retention.ms: unlimited}}'))).toEqual([]);
    expect(verdicts(await planOf(t, '{config: {retention.ms: 30d, local.retention.ms: 1h}}'))).toEqual([]);
  });

  test('a size limit blocks only below what a partition holds', async () => {
    const t = await holding('size', aged(100, 0, { size: 1000 }));
    const loss = finding(await planOf(t, '{config: {retention.bytes: 50kB}}'), 'data-loss');
    expect(loss.level).toBe('blocked');
    expect(Math.abs(loss.impact.records - 50)).toBeLessThan(5);
    expect(verdicts(await planOf(t, '{config: {retention.bytes: 1MiB}}'))).toEqual(['warning data-loss']);
  });

  test('a policy that removes more blocks; one that removes less, or an empty topic, does not', async () => {
    const plain = await holding('plain', aged(3, 0));
    const compacted = await holding('compacted', aged(3, 0), { config: { 'cleanup.policy': 'compact' } });
    const both = await holding('both', aged(3, 0), { config: { 'cleanup.policy': 'compact,delete' } });
    const compact = '{config: {cleanup.policy: compact}}';
    expect(verdicts(await planOf(plain, compact))).toEqual(['blocked data-loss', 'blocked refused-writes']);
    expect(finding(await planOf(compacted, '{}'), 'data-loss')).toMatchObject({
      level: 'blocked',
      impact: { records: 3 },
    });
    expect(verdicts(await planOf(compacted, '{config: {cleanup.policy: compact, retention.ms: 1}}'))).toEqual([]);
    expect(verdicts(await planOf(both, compact))).toEqual([]);
    expect(verdicts(await planOf(await holding('empty', []), compact))).toEqual([
      'warning data-loss',
      'warning keyless-writes',
    ]);
  });

  test('a lower compaction lag, tombstone retention or message size blocks', async () => {
    const t = await holding('lag', aged(4, 0.5), {
      config: { 'cleanup.policy': 'compact', 'min.compaction.lag.ms': 30 * DAY },
    });
    const planned = await planOf(
      t,
      '{config: {cleanup.policy: compact, delete.retention.ms: 1h, max.message.bytes: 1KiB}}',
    );
    expect(verdicts(planned)).toEqual(['blocked data-loss', 'blocked data-loss', 'blocked refused-writes']);
    expect(planned.json.findings.map(({ impact }) => impact?.records)).toEqual([4, 4, undefined]);
  });
});

describe('key-order and availability', () => {
  test('adding partitions blocks on a compacted topic with records, and warns elsewhere', async () => {
    const config = { 'cleanup.policy': 'compact' };
    const grow = '{partitions: 2, config: {cleanup.policy: compact}}';
    const t = await holding('keyed', aged(3, 0), { config });
    expect(finding(await planOf(t, grow), 'key-order')).toMatchObject({
      level: 'blocked',
      token: expect.stringMatching(/:partitions=1\.\.2@/),
      impact: { records: 3 },
    });
    expect(verdicts(await planOf(await holding('keyed', [], { config }), grow))).toEqual(['warning key-order']);
    await project(cluster.bootstrap, topicYaml(t, grow)).converge('--allow', 'key-order');
    expect((await kafka.describeTopic(t)).partitions).toHaveLength(2);
  });

  test('losing the last spare replica blocks on a topic with records', async () => {
    const settings = { replicationFactor: 3, config: { 'min.insync.replicas': 1 } };
    const t = await holding('spare', aged(2, 0), settings);
    const minimum = (count) => `{config: {min.insync.replicas: ${count}}}`;
    expect(verdicts(await planOf(t, minimum(3)))).toEqual(['blocked availability', 'warning min-isr']);
    expect(verdicts(await planOf(t, minimum(2)))).toEqual([]);
    expect(verdicts(await planOf(await holding('spare', [], settings), minimum(3)))).toEqual([
      'warning availability',
      'warning min-isr',
    ]);
  });
});

describe('deletion', () => {
  test('live consumers of both protocols are seen, committed or not', async () => {
    const t = await holding('read', aged(6, 2));
    const [classic, modern] = ['classic', 'modern'].map(uniqueName);
    const consumers = await Promise.all([
      kafka.startConsumer({ group: classic, topics: [t], commit: false }),
      kafka.startConsumer({ group: modern, topics: [t], commit: false, protocol: 'consumer' }),
    ]);
    const planned = await planOf(t, '{deleted: true}');
    expect(verdicts(planned)).toEqual(['blocked data-loss', 'blocked in-use']);
    expect(finding(planned, 'in-use').impact.groups.sort()).toEqual([classic, modern]);
    expect(finding(planned, 'data-loss').impact).toMatchObject({ records: 6, groups: [classic, modern] });
    expect((await planOf(t, '{deleted: true}', '--allow', 'data-loss')).status).toBe(1);
    expect(verdicts(await planOf(t, '{partitions: 2}'))).toEqual(['warning key-order', 'warning new-partitions']);

    await Promise.all(consumers.map(({ stop }) => stop()));
    await eventually(async () => expect(verdicts(await planOf(t, '{deleted: true}'))).toEqual(['blocked data-loss']));
    await project(cluster.bootstrap, topicYaml(t, '{deleted: true}')).converge(
      '--allow',
      finding(planned, 'data-loss').token,
    );
    expect(await exists(t)).toBe(false);
  });

  test('a topic recreated in the meantime survives its old token and its old plan', async () => {
    const t = await holding('again', aged(1, 2));
    const p = project(cluster.bootstrap, topicYaml(t, '{deleted: true}'));
    const { token } = finding(await p.plan(), 'data-loss');
    expect(token).toContain((await kafka.describeTopic(t)).id);
    expect((await p.plan('--allow', token, '--out', 'plan.json')).status).toBe(0);
    await kafka.deleteTopics([t]);
    await kafka.createTopics([{ name: t }]);
    await kafka.produce(t, aged(2, 2));
    expect(verdicts(await p.apply('--plan', 'plan.json'))).toEqual(['error stale-plan']);
    expect(verdicts(await p.apply('--allow', token))).toEqual(['blocked data-loss', 'note spent-token']);
    expect(await kafka.consume(t)).toHaveLength(2);
  });

  test('Kafka’s own topics are refused aloud', async () => {
    expect(verdicts(await planOf('__consumer_offsets', '{deleted: true}', '--allow', 'data-loss'))).toContain(
      'error internal-topic',
    );
  });

  test('pruning deletes only what is in scope, undeclared and not internal', async () => {
    const stem = uniqueName('prune');
    const names = ['kept', 'stray', 'scratch.x', 'app-store-changelog', 'connect-offsets', 'elsewhere'].map(
      (name) => `${stem}.${name}`,
    );
    await kafka.createTopics([...names, `${stem}-outside`].map((name) => ({ name })));
    const manage = (rest) => `manage: {topics: ["${stem}.*"], except: ["${stem}.scratch.*"]${rest}}\n`;
    const topics = `clusters: {a: {}, b: {}}\ntopics: {${stem}.kept: {}, ${stem}.elsewhere: {only: [b]}}\n`;
    const p = project(cluster.bootstrap, topics + manage(''));
    expect((await p.plan('-c', 'a')).json.changes).toEqual([]);
    expect(verdicts(await p.declare(manage(', prune: true')).apply())).toEqual(['error empty-prune']);
    const onlyAccess = await p.declare(`principals: {User:${stem}: {quota: {}}}\n${manage(', prune: true')}`).plan();
    expect([onlyAccess.json.changes, verdicts(onlyAccess)]).toEqual([[], ['error empty-prune']]);
    expect((await p.declare('topics: {a: {}}\nmanage: {topics: [""], prune: true}').apply()).status).toBe(1);

    const pruned = await p.declare(topics + manage(', prune: true')).apply('-c', 'a', '--allow', 'data-loss');
    expect(pruned.json.changes).toMatchObject([{ name: `${stem}.stray`, action: 'delete', status: 'applied' }]);
    const left = (await kafka.listTopics()).filter((name) => name.startsWith(stem));
    expect(left.sort()).toEqual([...names.filter((name) => !name.endsWith('stray')), `${stem}-outside`].sort());
  });
});
