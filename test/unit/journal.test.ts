import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pageOf } from '../../src/backends/kafka/journal/batches.ts';
import { loadRecordCodec } from '../../src/backends/kafka/kafkajs.ts';
import { History } from '../../src/core/journal/history.ts';
import { readLog } from '../../src/core/journal/log.ts';
import { DAY_MS, MemoryStore, record, retentionApply, SCOPE, topic } from '../support/journal.ts';

const CONSENT = { subject: 'data-loss:a:retention.ms=30d..7d', lastDay: '2027-01-31', reason: 'Legal' };
const historyOf = async (store: MemoryStore) => (await store.journal().read()).history;

/** The retention last applied in full, and then that of each attempt since. */
async function retentions(store: MemoryStore, name: string, scope = SCOPE) {
  const every = (await historyOf(store)).lastApplied(scope)?.everyValues(topic(name));
  return every?.map((values) => values?.['config.retention.ms'] ?? null);
}

test.each(['failed', 'skipped', 'killed'] as const)('after a %s apply, either value may be in force', async (end) => {
  const store = new MemoryStore();
  await record(store.journal(), retentionApply({ a: '1' }));
  await record(store.journal(), retentionApply({ a: '2', b: '2' }), end);
  expect(await retentions(store, 'a')).toEqual(['1', '2']);
  // The journal did not know b, so it keeps what the apply found.
  expect(await retentions(store, 'b')).toEqual(['0', '2']);
  const declarations = async (attempted: boolean) => (await historyOf(store)).declarationsOf(topic('a'), { attempted });
  expect([(await declarations(false)).length, (await declarations(true)).length]).toEqual([1, 2]);

  await record(store.journal(), retentionApply({ a: '1' }));
  expect([await retentions(store, 'a'), await retentions(store, 'b')]).toEqual([['1'], [null]]);
});

test('what an apply leaves out, and what other files declare, stays as it was', async () => {
  const store = new MemoryStore();
  const other = { ...SCOPE, paths: ['b', 'a'] };
  await record(store.journal(), retentionApply({ a: '1', b: '1' }, { git: { commit: 'c1', dirty: false } }));
  await record(store.journal(), retentionApply({ a: '9' }, { scope: other }));
  await record(store.journal(), retentionApply({ a: '2' }, { covers: ({ name }) => name === 'a' }));
  expect([await retentions(store, 'a'), await retentions(store, 'b')]).toEqual([['2'], ['1']]);
  expect(await retentions(store, 'a', { ...other, paths: ['a', 'b'] })).toEqual(['9']);
  expect((await historyOf(store)).lastApplied(SCOPE)?.git?.commit).toBe('c1');
});

test('a checkpoint drops an idle history once later ones declare all that it does', async () => {
  const store = new MemoryStore();
  const from = (path: string) => ({ scope: { ...SCOPE, paths: [path] } });
  await record(store.journal(), retentionApply({ a: '1' }, from('renamed')));
  await record(store.journal(), retentionApply({ a: '1', b: '1' }, from('idle')));
  store.now += DAY_MS;
  await record(store.journal(), retentionApply({ a: '2' }, from('current')));
  const keptAfter = async (days: number) =>
    (await historyOf(store)).toCheckpoint(store.now + days * DAY_MS).scopes.flatMap(({ scope }) => scope.paths);
  expect(await keptAfter(80)).toEqual(['renamed', 'idle', 'current']);
  expect(await keptAfter(100)).toEqual(['idle', 'current']);
});

test('consent is spent from the start of an apply, and only that apply can give it back', async () => {
  const store = new MemoryStore();
  const apply = retentionApply({ a: '1' }, { consents: [CONSENT] });
  const first = await store.journal().start(apply);
  expect((await historyOf(store)).spentBy(CONSENT)?.id).toBe(first.id);
  expect((await historyOf(store)).spentBy({ ...CONSENT, lastDay: '2027-02-01' })).toBeUndefined();
  await (await store.journal().start(apply)).finish([], () => true);
  expect((await historyOf(store)).spentBy(CONSENT)?.id).toBe(first.id);
  await first.finish([], () => true);
  expect((await historyOf(store)).spentBy(CONSENT)).toBeUndefined();
});

test('foreign, damaged and newer records are skipped with a warning, and give no consent back', async () => {
  const store = new MemoryStore();
  await record(store.journal(), retentionApply({ a: '1' }, { consents: [CONSENT] }));
  const finished = JSON.parse(store.records[1].text);
  const returned = { ...finished, spent: [], unspent: [CONSENT] };
  const later = { ...CONSENT, lastDay: '2027-03-01' };
  const emptied = { ...finished, type: 'checkpoint', before: 99, scopes: [], resources: [], consents: [], spent: [] };
  store.records[0].text = store.records[0].text.slice(0, -9);
  const odd = [
    null,
    { ...returned, cluster: 'another' },
    { ...returned, journalVersion: 2, spent: [later, null, 7] },
    { ...returned, results: 'none' },
    emptied,
  ];
  await store.append(
    '',
    odd.map((each) => JSON.stringify(each)),
  );
  const { history, warnings } = await store.journal().read();
  expect(history.spent(store.now).map(({ consent }) => consent.lastDay)).toEqual([CONSENT.lastDay, later.lastDay]);
  expect(warnings.map(({ message }) => message)).toEqual([
    'The journal record at offset 0 is skipped: it is not JSON',
    'The journal record at offset 2 is skipped: kplan did not write it',
    'The journal record at offset 3 is skipped: it is of another cluster',
    'The journal record at offset 4 is skipped: a newer kplan wrote it',
    'Each journal record at offsets 5 and 6 is skipped: it is damaged',
  ]);
});

test('a record with added properties and a new kind is read', async () => {
  const store = new MemoryStore();
  await record(store.journal(), retentionApply({ a: '1' }));
  for (const each of store.records) each.text = each.text.replaceAll('"kind":"topic"', '"kind":"new","added":[1]');
  const { entries, warnings } = await readLog(store);
  expect([entries[0].changes[0], warnings]).toMatchObject([{ kind: 'new', status: 'applied' }, []]);
});

test('no secret, reference or login is recorded', async () => {
  const store = new MemoryStore();
  const fields = [{ path: 'password', before: 'hush', after: 'hush', secret: '${env:hush}' }];
  const scope = { repository: 'https://ci:hush@git.example/kafka', paths: [] };
  await record(
    store.journal(),
    retentionApply({}, { scope, changes: [{ kind: 'scram', name: 'u', action: 'create', fields }] }),
  );
  expect(JSON.stringify(store.records)).not.toContain('hush');
  expect((await readLog(store)).entries[0].changes[0].fields).toEqual([
    { path: 'password', before: null, after: null, secret: true },
  ]);
});

test('a large apply is split, and parts that come twice or out of order change nothing', async () => {
  const store = new MemoryStore();
  const retentions = Object.fromEntries(Array.from({ length: 10_000 }, () => [randomBytes(60).toString('hex'), '1']));
  await record(store.journal(), retentionApply(retentions));
  expect(Math.max(...store.records.map(({ text }) => text.length))).toBeLessThan(1_000_000);
  store.records.unshift(store.records[2]);
  const { entries } = await readLog(store);
  expect(entries.map(({ changes }) => changes.map(({ name, status }) => name + status))).toEqual([
    Object.keys(retentions).map((name) => `${name}applied`),
  ]);
  const resources = [...((await historyOf(store)).lastApplied(SCOPE)?.resources.values() ?? [])];
  expect(resources.filter(({ values, attempts }) => values && !attempts)).toHaveLength(10_000);
});

test('checkpoints hold just what the records add up to, also when applies overlap', async () => {
  const step = fc.record({
    retentions: fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '2', '3')),
    repository: fc.constantFrom('x', 'y'),
    status: fc.constantFrom('applied' as const, 'failed' as const),
    finishes: fc.nat(2),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 120, maxLength: 160 }), async (steps) => {
    const store = new MemoryStore();
    const running: (() => Promise<void>)[] = [];
    for (const [index, { retentions, repository, status, finishes }] of steps.entries()) {
      const consents = [{ ...CONSENT, subject: `s${index}` }];
      const apply = retentionApply(retentions, { scope: { repository, paths: [] }, consents });
      const { finish } = await store.journal().start(apply);
      running.push(() =>
        finish(
          apply.changes.map((each) => ({ ...each, status })),
          () => status === 'failed',
        ),
      );
      for (const end of running.splice(0, finishes)) await end();
    }
    const records = store.records.map(({ text }) => JSON.parse(text));
    expect(records.map(({ type }) => type)).toContain('checkpoint');
    const whole = new History();
    for (const each of records) if (each.type !== 'checkpoint') whole.add(each);
    expect((await historyOf(store)).toCheckpoint(store.now)).toEqual(whole.toCheckpoint(store.now));
  });
  await fc.assert(property, { seed: 1, numRuns: 4 });
});

test('a long journal is not read through, and a damaged checkpoint costs only time', async () => {
  const store = new MemoryStore();
  const idle = { ...SCOPE, repository: 'idle' };
  const journal = store.journal();
  await record(journal, retentionApply({ old: '7' }, { scope: idle, consents: [CONSENT] }));
  for (let day = 1; day <= 2000; day++) {
    store.now += DAY_MS;
    const consents = [{ ...CONSENT, subject: `s${day}` }];
    await record(
      journal,
      retentionApply({ a: `${day}` }, { scope: { ...SCOPE, repository: `r${day % 29}` }, consents }),
    );
  }
  store.opened = 0;
  expect(await retentions(store, 'old', idle)).toEqual(['7']);
  const { entries } = await readLog(store, { since: store.now - 6 * DAY_MS });
  expect(entries.map(({ changes }) => changes[0].fields[0].after).join()).toBe('2000,1999,1998,1997,1996,1995,1994');
  expect(store.opened).toBeLessThan(150);
  expect((await historyOf(store)).spent(store.now)).toHaveLength(91);

  const checkpoint = store.records.findLast(({ text }) => text.includes('"checkpoint"'));
  Object.assign(checkpoint ?? {}, { text: '{' });
  expect(await retentions(store, 'old', idle)).toEqual(['7']);
  expect((await historyOf(store)).spent(store.now)).toHaveLength(91);
});

test('a batch that would unpack to a huge size is not unpacked', async () => {
  const codec = await loadRecordCodec();
  const sound = await codec.encodeBatch('key', 'text', 0);
  const huge = Buffer.concat([sound.subarray(0, 61), ...Array(2000).fill(gzipSync(Buffer.alloc(2 ** 22)))]);
  huge.writeInt32BE(huge.length - 12, 8);
  sound.writeBigInt64BE(1n);
  const { records, next } = pageOf(codec, Buffer.concat([huge, sound, sound.subarray(0, 70)]), 0, 9);
  expect([records.map((each) => each.text()), next]).toMatchObject([[{ known: false }, { value: 'text' }], 2]);
});
