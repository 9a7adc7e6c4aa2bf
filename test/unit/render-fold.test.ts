import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { type Change, type Command, type Finding, makePlan, type Plan } from '../../src/core/plan.ts';
import { FORMATS, type Format, render } from '../../src/render/index.ts';
import { aclChange } from '../../src/resources/acl/change.ts';
import { KINDS } from '../../src/resources/index.ts';
import { readAcl } from './declare.ts';

const draw = (plans: Plan | Plan[], format: Format = 'text', unfold = false) =>
  render(plans, { format, color: false, unfold });
const at = (line: number) => ({ file: 'kafka.yaml', line, column: 3 });
const cut = (name: string, more = {}): Change => ({
  kind: 'topic',
  name,
  action: 'update',
  fields: [{ path: 'config.retention.ms', before: '2592000000', after: '604800000', source: at(5) }],
  source: at(20 + name.charCodeAt(0)),
  ...more,
});
const loss = (resource: string, records: number, cluster = 'prod', lags: Record<string, number> = {}): Finding => ({
  code: 'data-loss',
  level: 'blocked',
  kind: 'topic',
  resource,
  message: `The cut expires up to ${records} records`,
  gist: ['The cut expires stored records'],
  impact: { records, bytes: records * 10, groups: Object.keys(lags), unread: Object.values(lags) },
  token: `data-loss:${resource}:retention.ms=30d..7d@${cluster}/2027-01-09`,
  source: at(5),
});
const on = (name: string, changes: Change[], findings: Finding[] = [], command: Command = 'plan') =>
  makePlan(command, changes, findings, { name, id: `${name}-id`, address: `${name}:9092` });
const titles = (text: string) => text.match(/^ {2}[-+~] (?!loss).*?(?= {2}|$)/gm)?.map((line) => line.trim());

describe('folding', () => {
  const plan = on(
    'prod',
    [...'abcde'].map((name) => cut(name)),
    [loss('a', 10), loss('b', 30), loss('c', 5, 'prod', { ledger: 2 }), loss('d', 5, 'prod', { ledger: 1, audit: 4 })],
  );

  it('gives the reason that many skipped changes share once', async () => {
    const skipped = [...'abcd'].map((name) => cut(name, { status: 'skipped', leftOut: true, error: 'Left out' }));
    expect(await draw(on('prod', skipped, [], 'apply'))).toMatch(
      /topic c\n.*topic d\n +Left out\n.*the 4 changes above/,
    );
  });

  it('keeps apart what costs something else, and adds up the rest', async () => {
    const text = await draw(plan);
    expect(titles(text)).toEqual(['~ 2 topics', '~ 2 topics', '~ topic e']);
    expect(text).toMatch(
      /kafka.yaml:5\n +c, d\n.*Group audit has not read 4 of them, in d\n +Group ledger has not read 3 of them, in c and d\n/s,
    );
    expect(text).toContain('That is up to 40 records (about 400 B) in all, with the most in b (30)');
    expect(text).toContain('This puts up to 50 records (about 500 B) at risk, in 4 topics.');
  });

  it('annotates the line once for each block, and for each resource when unfolded', async () => {
    expect(JSON.parse(await draw(plan, 'gitlab')).map(({ description }) => description)).toEqual([
      expect.stringContaining('Group ledger'),
      expect.stringContaining('a, b'),
    ]);
    expect(JSON.parse(await draw(plan, 'gitlab', true))).toHaveLength(4);
  });

  it('prints a saved plan whose token was damaged', async () => {
    const damaged = { ...loss('a', 1), token: 'data-loss:a:%zz@prod/2027-01-09' };
    expect(await draw(on('prod', [cut('a')], [damaged]))).toContain('resources: [a]');
  });

  it('counts the records of a topic once, however many losses take them', async () => {
    const twice = on('prod', [cut('a')], [loss('a', 10, 'prod', { g: 3 }), loss('a', 7, 'prod', { g: 2 })]);
    expect(await draw(twice)).toMatch(/up to 10 records .* in 1 topic\.\nGroup g has not read 3 of them/);
  });

  it('lists the new grants of one operation, and gives a deny and a removal lines of their own', async () => {
    const acl = (resourceName: string, action: 'create' | 'delete', permission = 'allow') =>
      aclChange(readAcl('User:a', resourceName, permission), action);
    const changes = [
      acl('a', 'create'),
      acl('b', 'create'),
      acl('c', 'create', 'deny'),
      acl('d', 'delete'),
      acl('e', 'delete'),
    ];
    expect(await draw(on('prod', changes))).toContain(`  ~ User:a
      + may read topics:
          a, b
      + may not read topic c
      - may read topic d
      - may read topic e
`);
  });

  it('gives every deletion its own title, and names every other resource', () => {
    const change = fc.record({ action: fc.constantFrom('create', 'update', 'delete'), records: fc.nat(2) });
    return fc.assert(
      fc.asyncProperty(
        fc.array(change, { minLength: 1, maxLength: 60 }),
        fc.constantFrom('text', 'markdown'),
        async (all, format) => {
          const changes = all.map(({ action }, n) => cut(`name${n}x`, { action }));
          const findings = all.flatMap(({ records }, n) => (records > 0 ? [loss(`name${n}x`, records)] : []));
          const output = await draw(on('prod', changes, findings), format);
          for (const { name, action } of changes)
            expect(output).toContain(action === 'delete' ? `- topic ${name}` : name);
        },
      ),
      { seed: 19, numRuns: 50 },
    );
  });

  it.each(['markdown', 'github', 'gitlab', 'sarif'] as const)(
    'only counts a standing warning in %s',
    async (format) => {
      const standing: Finding = {
        code: 'policy',
        level: 'warning',
        kind: 'topic',
        resource: 'x',
        message: 'Old news',
        standing: true,
      };
      expect(await draw(on('prod', [], [standing]), format)).not.toContain('Old news');
      expect(await draw(on('prod', [], [standing]), format, true)).toContain('Old news');
    },
  );
});

it('shows a text of many lines as a diff', async () => {
  const { wording } = KINDS.of({ kind: 'topic' });
  wording.isText = (path) => path === 'schema';
  onTestFinished(() => {
    wording.isText = undefined;
  });
  const before = Array.from({ length: 50 }, (_, n) => `line ${n + 1}`).join('\n');
  const fields = [{ path: 'schema', before, after: before.replace('line 25', '::line\u001b') }];
  expect(await draw(on('prod', [cut('a', { fields, source: undefined })]))).toContain(`  ~ topic a
      schema
        @@ line 23
         line 23
         line 24
        -line 25
        +::line\\u001b
         line 26
         line 27
`);
});

describe('several clusters', () => {
  const blocked = (name: string) =>
    on(
      name,
      [cut('a'), cut('b'), cut('z', { action: 'delete', fields: [] })],
      [loss('a', 1, name), loss('b', 2, name)],
    );
  const down = makePlan('plan', [], [{ code: 'connection', level: 'error', message: 'No broker answers' }], {
    name: 'edge',
    id: null,
  });
  const plans = [blocked('dev'), blocked('prod'), on('lab', []), down];

  it('shows what they share once, names the one that failed, and ends with one entry', async () => {
    const text = await draw(plans);
    expect(text).toMatch(/^Plan for 4 clusters: 1 failed, 2 refused, 1 unchanged\.\n/);
    expect(text).toContain('Cluster edge: Stopped by 1 error.');
    expect(text).toContain('! Error (connection): No broker answers\n    This applies on edge\n');
    expect(titles(text)).toEqual(['~ 2 topics on dev and prod', '- topic z on dev and prod']);
    expect(text).toMatch(/allow:\n {2}- loss: data-loss\n.*\n +resources: \[a, b\]\n +clusters: \[dev, prod\]\n.*\n$/);
  });

  it('says which cluster has which resources where that differs', async () => {
    expect(await draw([on('dev', [cut('a'), cut('b')]), on('prod', [cut('a')])])).toMatch(
      /on dev and prod: a\n +on dev: b\n/,
    );
  });

  it.each(FORMATS)('prints one cluster as it does alone in %s', async (format) => {
    expect(await draw([plans[0]], format)).toBe(await draw(plans[0], format));
  });

  it('is a JSON document that the published schema takes', async () => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse(readFileSync('schemas/plan.schema.json', 'utf8')));
    const report = JSON.parse(await draw(plans, 'json'));
    expect(report).toEqual({ formatVersion: 1, command: 'plan', plans });
    expect([report, plans[0]].map((document) => validate(document))).toEqual([true, true]);
    expect(
      [
        { ...report, plans: [report] },
        { ...plans[0], changes: undefined },
      ].map((document) => validate(document)),
    ).toEqual([false, false]);
  });

  it('reports applies, drift and audits together', async () => {
    const failed = cut('a', { status: 'failed', error: 'The broker refused' });
    const applies = [
      on('dev', [cut('a', { status: 'applied' })], [], 'apply'),
      ...['stage', 'prod'].map((name) => on(name, [failed], [], 'apply')),
    ];
    expect(await draw(applies)).toMatch(
      /Failed:\n {2}~ topic a on stage and prod\n +The broker refused\n\nApply on 3 clusters: 2 incomplete, 1 applied\./,
    );
    const drift = await draw(['dev', 'prod'].map((name) => on(name, [cut('a')], [], 'drift')));
    expect(drift).toMatch(/^Drift check of 2 clusters: 2 with drift\..*~ topic a on dev and prod/s);
    const idle: Finding = {
      code: 'single-replica',
      level: 'warning',
      kind: 'topic',
      resource: 'a',
      message: 'It has one replica',
    };
    const audits = ['dev', 'prod'].map((name) => ({ ...on(name, [], [idle], 'audit'), checked: { topics: 1 } }));
    expect(await draw(audits)).toContain('1 finding\n  * topic a: It has one replica (on dev and prod)');
  });
});
