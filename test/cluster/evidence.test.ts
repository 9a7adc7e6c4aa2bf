import { describe, expect, test } from 'vitest';
import { eventually, sharedCluster, uniqueName, witness } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';

const cluster = sharedCluster();
const kafka = witness(cluster.bootstrap);
const DAY = 86_400_000;
const aged = (count, days, rest = {}) => Array(count).fill({ timestamp: Date.now() - days * DAY, key: 'k', ...rest });
const planOf = (name, body) => project(cluster.bootstrap, `topics:\n  ${name}: ${body}\n`).plan();

async function holding(records, config = {}) {
  const name = uniqueName('evidence');
  await kafka.createTopics([{ name, config }]);
  if (records.length > 0) await kafka.produce(name, records);
  return name;
}

describe('a cut is judged a week ahead', () => {
  test('records that are just short of the new limit block, with their date and their group', async () => {
    const records = aged(10, 6);
    const t = await holding(records, { 'retention.ms': -1 });
    const group = uniqueName('slow');
    await kafka.commitOffsets(group, t, { 0: 0 });
    const loss = finding(await planOf(t, '{config: {retention.ms: 7d}}'), 'data-loss');
    const due = new Date(records[0].timestamp + 7 * DAY).toISOString();
    expect(loss).toMatchObject({ level: 'blocked', impact: { records: 10, groups: [group] } });
    expect(loss.details).toEqual([
      `The first records go from ${due.slice(0, 10)} ${due.slice(11, 16)} UTC`,
      `Group ${group} has not read 10 of them`,
    ]);
    expect(verdicts(await planOf(t, '{config: {retention.ms: 14d}}'))).toEqual(['warning data-loss']);
  });

  test('a compaction lag and a tombstone retention are judged alike', async () => {
    const config = { 'cleanup.policy': 'compact', 'min.compaction.lag.ms': 30 * DAY, 'delete.retention.ms': 30 * DAY };
    const t = await holding(aged(3, 0), config);
    const both = (age) =>
      `{config: {cleanup.policy: compact, min.compaction.lag.ms: ${age}, delete.retention.ms: ${age}}}`;
    expect(verdicts(await planOf(t, both('3d')))).toEqual(['blocked data-loss', 'blocked data-loss']);
    expect(verdicts(await planOf(t, both('8d')))).toEqual(['warning data-loss', 'warning data-loss']);
  });

  test('a size limit blocks if a week like the last would reach it', async () => {
    const limit = '{config: {retention.ms: unlimited, retention.bytes: 150kB}}';
    const [growing, still] = await Promise.all(
      [1, 10].map((days) => holding(aged(100, days, { size: 1000 }), { 'retention.ms': -1 })),
    );
    const loss = finding(await planOf(growing, limit), 'data-loss');
    expect([loss.level, loss.details[0]]).toEqual(['blocked', expect.stringContaining('within about 4 days')]);
    expect(verdicts(await planOf(still, limit))).toEqual(['warning data-loss']);
  });
});

describe('only a topic that was never written is deleted without consent', () => {
  test('a preallocated segment is no record, and a committed offset is a use', async () => {
    const t = await holding([], { preallocate: true, 'segment.bytes': 2 ** 20 });
    expect(verdicts(await planOf(t, '{deleted: true}'))).toEqual(['warning data-loss']);
    const group = uniqueName('waiting');
    await kafka.commitOffsets(group, t, { 0: 0 });
    const planned = await planOf(t, '{deleted: true}');
    expect(verdicts(planned)).toEqual(['blocked in-use', 'warning data-loss']);
    expect(finding(planned, 'in-use').message).toContain(group);
  });

  test('a topic whose records all expired can be cut, but not deleted', async () => {
    const t = await holding(aged(10, 30), { preallocate: true, 'segment.bytes': 2 ** 20 });
    await eventually(async () => expect(await kafka.offsets(t)).toMatchObject([{ earliest: 10, latest: 10 }]));
    const cut = '{config: {preallocate: true, segment.bytes: 1MiB, retention.ms: 1h}}';
    await eventually(async () => expect(verdicts(await planOf(t, cut))).toEqual(['warning data-loss']));
    expect(verdicts(await planOf(t, '{deleted: true}'))).toEqual(['blocked data-loss']);
  });

  test('a pruned topic blocks even if it was never written', async () => {
    const t = await holding([]);
    const p = project(cluster.bootstrap, `topics: {${t}-kept: {}}\nmanage: {topics: ["${t}*"], prune: true}\n`);
    const refused = await p.apply();
    expect([refused.status, verdicts(refused)]).toEqual([1, ['blocked data-loss']]);
    expect(await kafka.listTopics()).toContain(t);
    await p.converge('--allow', finding(refused, 'data-loss').token);
  });
});
