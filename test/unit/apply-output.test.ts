import { expect, test } from 'vitest';
import { progressReporter } from '../../src/cli/progress.ts';
import { subjectAndMessage } from '../../src/render/findings.ts';
import { quotaKind } from '../../src/resources/quota/index.ts';

test.each([
  ['topic', 'records', 'It has a single replica, so one lost disk loses records'],
  ['topic', 'a', 'It has a single replica, so one lost disk loses records'],
  ['topic', 'min.insync.replicas', 'min.insync.replicas equals the replication factor'],
  ['broker', '1', 'It holds 1 replica'],
])('a finding names %s %s, though its text has that word', (kind, resource, message) => {
  expect(subjectAndMessage({ kind, resource, message })).toBe(`${kind} ${resource}: ${message}`);
});

test('a finding that names its topic in mid-sentence is not led by it too', () => {
  const message = 'This edit stops managing topic a.b; it stays on the cluster';
  const shown = ['a.b', 'a.'].map((resource) => subjectAndMessage({ kind: 'topic', resource, message }));
  expect(shown).toEqual([message, `topic a.: ${message}`]);
});

test('a phase is called by what its steps do', () => {
  const fields = [{ path: 'producer_byte_rate', before: '1', after: null }];
  const changes = [{ kind: 'quota', name: 'user=a', action: 'delete', fields }];
  expect(quotaKind.steps(changes)).toMatchObject([{ activity: 'removing quotas' }]);
});

test('in a log, each phase ends on its true count', () => {
  const lines: string[] = [];
  const { report, end } = progressReporter({ write: (text) => lines.push(text) });
  for (const [phase, made] of [
    ['topics', 41],
    ['grow', 40],
  ]) {
    report({ phase, activity: phase, doing: 'writing', done: 0, total: 41 });
    report({ phase, activity: phase, doing: 'writing', done: 41, total: 41 });
    report({ phase, activity: phase, doing: 'reading', done: made, total: 41 });
  }
  end();
  expect(lines.join('')).toBe('topics: 0 of 41\ntopics: 41 of 41\ngrow: 0 of 41\ngrow: 40 of 41\n');
});
