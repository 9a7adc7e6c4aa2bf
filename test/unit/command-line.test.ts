import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepository } from '../support/ci.ts';
import { kplan, tempFolder } from '../support/commands.ts';
import { writeFiles } from '../support/files.ts';
import { fieldsOf, finding, project, verdicts } from '../support/project.ts';

test.each([
  ['valdate', 'Did you mean kplan validate?'],
  ['apply', 'kapply'],
])('the word %s is not taken for a missing file', async (word, hint) => {
  expect(finding(await project('').plan(word), 'usage').hint).toContain(hint);
});

test('a folder that is named like a command is read', async () => {
  const cwd = tempFolder({ 'valdate/a.yaml': 'topic: {}' });
  expect(verdicts(await kplan(['valdate', '--format', 'json'], { cwd }))).toEqual(['error schema']);
});

test('--out - makes no file of that name', async () => {
  expect(finding(await project('').plan('--out', '-'), 'usage').hint).toContain('--format json');
});

test('a diff that could not start does not say that it is comparing', async () => {
  expect((await project('').kplan('diff')).stderr).toMatch(/^! Error \(usage\)/);
});

test('a diff claims no loss from a default that it cannot know', async () => {
  const p = project('', 'topics: {a: {config: {retention.ms: 30d}}}');
  writeFiles(p.cwd, { 'old.yaml': 'topics: {a: {}}' });
  const { message } = finding(await p.plan('diff', 'old.yaml'), 'data-loss');
  expect(message).toBe('retention.ms unknown -> 30d may remove records');
});

test('a file that was moved since the base is not silently taken for a new one', async () => {
  const p = project('', 'topics: {a: {partitions: 2}}');
  gitRepository(p.cwd).commit();
  expect(verdicts(await p.plan('diff', 'HEAD'))).toEqual([]);
  renameSync(join(p.cwd, 'kafka.yaml'), join(p.cwd, 'moved.yaml'));
  expect(verdicts(await p.plan('diff', 'HEAD', 'moved.yaml'))).toEqual(['warning base']);
});

test.each([
  ['manage: {prune: true}', 'idle-prune', 'deletes nothing'],
  ['manage: {topics: [b*]}', 'out-of-scope', 'outside manage.topics'],
  ['manage: {topics: [a*], except: [a]}', 'out-of-scope', 'manage.except matches it'],
])('%s warns of what it does not do', async (manage, code, words) => {
  const { json } = await project('', `topics: {a: {}}\n${manage}`).plan('validate');
  expect(json.findings).toMatchObject([{ level: 'warning', code, message: expect.stringContaining(words) }]);
});

test('a hint that describes a field names it', async () => {
  const validated = await project('', 'policy: {rules: [{assert: "true"}]}').plan('validate');
  expect(finding(validated, 'schema').hint).toMatch(/^`name`: .*[^.]$/);
});

test('diff shows an edit of a placement or a drain, which moves replicas', async () => {
  const file = (drain, a, b) =>
    `clusters: {prod: {drain: ${drain}}}\ntopics:\n  a: {placement: {brokers: ${a}}, config: {flush.ms: ${b}}}\n  b: {placement: {brokers: ${b === 1 ? '[1, 2]' : '[2, 1]'}}}`;
  const cwd = tempFolder({ 'old.yaml': file('[]', '[1, 2]', 1), 'kafka.yaml': file('[3]', '[1, 4]', 2) });
  const { status, json } = await kplan(['diff', 'old.yaml', '--format', 'json', '--detailed-exitcode'], { cwd });
  expect([status, json.changes.map((change) => [change.name, ...fieldsOf(change)])]).toEqual([
    2,
    [
      ['a', ['config.flush.ms', '1', '2'], ['placement', 'brokers [1,2]', 'brokers [1,4]']],
      ['3', ['drain', 'false', 'true']],
    ],
  ]);
});
