import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { gitRepository } from '../support/ci.ts';
import { eventually, kapply, ROOT, sharedCluster, uniqueName, witness, writeFiles } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';

const { bootstrap } = sharedCluster();
const kafka = witness(bootstrap);

/** A saved plan that changes the first topic and creates the second. */
async function savedPlan(config = '{flush.ms: 2}', ...flags) {
  const [changed, created] = ['changed', 'created'].map(uniqueName);
  await kafka.createTopics([{ name: changed, config: { 'flush.ms': 1 } }]);
  const yaml = `topics:\n  ${changed}: {config: ${config}}\n  ${created}: {partitions: 2}\n`;
  const p = project(bootstrap, yaml);
  expect((await p.kplan('--out', 'plan.json', ...flags)).status).toBe(0);
  const text = readFileSync(join(p.cwd, 'plan.json'), 'utf8');
  return {
    p,
    yaml,
    changed,
    created,
    text,
    apply: (...args) => p.kapply('--format', 'json', '--plan', 'plan.json', ...args),
  };
}

/** Changes a key, and waits until each broker could show it. */
async function setByHand(topic, key, value) {
  await kafka.alterTopicConfig(topic, { [key]: value });
  for (let turn = 0; turn < 3; turn++) await eventually(async () => (await kafka.topicOverrides(topic))[key] === value);
}

test('a saved plan fits its schema, applies without a question, and applies again as nothing', async () => {
  const { changed, created, text, apply } = await savedPlan();
  const schema = JSON.parse(readFileSync(join(ROOT, 'schemas/plan.schema.json'), 'utf8'));
  expect(new Ajv({ allowUnionTypes: true }).validate(schema, JSON.parse(text))).toBe(true);
  await setByHand(changed, 'segment.ms', '70000');
  expect((await apply()).json.changes.map(({ status }) => status)).toEqual(['applied', 'applied']);
  expect(await kafka.topicOverrides(changed)).toEqual({ 'flush.ms': '2', 'segment.ms': '70000' });
  expect((await kafka.describeTopic(created)).partitions).toHaveLength(2);
  const again = await apply();
  expect([again.status, again.json.changes, verdicts(again)]).toEqual([0, [], ['note already-applied']]);
});

test('a saved plan with no changes applies as nothing, by the command that it printed', async () => {
  const p = project('', 'topics: {}');
  const { stderr } = await p.kplan('-b', bootstrap, '--out', 'plan.json');
  const words = /To apply it: kapply (.*)/.exec(stderr)?.[1].split(' ') ?? [];
  expect(await p.kapply(...words)).toMatchObject({ status: 0, stdout: expect.stringContaining('No changes.') });
});

test('a plan that kept drift still agrees with its files, and remembers its throttle', async () => {
  const [drifted, added] = ['drifted', 'added'].map(uniqueName);
  await kafka.createTopics([{ name: drifted, config: { 'flush.ms': 1 } }]);
  const p = project(bootstrap, `topics:\n  ${drifted}:\n`);
  gitRepository(p.cwd).commit();
  p.declare(`topics:\n  ${drifted}:\n  ${added}:\n`);
  await p.kplan('--base', 'HEAD', '--keep-drift', '--throttle', 'unlimited', '--out', 'plan.json');
  expect(JSON.parse(readFileSync(join(p.cwd, 'plan.json'), 'utf8')).recheck.throttle).toBe('unlimited');
  const { status, json } = await p.apply('--plan', 'plan.json', 'kafka.yaml');
  expect([status, json.changes]).toMatchObject([0, [{ name: added, status: 'applied' }]]);
  expect(await kafka.topicOverrides(drifted)).toEqual({ 'flush.ms': '1' });
});

test('a change to what the plan changes makes it stale, and nothing is applied', async () => {
  const { changed, created, apply } = await savedPlan();
  await setByHand(changed, 'flush.ms', '3');
  const refused = await apply();
  expect([refused.status, finding(refused, 'stale-plan').message]).toEqual([
    1,
    expect.stringContaining('flush.ms is 3, not 1'),
  ]);
  expect(await kafka.listTopics()).not.toContain(created);

  await setByHand(changed, 'flush.ms', '2');
  await kafka.createTopics([{ name: created, partitions: 3 }]);
  expect(finding(await apply(), 'stale-plan').message).toContain('partitions is 3, not 2');
});

test('a step that is done is skipped, and the files must agree if they are given', async () => {
  const { p, yaml, changed, created, apply } = await savedPlan();
  await setByHand(changed, 'flush.ms', '2');
  p.declare(yaml.replace('partitions: 2', 'partitions: 4'));
  expect(verdicts(await apply('kafka.yaml'))).toEqual(['error stale-plan']);
  p.declare(yaml);
  expect((await apply('kafka.yaml')).json.changes).toMatchObject([{ name: created, status: 'applied' }]);
});

test('losses are measured again, and a code allowed at plan time covers only what was shown', async () => {
  const { changed, apply } = await savedPlan('{retention.ms: 1h}', '--allow', 'data-loss');
  await kafka.produce(changed, [{ timestamp: Date.now() - 7_200_000 }]);
  const refused = await apply();
  expect([refused.status, verdicts(refused)]).toEqual([1, ['blocked data-loss']]);
  expect((await apply('--allow', finding(refused, 'data-loss').token)).status).toBe(0);
});

test('a plan for another cluster, a cut one, a foreign file and a report are each refused', async () => {
  const { p, text, apply } = await savedPlan();
  const plan = JSON.parse(text);
  const cases = [
    [JSON.stringify({ ...plan, cluster: { name: null, id: 'AAAAAAAAAAAAAAAAAAAAAA' } }), /is for cluster AAAA/],
    [text.slice(0, 200), /cut short/],
    ['{"terraform_version": "1.9"}', /not a saved plan/],
    [JSON.stringify({ ...plan, formatVersion: 2 }), /newer kplan/],
    [JSON.stringify({ ...plan, recheck: undefined }), /is a report/],
  ];
  for (const [content, message] of cases) {
    writeFiles(p.cwd, { 'plan.json': content });
    const { status, json } = await apply();
    expect([status, json.findings[0].message]).toEqual([1, expect.stringMatching(message)]);
  }
});

test('the address comes from the cluster’s entry in the files that the plan was made from', async () => {
  const t = uniqueName('named');
  const p = project('127.0.0.1:1');
  writeFiles(p.cwd, { 'estate/all.yaml': `clusters: {a: {bootstrap: "${bootstrap}"}, b: {}}\ntopics: {${t}: {}}` });
  await p.kplan('-c', 'a', '--out', 'plan.json', 'estate');
  expect((await kapply(['--plan', 'plan.json'], { cwd: p.cwd })).status).toBe(0);
  expect(await kafka.listTopics()).toContain(t);
});

test('--target narrows a plan and says so', async () => {
  const { p, changed, created } = await savedPlan();
  const narrowed = await p.apply('--target', 'created-*');
  expect(narrowed.json.changes).toMatchObject([{ name: created, status: 'applied' }]);
  expect(finding(narrowed, 'targeted').message).toContain('1 other change is left out');
  expect(await kafka.topicOverrides(changed)).toEqual({ 'flush.ms': '1' });
});
