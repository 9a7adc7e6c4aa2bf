// Each test has groups, a lock and a journal of its own. They run side by side, since a reset is watched for six seconds.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { GROUP_VERDICTS } from '../../src/resources/group/verdicts.ts';
import { spawnKapply } from '../support/commands.ts';
import { eventually, sharedCluster, uniqueName, witness } from '../support/index.ts';
import { fieldsOf, finding, project, verdicts } from '../support/project.ts';

const HOUR = 3_600_000;
const UNTIL = new Date(Date.now() + 48 * HOUR).toISOString().slice(0, 10);
const LOSSES = ['--allow', 'replay', '--allow', 'skip'];

/** A topic with ten records in each partition, an hour apart, and a group that is yet to come. */
async function scene(partitions = 2) {
  const { bootstrap } = sharedCluster();
  const java = witness(bootstrap);
  const p = uniqueName('groups');
  const [topic, group] = [`${p}.orders`, `${p}-ledger`];
  const first = Date.now() - 10 * HOUR;
  await java.createTopics([{ name: topic, partitions }]);
  await java.produce(
    topic,
    Array.from({ length: 10 * partitions }, (_, index) => {
      const [partition, offset] = [Math.floor(index / 10), index % 10];
      return { partition, value: `${partition}:${offset}`, timestamp: first + offset * HOUR };
    }),
  );
  const files = project(bootstrap, '', { guarded: true });
  const head = `clusters: {prod: {bootstrap: "${bootstrap}", lock: ${p}, journal: ${p}.journal}}\n`;
  const entry = (body: string, name = group) => files.declare(`${head}groups:\n  ${name}: ${body}\n`);
  return {
    ...files,
    p,
    java,
    topic,
    group,
    head,
    entry,
    reset: (to: string, name = group) => entry(`{reset: {topics: [${topic}], to: ${to}, until: ${UNTIL}}}`, name),
    timeOf: (offset: number) => new Date(first + offset * HOUR).toISOString(),
    commit: (offsets: Record<number, number>) => java.commitOffsets(group, topic, offsets),
    offsets: () => java.committedOffsets(group, topic),
    show: async (...args: string[]) => JSON.parse((await files.kplan('show', '--format=json', ...args)).stdout),
  };
}

describe.concurrent('groups', { timeout: 300_000 }, () => {
  test('a real consumer resumes where a reset put it, and the reset is made once', async () => {
    const { java, topic, group, reset, timeOf, commit, offsets, plan, apply, kplan, show, entry, cwd } = await scene();
    await commit({ 0: 10, 1: 4 });
    reset(timeOf(7));
    const blocked = await plan();
    expect(verdicts(blocked)).toEqual(['blocked replay', 'blocked skip']);
    expect(blocked.json.findings.map(({ impact }) => impact?.records)).toEqual([3, 3]);
    expect(verdicts(await plan('--no-journal'))).toEqual(['error journal']);

    const saved = join(cwd, 'plan.json');
    await plan(...LOSSES, '--out', saved);
    expect(verdicts(await apply('--plan', saved, '--no-journal'))).toContain('error journal');
    expect(await offsets()).toEqual({ 0: 10, 1: 4 });
    expect((await apply('--plan', saved)).status).toBe(0);

    const consumer = await java.startConsumer({ group, topics: [topic] });
    await eventually(async () => expect(await offsets()).toEqual({ 0: 10, 1: 10 }));
    expect((await show(`group:${group}`)).group).toMatchObject({ type: 'classic', memberCount: 1, lag: 0 });
    expect(verdicts(await reset('earliest').plan(...LOSSES))).toContain('error active-group');
    expect((await consumer.stop()).values.sort()).toEqual(['0:7', '0:8', '0:9', '1:7', '1:8', '1:9']);

    // Neither the saved plan, nor files that drop the reset and get it back, make it again.
    await commit({ 0: 10, 1: 4 });
    expect(verdicts(await apply('--plan', saved))).toEqual(['note already-applied']);
    await entry('{}').apply();
    expect((await reset(timeOf(7)).plan()).json).toMatchObject({ changes: [], findings: [] });
    expect((await kplan('log', group)).stdout).toMatch(new RegExp(`offset ${topic}-0 +10 -> 7`));
  });

  test('a killed reset is finished where it is open, and left alone once the group has moved', async () => {
    const { topic, reset, commit, offsets, plan, cwd } = await scene();
    await commit({ 0: 10, 1: 8 });
    reset('earliest');
    const running = spawnKapply(['--auto-approve', '--no-lock', ...LOSSES], { cwd, guarded: true });
    await eventually(async () => expect(await offsets()).toEqual({ 0: 0, 1: 0 }));
    running.child.kill('SIGKILL');
    await running.result;

    await commit({ 1: 8 });
    const partial = await plan();
    expect(fieldsOf(partial.json.changes[0]).slice(1)).toEqual([[`offset.${topic}-1`, '8', '0']]);
    expect(finding(partial, 'replay')).toMatchObject({ level: 'blocked', impact: { records: 8 } });
    await commit({ 0: 3 });
    const moved = await plan();
    expect([moved.json.changes, verdicts(moved)]).toEqual([[], ['warning unfinished-reset']]);
  });

  test('a reset fails if a consumer that looks idle undoes it', async () => {
    const { reset, commit, offsets, apply } = await scene(1);
    await commit({ 0: 10 });
    reset('earliest');
    let isOver = false;
    const applying = apply(...LOSSES).finally(() => {
      isOver = true;
    });
    await eventually(async () => expect(isOver || (await offsets())[0] === 0).toBe(true));
    await commit({ 0: 10 });
    const { status, json } = await applying;
    expect([status, json.changes[0].error]).toEqual([
      1,
      expect.stringMatching(/is 10, not 0. A consumer that assigns/),
    ]);
  });

  test('a saved reset is refused if the group has read on where it had nothing to move', async () => {
    const { reset, commit, plan, apply } = await scene();
    await commit({ 0: 0, 1: 5 });
    reset('earliest');
    await plan('--allow', 'replay', '--out', 'plan.json');
    await commit({ 0: 4 });
    expect(verdicts(await apply('--plan', 'plan.json'))).toContain('error stale-plan');
  });

  test('a mistyped reset changes nothing', async () => {
    const { java, topic, group, reset, commit, apply } = await scene(1);
    await commit({ 0: 5 });
    const typo = await reset('latest', `${group}r`).apply(...LOSSES);
    expect(finding(typo, 'unknown-group').hint).toContain(`Did you mean ${group}?`);
    expect(await java.committedOffsets(`${group}r`, topic)).toEqual({});
    reset('2999-01-01T00:00:00Z');
    expect(verdicts(await apply())).toEqual(['error invalid-offset']);
  });

  test('a group starts on old and new topics, keeps its offsets, and is deleted only with consent', async () => {
    const { p, java, topic, group, head, declare, entry, commit, offsets, plan, converge, show, kplan } = await scene();
    const body = `{config: {consumer.session.timeout.ms: 50s}, start: {${topic}: latest, ${p}.new: earliest}}`;
    declare(`${head}topics: {${p}.new: {partitions: 2}}\ngroups: {${group}: ${body}}`);
    expect(finding(await plan(), 'skip')).toMatchObject({ level: 'blocked', impact: { records: 20 } });
    await converge('--allow', 'skip');
    expect([await offsets(), await java.committedOffsets(group, `${p}.new`)]).toEqual([
      { 0: 10, 1: 10 },
      { 0: 0, 1: 0 },
    ]);
    await commit({ 0: 6 });
    expect((await plan()).json.changes).toEqual([]);
    expect((await show('--groups', `${p}*`)).groups).toMatchObject([{ name: group, lag: 4, memberCount: 0 }]);

    const losses = (await entry('{deleted: true}').plan()).json.findings;
    expect(losses.map(({ code, impact }) => [code, impact?.records])).toEqual([
      ['replay', 16],
      ['skip', 4],
    ]);
    await converge(...LOSSES);
    expect([await offsets(), await java.groupOverrides(group)]).toEqual([{}, {}]);
    expect((await kplan('log', group)).stdout).toMatch(new RegExp(`offset ${topic}-0 +6\\n`));
  });

  test('configs are checked in the plan, drift, and are adopted and imported', async () => {
    const { java, group, entry, plan, converge, kplan, cwd } = await scene(1);
    const described = await java.dynamicKeys({ type: 'GROUP', name: group });
    expect(described.length).toBeGreaterThan(5);
    expect(described.filter(({ key }) => !GROUP_VERDICTS.has(key))).toEqual([]);
    entry('{config: {consumer.session.timeout.ms: 1s, max.poll.records: 5}}');
    expect((await plan()).json.findings.filter(({ code }) => code === 'invalid-config')).toHaveLength(2);

    entry('{config: {share.auto.offset.reset: earliest}}');
    await converge();
    await java.alterGroupConfig(group, { 'consumer.session.timeout.ms': 55_000 });
    await eventually(async () => expect((await kplan('drift')).status).toBe(2));
    await eventually(async () => expect((await kplan('drift', '--adopt')).stdout).toContain('55s'));
    expect(readFileSync(join(cwd, 'kafka.yaml'), 'utf8')).toContain('consumer.session.timeout.ms: 55s');
    expect((await kplan('import')).stdout).toContain(
      `  ${group}:\n    config:\n      consumer.session.timeout.ms: 55s`,
    );
    expect(verdicts(await entry('{config: {}}').plan())).toEqual(['blocked skip']);
  });

  test('a share group that has read everything has no lag, and reads it again after a reset', async () => {
    const { java, topic, group, entry, reset, timeOf, plan, converge, show } = await scene(1);
    entry(`{config: {share.heartbeat.interval.ms: 5s}, start: {${topic}: ${timeOf(2)}}}`);
    await converge('--allow', 'skip');
    expect(await java.readShared(group, topic, 8)).toEqual([2, 3, 4, 5, 6, 7, 8, 9]);
    await eventually(async () =>
      expect((await show(`group:${group}`)).group).toMatchObject({ type: 'share', memberCount: 0, lag: 0 }),
    );
    expect((await show(topic)).topic.groups).toEqual([{ id: group, members: 0, lag: 0 }]);
    reset(timeOf(2));
    expect((await plan()).json.findings).toMatchObject([{ code: 'replay', impact: { records: 8 } }]);
    await converge('--allow', 'replay');
    expect((await show(`group:${group}`)).group.lag).toBe(8);
  });
});
