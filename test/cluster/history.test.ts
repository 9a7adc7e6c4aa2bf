// What applies learn from the journal. Each test has a lock and a journal of its own on the shared cluster.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dayOf } from '../../src/core/consent/tokens.ts';
import * as library from '../../src/index.ts';
import { gitRepository } from '../support/ci.ts';
import {
  eventually,
  KafkaProxy,
  kapply,
  kplan,
  sharedCluster,
  tempFolder,
  uniqueName,
  witness,
} from '../support/index.ts';
import { finding, verdicts } from '../support/project.ts';

const DAY = 86_400_000;
const CREATE_ACLS = 30;

function team() {
  const { bootstrap } = sharedCluster();
  const p = uniqueName('past');
  const repository = gitRepository();
  const java = witness(bootstrap);
  const options = { cwd: repository.cwd, guarded: true };
  const head = `clusters: {prod: {bootstrap: "${bootstrap}", lock: ${p}, journal: ${p}.journal}}\n`;
  const plan = (...args: string[]) => kplan(['--format=json', ...args], options);
  return {
    ...repository,
    p,
    java,
    options,
    plan,
    merge: (yaml: string) => repository.commit({ 'kafka.yaml': head + yaml }),
    apply: (...args: string[]) => kapply(['--format=json', '--auto-approve', ...args], options),
    /** Resolves once every broker shows it. */
    async setRetention(topic: string, days: number) {
      const cwd = tempFolder({ 'kafka.yaml': `topics: {${topic}: {config: {retention.ms: ${days}d}}}` });
      expect((await kapply(['--auto-approve', '-b', bootstrap], { cwd })).status).toBe(0);
    },
    /** The cause of each change or field, and "kept" for each resource whose drift is left alone. */
    async causes(...args: string[]) {
      const { changes, findings } = (await plan(...args)).json;
      const lines = changes.flatMap(({ kind, name, action, cause, fields }) =>
        action === 'update'
          ? fields.map((field) => `${name} ${field.path} ${field.cause}`)
          : `${action} ${kind === 'acl' ? 'acl' : name} ${cause}`,
      );
      const kept = findings.flatMap(({ code, resource }) => (code === 'drift' ? `${resource} kept` : []));
      return [...new Set([...lines, ...kept])].map((line) => line.replaceAll(`${p}.`, ''));
    },
  };
}

test('a consent is spent once, so it cannot destroy what was restored after it', async () => {
  const { p, java, merge, plan, apply, setRetention, options } = team();
  const topic = `${p}.orders`;
  const produce = (count: number) => java.produce(topic, Array(count).fill({ timestamp: Date.now() - 10 * DAY }));
  await java.createTopics([{ name: topic, config: { 'retention.ms': 30 * DAY } }]);
  await produce(5);
  merge(`topics: {${topic}: {config: {retention.ms: 7d}}}\n`);
  const { token } = finding(await plan(), 'data-loss');
  expect(Date.parse(token.slice(-10)) - Date.now()).toBeGreaterThan(28 * DAY);
  expect((await kplan(['allow', '--reason', 'Legal `asked`'], options)).status).toBe(0);
  expect(verdicts(await apply())).toContain('note journal-created');

  await setRetention(topic, 30);
  await produce(5000);
  const again = await apply();
  expect([again.status, finding(again, 'data-loss').details.join()]).toEqual([1, expect.stringContaining('was spent')]);
  expect(finding(again, 'data-loss').token).not.toBe(token);
  expect((await java.consume(topic)).length).toBeGreaterThanOrEqual(5000);

  const { stdout } = await kplan(['log', topic], options);
  expect(stdout).toMatch(/Commit: \w{12}, with edits.*\nAuthor: test <test@example.com>/);
  expect(stdout).toMatch(/retention.ms +30d -> 7d\n.*Allowed data-loss:.*because: Legal `asked`/);
  expect((await kplan(['log', '--format=markdown', '--since=1h'], options)).stdout).toContain(`~ topic ${topic}`);
  const project = await library.load([], { cwd: options.cwd });
  const counts = [{}, { name: `${p}.o*` }, { name: 'other' }, { since: new Date(Date.now() + DAY) }].map(
    async (choices) => (await library.log(project, choices)).applies.length,
  );
  expect(await Promise.all(counts)).toEqual([1, 1, 0, 0]);
});

test('two consents to one loss are spent together, and a new one works on the same day', async () => {
  const { p, java, merge, apply, setRetention, options } = team();
  const topic = `${p}.orders`;
  await java.createTopics([{ name: topic, config: { 'retention.ms': 30 * DAY } }]);
  const entry = (resource: string, days: number) =>
    `{loss: data-loss, change: retention.ms=30d..7d, resources: ["${resource}"], clusters: [prod], until: ${dayOf(Date.now(), days)}}`;
  merge(`topics: {${topic}: {config: {retention.ms: 7d}}}\nallow: [${entry(topic, 30)}, ${entry(`${p}.*`, 20)}]\n`);
  await java.produce(topic, [{ timestamp: Date.now() - 2 * DAY }]);
  expect((await apply()).status).toBe(0);
  await setRetention(topic, 30);
  expect(verdicts(await apply())).toContain('blocked data-loss');
  expect((await kplan(['allow', '--reason', 'Once more'], options)).status).toBe(0);
  expect((await apply()).status).toBe(0);

  const damaged = { journalVersion: 1, spent: [{ subject: 'data-loss:%zz:x', lastDay: dayOf(Date.now()) }] };
  await java.produce(`${p}.journal`, [{ value: JSON.stringify(damaged) }]);
  expect((await kplan(['allow', '--prune'], options)).stdout).toContain('Removed 3 consents');
});

test('a run by hand from a fork, with one file and a variable, is no drift and is not rolled back', async () => {
  const { p, git, merge, plan, apply, causes, options } = team();
  const file = (days: number, user: string) =>
    `topics: {${p}.a: {config: {retention.ms: ${days}d}, producers: [User:${p}-${user}]}}\n`;
  git('remote', 'add', 'origin', 'https://git.example/platform/kafka');
  merge(file(7, 'old'));
  expect((await apply('.')).status).toBe(0);
  merge(file(14, 'new'));
  git('remote', 'set-url', 'origin', 'https://git.example/ada/kafka');
  expect((await apply('kafka.yaml', '--var=key=hunter2', '--allow=access-loss')).status).toBe(0);
  expect((await kplan(['log', '--format=json'], options)).stdout).not.toContain('hunter2');
  git('remote', 'set-url', 'origin', 'https://git.example/platform/kafka');

  git('revert', '--no-edit', 'HEAD');
  expect((await causes('.', '--keep-drift')).sort()).toEqual([
    'a config.retention.ms edit',
    'create acl edit',
    'delete acl edit',
  ]);
  git('checkout', 'HEAD~2');
  expect(verdicts(await plan('.'))).toContain('blocked rollback');
});

test('each field has the right cause through a merge, a half-failed apply, a revert and an emergency fix', async () => {
  const { p, java, git, merge, apply, causes, setRetention, options } = team();
  const file = ({ days = 7, partitions = 1, grants = '[]', more = '' } = {}) => `
topics:
  ${p}.a: {partitions: ${partitions}, config: {retention.ms: ${days}d}, producers: ${grants}}
  ${more}
`;
  merge(file());
  expect(finding(await apply('--keep-drift'), 'usage').message).toContain('the journal has no apply of these files');
  expect((await apply()).status).toBe(0);

  // The grant and the retention are made, the new topic is refused, and so the partitions are never added.
  merge(file({ days: 14, partitions: 2, grants: `[User:${p}]`, more: `${p}.b.c: {}` }));
  const edits = ['a partitions', 'a config.retention.ms', 'create b.c', 'create acl'];
  expect(await causes('--keep-drift')).toEqual(edits.map((line) => `${line} edit`));
  const proxy = await KafkaProxy.start(sharedCluster());
  onTestFinished(() => proxy.close());
  proxy.onRequest = async ({ apiKey }) =>
    apiKey === CREATE_ACLS ? void (await java.createTopics([{ name: `${p}.b_c` }])) : undefined;
  const halfFailed = await apply('--keep-drift', '-b', proxy.bootstrap);
  await proxy.close();
  expect(new Set(halfFailed.json.changes.map(({ status }) => status))).toEqual(
    new Set(['skipped', 'failed', 'applied']),
  );
  await java.deleteTopics([`${p}.b_c`]);
  expect(await causes('--keep-drift')).toEqual(['a partitions edit', 'create b.c edit']);
  expect(await causes('--keep-drift', '--base=HEAD')).toEqual(['a partitions pending', 'create b.c pending']);

  git('revert', '--no-edit', 'HEAD');
  expect(await causes('--keep-drift')).toEqual(['a config.retention.ms edit', 'delete acl edit']);
  expect((await apply('--keep-drift', '--allow=access-loss')).status).toBe(0);
  expect((await java.listAcls()).filter(({ principal }) => principal === `User:${p}`)).toEqual([]);

  await setRetention(`${p}.a`, 30);
  merge(file({ partitions: 2 }));
  expect(await causes()).toEqual(['a partitions edit', 'a config.retention.ms drift']);
  expect(await causes('--keep-drift')).toEqual(['a partitions edit', 'a kept']);
  expect((await apply('--keep-drift')).status).toBe(0);

  // A saved plan is blocked as the plan was, though it is applied without the files.
  merge(file({ partitions: 2, days: 14 }));
  const saved = join(tempFolder(), 'plan.json');
  await kplan(['--keep-drift', '--out', saved], options);
  expect(verdicts(await apply('--plan', saved))).toContain('blocked overwrites-drift');
  expect(await java.topicOverrides(`${p}.a`)).toEqual({ 'retention.ms': `${30 * DAY}` });

  // Once the fix is adopted, to undo that is an edit.
  await kplan(['drift', '--adopt'], options);
  expect((await apply('--keep-drift')).json.changes).toEqual([]);
  merge(file({ partitions: 2 }));
  expect(await causes('--keep-drift')).toEqual(['a config.retention.ms edit']);
});

test('what is deleted by hand, added by hand or left out by --target is told apart', async () => {
  const { p, java, merge, apply, causes } = team();
  const file = (days: number, owner: string) => `
topics: {${p}.a: {config: {retention.ms: ${days}d}}, ${p}.b: {config: {retention.ms: ${days}d}}, ${p}.c: {}}
principals: {User:${p}.x: {acls: []}, ${owner}}`;
  merge(file(7, ''));
  await apply();
  await java.deleteTopics([`${p}.c`]);
  await java.createAcls(
    ['x', 'y'].map((user) => ({ principal: `User:${p}.${user}`, operation: 'READ', resourceType: 'GROUP', name: p })),
  );
  merge(file(14, `User:${p}.y: {acls: []}`));
  expect((await apply('--keep-drift', `--target=${p}.a`)).status).toBe(0);
  await eventually(async () =>
    expect(await causes('--keep-drift')).toEqual([
      'b config.retention.ms edit',
      'delete acl edit',
      'c kept',
      expect.stringMatching(/User:x.* kept/),
    ]),
  );
});

test('files from an older commit are blocked, in a shallow clone too, and a saved plan records its files', async () => {
  const { p, git, merge, apply, causes, shallowClone, setRetention, options } = team();
  const file = (days: number) => `topics: {${p}.a: {config: {retention.ms: ${days}d}}}`;
  merge(file(7));
  const old = shallowClone();
  const commit = merge(file(14));
  const saved = join(tempFolder(), 'plan.json');
  await kplan(['--out', saved], options);
  expect(JSON.parse(readFileSync(saved, 'utf8')).recheck.files.git.commit).toBe(commit);
  // Where the files are not, the plan must also name the lock and the journal.
  const elsewhere = { ...options, cwd: tempFolder() };
  expect((await kapply(['--plan', saved, '-b', sharedCluster().bootstrap], elsewhere)).status).toBe(0);

  const late = await kapply(['--auto-approve', '--format=json'], { ...options, cwd: old });
  expect([late.status, verdicts(late)]).toEqual([1, expect.arrayContaining(['blocked rollback'])]);
  await setRetention(`${p}.a`, 30);
  expect(await causes('--keep-drift')).toEqual(['a kept']);
  git('checkout', 'HEAD~1');
  expect((await apply('--allow', finding(late, 'rollback').token)).status).toBe(0);
});

test('the journal is never pruned, imported or drift, and a run with nothing to change writes nothing', async () => {
  const { p, java, merge, apply, plan, options } = team();
  merge(`manage: {topics: ["${p}.*"], prune: true}\ntopics: {${p}.a: {}}`);
  await apply();
  const before = await java.offsets(`${p}.journal`);
  const again = await apply('--verbose');
  expect([again.json.changes, await java.offsets(`${p}.journal`)]).toEqual([[], before]);
  expect(again.stderr).not.toMatch(/Produce|Group|Coordinator/);
  expect((await plan('--verbose')).stderr).not.toMatch(/ListOffsets|Fetch/);
  expect((await plan('drift')).status).toBe(0);
  expect((await kplan(['import', `--topics=${p}.*`], options)).stdout).not.toContain('journal');
});

test('a renamed folder keeps its history, so drift is still told and an old checkout is a rollback', async () => {
  const { p, git, commit, merge, plan, apply, causes, setRetention } = team();
  const file = (days: number) =>
    `topics: {${p}.a: {config: {retention.ms: 7d}}, ${p}.b: {config: {retention.ms: ${days}d}}}`;
  merge('');
  commit({ 'old/topics.yaml': file(7) });
  expect((await apply('kafka.yaml', 'old')).status).toBe(0);
  git('mv', 'old', 'new');
  git('mv', 'kafka.yaml', 'new/clusters.yaml');
  commit({ 'new/topics.yaml': file(14) });
  await setRetention(`${p}.a`, 30);
  expect(await causes('new', '--keep-drift')).toEqual(['b config.retention.ms edit', 'a kept']);
  expect((await apply('new', '--keep-drift')).status).toBe(0);
  git('checkout', 'HEAD~1');
  expect(verdicts(await plan('kafka.yaml', 'old'))).toContain('blocked rollback');
});
