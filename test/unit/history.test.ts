import { expect, test } from 'vitest';
import { declaredIn } from '../../src/core/journal/declared.ts';
import { changesOfLastApplied } from '../../src/core/journal/drift.ts';
import { LastApplied } from '../../src/core/journal/last-applied.ts';
import type { Past } from '../../src/core/journal/past.ts';
import { PLAIN_DIFF } from '../../src/core/kind.ts';
import { markCauses } from '../../src/core/planning/causes.ts';
import { forkIn, rollbackIn } from '../../src/core/planning/history-checks.ts';
import { type Log, momentOf } from '../../src/project/log.ts';
import { remoteName } from '../../src/project/provenance.ts';
import { renderLogs, renderLogsMarkdown } from '../../src/render/log.ts';
import { plain } from '../../src/render/paint.ts';
import { KINDS } from '../../src/resources/index.ts';
import { SCOPE } from '../support/journal.ts';
import { declare } from './declare.ts';

const desiredOf = async (yaml: string) => (await declare(yaml)).desired;

async function applied(yaml: string) {
  const last = new LastApplied(SCOPE, '');
  for (const resource of declaredIn(KINDS, await desiredOf(yaml))) {
    last.attempt('1', resource);
    last.settle('1', resource);
  }
  return last;
}

/** The causes of the changes that take a cluster like `live` to `files`. A field that is both is marked with a +. */
async function causes(lastFiles: string, live: string, files: string, baseFiles?: string) {
  const desired = await desiredOf(files);
  const { changes } = KINDS.diff(desired, KINDS.declare(await desiredOf(live)), PLAIN_DIFF);
  const past = { last: await applied(lastFiles), since: [], declared: declaredIn(KINDS, desired) };
  const base = baseFiles === undefined ? undefined : await desiredOf(baseFiles);
  const drift = changesOfLastApplied(KINDS, changes, past, desired, { ...PLAIN_DIFF, base });
  const marks = markCauses(KINDS, changes, drift).flatMap(
    ({ cause, fields }) => cause ?? fields.map((field) => `${field.cause}${field.base === undefined ? '' : '+'}`),
  );
  return [...new Set(marks)].join();
}

const topic = (body: string) => `topics: {a: {${body}}}`;
const days = (count: number) => topic(`config: {retention.ms: ${count}d}`);
const quota = (rate: string) => `principals: {User:a: {quota: {producer_byte_rate: ${rate}}}}`;
const scram = (iterations: number) =>
  `principals: {User:a: {scram: {password: "\${env:P}", iterations: ${iterations}}}}`;
const [OTHER, GRANT, OWNED] = ['topics: {z: {}}', topic('producers: [User:a]'), topic('producers: []')];

test.each([
  ['an edit', days(1), days(1), days(2), 'edit'],
  ['a change by hand', days(1), days(3), days(1), 'drift'],
  ['both', days(1), days(3), days(2), 'edit+'],
  ['a key that was set by hand', topic(''), days(3), topic(''), 'drift'],
  ['a key that is dropped', days(1), days(1), topic(''), 'edit'],
  ['a topic that is taken over', OTHER, days(3), days(1), 'edit'],
  ['a count that was left open', topic(''), topic('partitions: 2'), topic('partitions: 3'), 'edit'],
  ['a topic that was deleted by hand', days(1), OTHER, days(1), 'drift'],
  ['a new tombstone', OTHER, topic(''), topic('deleted: true'), 'edit'],
  ['a deleted topic that is back', topic('deleted: true'), topic(''), topic('deleted: true'), 'drift'],
  ['a grant that is revoked', GRANT, GRANT, OWNED, 'edit'],
  ['a grant that was made by hand', OWNED, GRANT, OWNED, 'drift'],
  ['a grant that the files have just come to own', topic(''), GRANT, OWNED, 'edit'],
  [
    'a default that was set by hand',
    'brokerDefaults: {}',
    'brokerDefaults: {num.io.threads: 9}',
    'brokerDefaults: {}',
    'drift',
  ],
  ['a quota that was raised by hand', quota('1MiB'), quota('2MiB'), quota('1MiB'), 'drift'],
  ['a credential that was replaced by hand', scram(4096), scram(8192), scram(4096), 'drift'],
  ['new iterations', scram(4096), scram(4096), scram(8192), 'edit'],
])('%s', async (_, last, live, files, cause) => {
  expect(await causes(last, live, files)).toBe(cause);
});

test('to undo what the base declares is an edit, even if the journal missed its apply', async () => {
  expect(await causes(days(1), days(2), days(1), days(2))).toBe('edit');
  expect(await causes(OWNED, GRANT, OWNED, GRANT)).toBe('edit');
  expect(await causes(days(1), days(3), days(1), '')).toBe('drift');
});

test('the journal holds neither a secret nor its reference', async () => {
  const files = `${scram(4096)}\nbrokers: {1: {listener.name.a.ssl.key.password: "\${env:P}"}}`;
  const text = JSON.stringify(declaredIn(KINDS, await desiredOf(files)));
  expect([text.includes('ssl.key.password'), text.includes('env:')]).toEqual([true, false]);
});

test.each([
  ['an ancestor, whatever its date', { commit: 'aaa', time: 9 }, days(2), true],
  ['an older commit that is not known to be related', { commit: 'xxx', time: 4 }, days(2), true],
  ['a descendant with an older date', { commit: 'ccc', time: 4, ancestors: ['bbb'] }, days(2), false],
  ['a commit that replaced it', { commit: 'xxx', time: 6, ancestors: ['aaa'] }, days(2), false],
  ['an ancestor with the same files', { commit: 'aaa', time: 4 }, days(1), false],
])('rollback to %s', async (_, git, yaml, blocks) => {
  const last = await applied(days(1));
  last.git = { commit: 'bbb', time: 5, ancestors: ['aaa'], dirty: false };
  const files = { git: { ...git, dirty: false }, declared: declaredIn(KINDS, await desiredOf(yaml)) };
  expect(rollbackIn({ last, files, since: [] } as unknown as Past) !== undefined).toBe(blocks);
});

test.each([
  ['a commit on top of a stale checkout', ['aaa'], days(2), 'warning'],
  ['the same, with the files that were applied', ['aaa'], days(1), undefined],
  ['a descendant', ['bbb', 'aaa'], days(2), undefined],
  ['a shallow clone', [], days(2), undefined],
])('a fork is looked for in %s', async (_, ancestors, yaml, level) => {
  const last = await applied(days(1));
  last.git = { commit: 'bbb', time: 5, ancestors: ['aaa'], dirty: false };
  const files = { git: { commit: 'xxx', time: 6, ancestors }, declared: declaredIn(KINDS, await desiredOf(yaml)) };
  expect(forkIn({ last, files, since: [] } as unknown as Past)?.level).toBe(level);
});

test.each([
  'https://git.example/Team/kafka',
  'https://ci:t0k@n@git.example:8443/team/kafka.git/?token=secret',
  'git@git.example:team/kafka.git',
  'ssh://git@git.example:2222/team/kafka.git',
])('%s is one repository, without its login', (url) => {
  expect(remoteName(url)).toBe('git.example/team/kafka');
});

test('--since takes an age, a date or a time, and nothing else', () => {
  const now = Date.parse('2027-01-10T00:00:00Z');
  for (const text of ['1d', '24h', '2027-01-09', '2027-01-09 00:00:00 UTC', '2027-01-09T02:00+02:00'])
    expect(momentOf(text, now), text).toBe(now - 86_400_000);
  for (const text of ['', '7', '-1d', 'yesterday', '2027-02-30', '2027-01-09T25:00'])
    expect(() => momentOf(text, now), text).toThrow('--since cannot be');
});

test('the log shows what a newer kplan recorded, and keeps its text harmless', () => {
  const text = '\u001b[2J\n::error::x ``` @all';
  const fields = [{ path: text, before: text, after: null }];
  const changes = ['topic', 'acl', 'quota', text].map((kind) => ({ kind, name: text, action: 'update', fields }));
  const entry = {
    time: '2027-01-09T00:00:00.000Z',
    scope: SCOPE,
    principal: text,
    changes,
    spent: [{ subject: text, lastDay: '2027-01-31' }],
  };
  const log = { applies: [entry], findings: [] } as unknown as Log;
  for (const output of [renderLogs([log], plain), renderLogsMarkdown([log])]) {
    expect(output).toContain('still running, or killed');
    expect([output.includes('\u001b'), /^\s*::/m.test(output)]).toEqual([false, false]);
  }
  expect(renderLogsMarkdown([log])).toContain('\n````diff\n');
});
