import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate } from '../../src/core/consent/gate.ts';
import { dayOf } from '../../src/core/consent/tokens.ts';
import { blocked, error } from '../../src/core/finding.ts';
import { makePlan } from '../../src/core/plan.ts';
import { parseDeclaration } from '../../src/files/declaration.ts';
import { Editor } from '../../src/files/edit/index.ts';
import { readSources } from '../../src/files/sources.ts';
import { allowLosses } from '../../src/project/allow/add.ts';
import { pruneConsents, removeConsents } from '../../src/project/allow/prune.ts';
import { soundProject } from '../../src/project/project.ts';
import { tempFolder } from '../support/commands.ts';
import { declaration } from './declare.ts';

const now = Date.parse('2027-01-02T12:00Z');
const DAY = 86_400_000;
const CLUSTERS = 'clusters: {dev: {}, prod: {}}\n';
const TEAM = '# Billing\ntopics:\n    a: {}   # first\n    b: {}\n';
const entry = (resources: string, clusters: string, until = '2027-02-01') =>
  `- loss: data-loss\n  change: retention.ms=30d..7d\n  resources: [${resources}]\n  clusters: [${clusters}]\n  until: ${until}\n  reason: Legal\n`.replace(
    /^(?=.)/gm,
    '    ',
  );

function planOf(name: string, topics: string[], { at = now, daysToRun = 30, line = 3, file = 'team.yaml' } = {}) {
  const source = { file, line, column: 1 };
  const losses = topics.map((topic) => blocked('data-loss', topic, 'retention.ms=30d..7d', '', { source }));
  const cluster = { name, id: 'id' };
  return makePlan(
    'plan',
    [],
    gate(losses, { consents: [], cluster, provenName: name, now: at, daysToRun, reportsSpent: false }),
    cluster,
  );
}

function folder(team = TEAM) {
  const cwd = tempFolder({ 'clusters.yaml': CLUSTERS, 'team.yaml': team });
  const read = async () => parseDeclaration(await readSources(['.'], { cwd }));
  const text = () => readFileSync(join(cwd, 'team.yaml'), 'utf8');
  const allow = async (...plans) => {
    await allowLosses(await read(), plans, { reason: 'Legal', now });
    expect(readFileSync(join(cwd, 'clusters.yaml'), 'utf8')).toBe(CLUSTERS);
    return text();
  };
  return { read, text, allow };
}

test('consent goes into the file with the edit, once, and a second cluster joins its entry', async () => {
  const { allow } = folder();
  expect(await allow(planOf('dev', ['a', 'b']))).toBe(`${TEAM}allow:\n${entry('a, b', 'dev')}`);
  expect(await allow(planOf('dev', ['a', 'b']))).toBe(`${TEAM}allow:\n${entry('a, b', 'dev')}`);
  const both = `${TEAM}allow:\n${entry('a, b', 'dev, prod')}`;
  expect(await allow(planOf('prod', ['b', 'a'], { at: now + DAY }))).toBe(both);
  expect(await folder().allow(planOf('dev', ['a', 'b']), planOf('prod', ['a', 'b']))).toBe(both);
});

test('an entry is not extended to what no plan asked for, nor for longer', async () => {
  const first = `${TEAM}allow:\n${entry('a, b', 'dev')}`;
  expect(await folder(first).allow(planOf('prod', ['a']))).toBe(first + entry('a', 'prod'));
  expect(await folder(first).allow(planOf('prod', ['a', 'b'], { daysToRun: 7 }))).toBe(
    first + entry('a, b', 'prod', '2027-01-09'),
  );
  expect(await folder(first).allow(planOf('prod', ['a', 'b']), planOf('dev', ['c']))).toBe(
    `${TEAM}allow:\n${entry('a, b', 'dev, prod')}${entry('c', 'dev')}`,
  );
});

test.each([
  ['an empty list', `allow: [] # none\n${TEAM}`, `allow: # none\n${entry('a', 'prod')}${TEAM}`],
  ['a blank', `allow:\n${TEAM}`, `allow:\n${entry('a', 'prod')}${TEAM}`],
  ['CRLF', TEAM.replaceAll('\n', '\r\n'), `${TEAM}allow:\n${entry('a', 'prod')}`.replaceAll('\n', '\r\n')],
  [
    'a document for another cluster',
    `only: dev\nallow: []\n---\n${TEAM}`,
    `only: dev\nallow: []\n---\n${TEAM}allow:\n${entry('a', 'prod')}`,
  ],
])('it writes beside %s', async (_, before, after) => {
  expect(await folder(before).allow(planOf('prod', ['a']))).toBe(after);
});

test('a plan with an error, an old plan and a plan of other files change nothing', async () => {
  const { allow, text } = folder();
  const plan = planOf('dev', ['a']);
  await expect(allow({ ...plan, findings: [...plan.findings, error('input', 'Wrong')] })).rejects.toThrow('Wrong');
  await expect(allow(planOf('dev', ['a'], { at: now - 31 * DAY }))).rejects.toThrow('expired');
  await expect(allow(JSON.parse(JSON.stringify(plan).replace('team.yaml', '../x.yaml')))).rejects.toThrow('not among');
  expect(text()).toBe(TEAM);
});

test('pruning takes a cluster out of an entry, and the entry out with its last', async () => {
  const pruned = async (text: string, names: string[]) => {
    const files = declaration({ 'clusters.yaml': CLUSTERS, 'team.yaml': text });
    const [consent] = (await soundProject(files, { cluster: 'dev' })).desired.allow;
    const editor = new Editor(files.files);
    removeConsents(
      editor,
      [],
      names.map((name) => ({ consent, names: [name] })),
    );
    return [...editor.results().values()].join();
  };
  const both = `allow:\n${entry('a', 'dev, prod')}`;
  expect(await pruned(TEAM + both, ['dev'])).toBe(`${TEAM}allow:\n${entry('a', 'prod')}`);
  expect(await pruned(TEAM + both, ['dev', 'prod'])).toBe(TEAM);
  expect(await pruned(both, ['dev', 'prod'])).toBe('allow: []\n');
});

test('what has expired is pruned without a cluster, and what cannot be asked about is kept', async () => {
  const live = entry('a', 'prod', dayOf(Date.now(), 3));
  const { read, text } = folder(
    `${TEAM}allow:\n    - data-loss:b:x@dev/2020-01-01\n${live}${entry('b', 'dev', '2020-01-01')}`,
  );
  const { consents, findings } = await pruneConsents(await read(), {}, { env: {} });
  expect(text()).toBe(`${TEAM}allow:\n${live}`);
  expect(consents).toHaveLength(2);
  expect(findings).toMatchObject([{ code: 'not-pruned', message: expect.stringContaining('for prod is kept') }]);
});

test("no consent is written into a team's file for another team's loss", async () => {
  const policy = 'policy: {teams: {a: {folder: a, owns: {topics: [a.*]}}, b: {folder: b, owns: {topics: [b.*]}}}}\n';
  const team = 'topics:\n  a.own: {}\n';
  const cwd = tempFolder({ 'kafka.yaml': CLUSTERS + policy, 'a/team.yaml': team, 'b/team.yaml': 'topics: {b.t: {}}' });
  const allow = async (...topics: string[]) => {
    const plans = [planOf('prod', topics, { file: 'a/team.yaml' })];
    return allowLosses(parseDeclaration(await readSources(['.'], { cwd })), plans, { reason: 'Legal', now });
  };
  await expect(allow('a.own', 'b.t')).rejects.toThrow('Team a may not consent to a loss on b.t');
  expect(readFileSync(join(cwd, 'a/team.yaml'), 'utf8')).toBe(team);
  await allow('a.own');
  expect(readFileSync(join(cwd, 'a/team.yaml'), 'utf8')).toContain('resources: [a.own]');
});
