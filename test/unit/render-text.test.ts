import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { type Change, type Command, type Field, type Finding, makePlan } from '../../src/core/plan.ts';
import { render } from '../../src/render/index.ts';
import { printable } from '../../src/render/printable.ts';

const cluster = { name: 'prod', id: 'MkU3', address: 'b1:9093' };
const source = { file: 'kafka.yaml', line: 14, column: 3 };
const text = (command: Command, changes: Change[], findings: Finding[] = [], more = {}) =>
  render({ ...makePlan(command, changes, findings, cluster), ...more }, { format: 'text', color: false });
const update = (fields: Field[], more = {}): Change => ({
  kind: 'topic',
  name: 'orders',
  action: 'update',
  fields,
  ...more,
});
const retention = { path: 'config.retention.ms', before: '2592000000', after: '604800000' };
const loss: Finding = {
  code: 'data-loss',
  level: 'blocked',
  kind: 'topic',
  resource: 'orders',
  message: 'Expires up to 12 records',
  details: ['Group ledger has not read 3 of them'],
  impact: { records: 12, bytes: 2048, groups: ['ledger'], unread: [3] },
  token: 'data-loss:orders:retention.ms=30d..7d@prod/2027-01-09',
  source,
};

describe('the text plan', () => {
  it('shows changes in human units, worst first, between the verdict and the block to paste', async () => {
    const changes: Change[] = [
      {
        kind: 'topic',
        name: 'new',
        action: 'create',
        fields: [
          { path: 'partitions', before: null, after: '3' },
          { path: 'config.max.message.bytes', before: null, after: '2097152' },
        ],
      },
      update([retention, { path: 'partitions', before: '3', after: '6' }], { source }),
      { kind: 'topic', name: 'old', action: 'delete', fields: [], undeclared: true, notes: ['It is empty'] },
    ];
    expect(await text('plan', changes, [loss])).toBe(`Plan: 1 to add, 1 to change, 1 to destroy.
This plan cannot be applied: 1 blocking finding.
This puts up to 12 records (about 2.0 KiB) at risk, in 1 topic.
Group ledger has not read 3 of them, in orders.
Cluster prod at b1:9093 (id MkU3)

  ~ topic orders                                                  kafka.yaml:14
      retention.ms  30d -> 7d
      partitions    3   -> 6
      ! Blocked (data-loss): Expires up to 12 records
        Group ledger has not read 3 of them

  - topic old (not declared)
      It is empty

  + topic new
      partitions         3
      max.message.bytes  2MiB

To go ahead, run \`kplan allow --reason TEXT\`, or paste this into a file:
# For one run: --allow data-loss:orders:retention.ms=30d..7d@prod/2027-01-09
allow:
  - loss: data-loss
    change: retention.ms=30d..7d
    resources: [orders]
    clusters: [prod]
    until: 2027-01-09
`);
  });

  it.each<[Partial<Field>, string]>([
    [{ after: null, inherited: '604800000' }, '30d -> 7d (inherited)\n'],
    [{ after: null, inherited: '2592000000' }, '30d -> 30d (inherited)  # no change in effect\n'],
    [{ before: null, inherited: '604800000' }, '7d (inherited) -> 7d  # pins the inherited value\n'],
    [{ before: null }, '(unset) -> 7d\n'],
    [{ after: '-1' }, '30d -> unlimited\n'],
    [{ secret: '${env:PASSWORD}' }, '(sensitive)\n'],
    [{ cause: 'edit' }, '30d -> 7d  # this edit\n'],
    [{ cause: 'drift' }, '30d -> 7d  # drift, which applying reverts\n'],
    [{ cause: 'edit', base: '86400000' }, '30d -> 7d  # this edit and drift: it was 1d in the files before\n'],
  ])('words the field %j', async (field, expected) => {
    expect(await text('plan', [update([{ ...retention, ...field }])])).toContain(`retention.ms  ${expected}`);
  });

  it('says how to keep the drift that a plan would revert', async () => {
    const advises = async (command: Command, cause: Field['cause']) =>
      (await text(command, [update([{ ...retention, cause }])])).includes('pass `--keep-drift`');
    expect([await advises('plan', 'drift'), await advises('plan', 'edit')]).toEqual([true, false]);
    expect(await advises('drift', 'drift')).toBe(false);
  });

  it('does not offer consent as the way past an error', async () => {
    const output = await text('plan', [update([retention])], [loss, { code: 'fence', level: 'error', message: 'No' }]);
    expect(output).toContain('To go ahead, first correct the errors. Then run `kplan allow');
  });

  it('counts replica moves past the first few', async () => {
    const moves = Array.from({ length: 3000 }, (_, n) => ({ path: `replicas.${n}`, before: '1,2', after: '1,2,3' }));
    const output = await text('plan', [update(moves)]);
    expect(output).toContain('partition 0  [1,2] -> [1,2,3]');
    expect(output).toContain('and 2,994 more partitions');
    expect(output.split('\n').length).toBeLessThan(20);
  });

  it('gathers a group, with the findings about it or about one of its changes', async () => {
    const acl = (name: string, action: Change['action']): Change => ({
      kind: 'acl',
      name,
      action,
      fields: [],
      group: 'User:a',
      sentence: `read ${name}`,
    });
    const findings = ['User:a', 'y'].map(
      (resource): Finding => ({ code: 'c', level: 'warning', kind: 'acl', resource, message: `About ${resource}` }),
    );
    expect(await text('plan', [acl('x', 'create'), update([]), acl('y', 'delete')], findings)).toContain(`  ~ User:a
      + read x
      - read y
      ! Warning (c): About User:a
      ! Warning (c): About y
`);
  });

  it('points at an error, and does not call a failed run free of changes', async () => {
    const place = { source: { ...source, column: 5 }, excerpt: '    partitons: 3' };
    const finding: Finding = {
      code: 'schema',
      level: 'error',
      message: 'Unknown field',
      hint: 'Write partitions',
      ...place,
    };
    expect(
      await render(makePlan('plan', [], [finding]), { format: 'text', color: false }),
    ).toBe(`! Error (schema): Unknown field
  at kafka.yaml:14:5
  14 |     partitons: 3
     |     ^
  Write partitions

Stopped by 1 error.
`);
  });

  it('keeps the caret on its character in a long line with tabs', async () => {
    const excerpt = `${'x'.repeat(500)}\tHERE${'y'.repeat(500)}`;
    const finding: Finding = { code: 'c', level: 'error', message: 'M', source: { ...source, column: 502 }, excerpt };
    const lines = (await text('plan', [], [finding])).split('\n');
    const quoted = lines.findIndex((line) => line.includes('HERE'));
    expect(lines[quoted + 1].indexOf('^')).toBe(lines[quoted].indexOf('HERE'));
    expect(lines[quoted].length).toBeLessThan(200);
  });

  it('differs in colour by the escapes alone', async () => {
    const plan = makePlan('plan', [update([retention], { source })], [loss], cluster);
    const colored = await render(plan, { format: 'text', color: true });
    expect(colored).toContain('\u001b[33m~');
    expect(stripVTControlCharacters(colored)).toBe(await render(plan, { format: 'text', color: false }));
  });

  it('folds 100,000 changes, and unfolds every one', async () => {
    const changes = Array.from({ length: 100_000 }, (_, n) => update([retention], { name: `t${n}` }));
    expect(await text('plan', changes)).toContain('~ 100,000 topics');
    const unfolded = await render(makePlan('plan', changes, []), { format: 'text', color: false, unfold: true });
    expect(unfolded.match(/30d -> 7d/g)).toHaveLength(100_000);
  });
});

describe('other commands', () => {
  it('words drift from the cluster’s side, with the patch after it', async () => {
    const changes: Change[] = [
      update([retention]),
      { kind: 'topic', name: 'gone', action: 'create', fields: [] },
      { kind: 'topic', name: 'stray', action: 'delete', fields: [], undeclared: true },
    ];
    const output = await text('drift', changes, [], { patch: '--- a\r\n+++ b\r\n' });
    expect(output).toContain('retention.ms  declared 7d  live 30d');
    expect(output).toContain('- topic gone (missing from the cluster)');
    expect(output).toMatch(
      /^Drift: 1 changed, 1 missing, 1 not declared\..*\+ topic stray \(not declared\).*\n\n--- a\n\+\+\+ b\n$/s,
    );
  });

  it('says that diff asked no cluster, and what validate checked', async () => {
    expect(await text('diff', [])).toContain('No cluster was asked');
    expect(await text('validate', [], [], { checked: { topics: 3, files: 1, clusters: ['dev', 'prod'] } })).toBe(
      'Validated for dev, prod\n\nValid: 3 topics in 1 file, for 2 clusters.\n',
    );
  });

  it('groups an audit by code, worst first, with the remedy once', async () => {
    const finding = (code: string, level: Finding['level'], resource: string): Finding => ({
      code,
      level,
      kind: 'topic',
      resource,
      message: 'Is poorly',
      hint: `Fix ${code}`,
    });
    const findings = [finding('idle', 'note', 'a'), finding('offline', 'error', 'b'), finding('idle', 'note', 'c')];
    expect(await text('audit', [], findings, { checked: { topics: 3 } })).toContain(`! Error (offline): 1 finding
  * topic b: Is poorly
  Fix offline

i Note (idle): 2 findings
  * topic a: Is poorly
  * topic c: Is poorly
  Fix idle

Audit of 3 topics: 1 error, 2 notes.`);
  });

  it('reports each result of an apply that went wrong', async () => {
    const changes = [
      update([], { name: 'a', status: 'applied' }),
      update([], { name: 'b', status: 'failed', error: 'POLICY_VIOLATION: No' }),
      update([], { name: 'c', status: 'skipped' }),
    ];
    const output = await text('apply', changes);
    expect(output).toContain(
      'Applied:\n  ~ topic a\n\nSkipped:\n  ~ topic c\n\nFailed:\n  ~ topic b\n      POLICY_VIOLATION: No',
    );
    expect(output).toContain('Apply incomplete: 1 applied, 1 failed, 1 skipped.');
  });

  it('tells what a dry run accepted from what it could not check', async () => {
    const accepted = update([], { status: 'skipped' });
    const changes = [accepted, { ...accepted, error: 'Kafka cannot validate it' }, update([], { status: 'failed' })];
    expect(await text('dry-run', changes)).toContain('Dry run: 1 accepted, 1 rejected, 1 not checked.');
  });

  it('says that a refused apply did nothing', async () => {
    expect(await text('apply', [update([], { status: 'skipped' })], [loss])).toContain(
      'Nothing was applied: 1 blocking finding.',
    );
  });

  it('calls an apply complete only if the read-back agreed too', async () => {
    const done = [update([], { status: 'applied' })];
    expect(await text('apply', done)).toContain('Apply complete: 0 added, 1 changed, 0 destroyed.');
    expect(await text('apply', done, [{ ...loss, level: 'error' }])).toMatch(/Error \(data-loss\).*Apply incomplete/s);
  });
});

it('spells out control and bidirectional characters, and leaves other text alone', () => {
  expect(printable('a\u001b[2J\r\n\u202eb\u009b\u2028')).toBe('a\\u001b[2J\\r\\n\\u202eb\\u009b\\u2028');
  expect(printable('Zürich 東京 👩‍💻')).toBe('Zürich 東京 👩‍💻');
});
