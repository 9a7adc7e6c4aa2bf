import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SchemaRegistry } from '@kafkajs/confluent-schema-registry';
import { Kafka, logLevel } from 'kafkajs';
import { beforeAll, expect, test } from 'vitest';
import { sharedCluster, startRegistry, uniqueName, witness } from '../support/index.ts';
import { fieldsOf, finding, verdicts } from '../support/project.ts';
import { ask, fieldNames, gateway, ID, latest, NOTE, record, TOTAL, withRegistry } from '../support/subjects.ts';

const { bootstrap } = sharedCluster();
const kafka = witness(bootstrap);
let url: string;

beforeAll(async () => {
  const registry = await startRegistry();
  url = registry.url;
  return registry.stop;
});

const levelOf = async (name: string) => (await ask(url, `/config/${name}?defaultToGlobal=true`)).compatibilityLevel;
const jsonSchema = (type: string) => JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', type });
const proto = (fields: string) => `syntax = "proto3";\npackage shop;\n\nmessage Order {\n  ${fields}\n}\n`;

/** One subject that has been applied. */
async function applied(text: string, settings: object = { compatibility: 'backward' }, file = 'a.avsc', options = {}) {
  const name = uniqueName('subject');
  const declared = (more = {}) => ({ subjects: { [name]: { file, ...settings, ...more } } });
  const p = withRegistry(url, declared(), { [file]: text }, options);
  expect((await p.apply()).status).toBe(0);
  return { name, p, declared };
}

test('records pass through a schema that was registered and evolved, and a break is blocked with its counts', async () => {
  const topic = uniqueName('orders');
  const subject = `${topic}-value`;
  const declared = {
    topics: { [topic]: { partitions: 1, schema: { file: 'order.avsc', compatibility: 'backward' } } },
  };
  const p = withRegistry(url, declared, { 'order.avsc': record('Order', ID) });
  const serde = () => new SchemaRegistry({ host: url });
  const client = new Kafka({ brokers: bootstrap.split(','), logLevel: logLevel.NOTHING });
  const [producer, consumer] = [
    client.producer({ createPartitioner: () => () => 0 }),
    client.consumer({ groupId: `${topic}-live`, maxWaitTimeInMs: 100 }),
  ];
  const send = async (order: object) => {
    const value = await serde().encode(await serde().getLatestSchemaId(subject), order);
    await producer.send({ topic, messages: [{ value }] });
  };
  await p.converge();
  await producer.connect();
  await send({ id: 'a' });
  await p.write({ 'order.avsc': record('Order', ID, NOTE) }).converge();
  await send({ id: 'b', note: 'gift' });
  await producer.disconnect();
  const received: unknown[] = [];
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    eachMessage: async ({ message }) => void received.push({ ...(await serde().decode(message.value as Buffer)) }),
  });
  await expect.poll(() => received, { timeout: 60_000 }).toEqual([{ id: 'a' }, { id: 'b', note: 'gift' }]);
  await consumer.disconnect();

  await kafka.commitOffsets(`${topic}-behind`, topic, { 0: 1 });
  await kafka.commitOffsets(`${topic}-done`, topic, { 0: 2 });
  const refused = await p.write({ 'order.avsc': record('Order', ID, NOTE, TOTAL) }).apply();
  const broken = finding(refused, 'schema-break');
  expect(broken).toMatchObject({ level: 'blocked', source: { file: 'order.avsc', line: 19 } });
  expect(broken.impact).toMatchObject({ records: 2, groups: [`${topic}-behind`, `${topic}-done`] });
  expect(broken.details.join('\n')).toMatch(/total[\s\S]*-behind has not read 1 of them/);
  expect(await fieldNames(url, subject)).toEqual(['id', 'note']);

  await p.converge('--allow', broken.token);
  expect([await fieldNames(url, subject), await levelOf(subject)]).toEqual([['id', 'note', 'total'], 'BACKWARD']);

  const deletion = await p.redeclare({ subjects: { [subject]: { deleted: true } } }).apply();
  expect(finding(deletion, 'schema-loss')).toMatchObject({ level: 'blocked', impact: { records: 2 } });
  await p.converge('--allow', finding(deletion, 'schema-loss').token);
  expect(await ask(url, '/subjects')).not.toContain(subject);
});

test('a reformatted schema is no change, an edited doc is one, and a revert becomes the latest version', async () => {
  const name = uniqueName('formats');
  const subjects = { [`${name}-a`]: 'a.avsc', [`${name}-j`]: 'j.json', [`${name}-p`]: 'p.proto' };
  const json = { type: 'object', properties: { id: { type: 'string' } } };
  const first = { 'a.avsc': record('Order', ID), 'j.json': JSON.stringify(json), 'p.proto': proto('string id = 1;') };
  const p = withRegistry(url, { subjects }, first);
  await p.apply();
  p.write({
    'a.avsc': '\uFEFF{"fields":[{"type":{"type":"string"},"name":"id"}],\r\n"name":"shop.Order","type":"record"}\r\n',
    'j.json': JSON.stringify(json, null, 4),
    'p.proto': `// Orders\n${proto('string id=1; /* the key */')}`,
  });
  expect((await p.plan()).json).toMatchObject({ changes: [], findings: [] });

  p.write({
    'a.avsc': record('Order', { ...ID, doc: 'The key' }),
    'j.json': JSON.stringify({ ...json, title: 'Order' }),
    'p.proto': proto('string id = 1; int64 total = 2;'),
  });
  expect((await p.kplan()).stdout).toMatch(/\+ *\{"name": "id", "type": "string", "doc": "The key"\}/);
  await p.apply();
  await p.write(first).converge();
  for (const subject of Object.keys(subjects)) {
    const { version, schema } = await latest(url, subject);
    expect([version, /key|title|total/.test(schema)]).toEqual([3, false]);
  }
});

test('a schema and its referrer are registered in one apply, and the referrer follows a new version', async () => {
  const [money, refund] = [uniqueName('z-money'), uniqueName('a-refund')];
  const subjects = {
    [refund]: { file: 'refund.avsc', compatibility: 'backward', references: { 'shop.Money': money } },
    [money]: 'money.avsc',
  };
  const p = withRegistry(
    url,
    { subjects },
    { 'money.avsc': record('Money', TOTAL), 'refund.avsc': record('Refund', { name: 'sum', type: 'shop.Money' }) },
  );
  await p.converge();
  p.write({ 'money.avsc': record('Money', TOTAL, NOTE) });
  expect(verdicts(await p.plan('--target', refund))).toContain('error schema-reference');
  const { changes } = await p.converge();
  expect(fieldsOf(changes[0])).toEqual([['references.shop.Money', `${money}@1`, `${money}@2`]]);
  expect((await latest(url, refund)).references).toEqual([{ name: 'shop.Money', subject: money, version: 2 }]);

  const broken = await p.write({ 'money.avsc': record('Money', TOTAL, NOTE, ID) }).plan();
  expect(broken.json.findings.find(({ resource }) => resource === refund)?.details?.[0]).toContain('field sum.id');
  expect(verdicts(await p.redeclare({ subjects: { [money]: { deleted: true } } }).plan())).toContain(
    'error schema-reference',
  );
  await p
    .redeclare({ subjects: { [money]: { deleted: 'permanent' }, [refund]: { deleted: 'permanent' } } })
    .converge('--allow', 'schema-loss');
});

test('a level and a schema change together, in either direction, and are judged by the declared level', async () => {
  const { name, p, declared } = await applied(record('Order', ID));
  p.write({ 'a.avsc': record('Order', ID, TOTAL) });
  expect(verdicts(await p.apply('--dry-run'))).toEqual(['blocked schema-break']);
  expect(verdicts(await p.redeclare(declared({ compatibility: 'forward' })).apply())).toEqual(['blocked schema-guard']);
  await p.converge('--allow', 'schema-guard');

  p.redeclare(declared({ compatibility: 'full' }));
  expect(
    verdicts(await p.write({ 'a.avsc': record('Order', ID, TOTAL, { name: 'due', type: 'int' }) }).plan()),
  ).toEqual(['blocked schema-break']);
  await p.write({ 'a.avsc': record('Order', ID, TOTAL, NOTE) }).converge();
  expect([await fieldNames(url, name), await levelOf(name)]).toEqual([['id', 'total', 'note'], 'FULL']);
});

test('a transitive level looks past the latest version, and a changed logical type breaks at any level', async () => {
  const at = (logicalType: string) => ({ name: 'at', type: { type: 'long', logicalType } });
  const { p, declared } = await applied(record('Order', at('timestamp-millis')));
  await p.write({ 'a.avsc': record('Order', at('timestamp-millis'), { ...TOTAL, default: 0 }) }).apply();
  p.write({ 'a.avsc': record('Order', at('timestamp-millis'), TOTAL) });
  expect(verdicts(await p.plan())).toEqual([]);
  expect(verdicts(await p.redeclare(declared({ compatibility: 'backward-transitive' })).plan())).toEqual([
    'blocked schema-break',
  ]);
  const micros = await p
    .redeclare(declared())
    .write({ 'a.avsc': record('Order', at('timestamp-micros')) })
    .plan();
  expect(finding(micros, 'schema-break').details[0]).toContain(
    'field at goes from timestamp-millis to timestamp-micros',
  );
});

test('a plan writes nothing, and without a verdict the apply stops before its first write', async () => {
  const name = uniqueName('read-only');
  const subjects = {
    [`${name}-a`]: { file: 'a.avsc', compatibility: 'backward' },
    [`${name}-j`]: { file: 'j.json', compatibility: 'backward' },
  };
  const p = withRegistry(url, { subjects }, { 'a.avsc': record('Order', ID), 'j.json': jsonSchema('string') });
  expect((await p.apply()).status).toBe(0);
  const readOnly = await gateway(url, (request) => !request.startsWith('GET'));
  p.write({ 'a.avsc': record('Order', ID, TOTAL), 'j.json': jsonSchema('integer') });
  const topics = { [name]: { partitions: 1 } };
  expect(verdicts(await p.redeclare({ subjects, topics }, readOnly.url).plan())).toEqual([
    'blocked schema-break',
    'warning unchecked-schema',
  ]);
  expect((await p.write({ 'a.avsc': record('Order', ID) }).plan('--out', 'plan.json')).status).toBe(0);
  expect(verdicts(await p.apply())).toEqual(['error unchecked-schema']);
  expect(readOnly.seen.filter((request) => /^(PUT|DELETE)|^POST \/subjects\/.*\/versions/.test(request))).toEqual([]);
  expect(verdicts(await p.redeclare({ subjects, topics }).apply('--plan', 'plan.json'))).toEqual([
    'blocked schema-break',
  ]);
  expect((await p.plan()).json.summary).toEqual({ add: 1, change: 1, destroy: 0 });
});

test('a level that an unfinished break left at none is set back, and passes no other break', async () => {
  const own = uniqueName('lift-journal');
  const options = { guarded: true, cluster: { lock: own, journal: own } };
  const { name, p, declared } = await applied(record('Order', ID), {}, 'a.avsc', options);
  await ask(url, `/config/${name}`, 'PUT', { compatibility: 'FULL' });
  let settings = 0;
  const failing = await gateway(url, (request) => request.startsWith('PUT') && ++settings > 1);
  p.write({ 'a.avsc': record('Order', ID, TOTAL) }).redeclare(declared(), failing.url);
  expect((await p.apply('--allow', 'schema-break')).status).toBe(1);
  expect(await levelOf(name)).toBe('NONE');

  p.write({ 'a.avsc': record('Order', ID) });
  expect(verdicts(await p.redeclare(declared()).plan())).toContain('blocked schema-break');
  expect(verdicts(await p.redeclare(declared({ compatibility: 'none' })).plan())).toEqual(['blocked schema-guard']);
  p.write({ 'a.avsc': record('Order', ID, TOTAL) }).redeclare(declared());
  expect(verdicts(await p.apply('--keep-drift'))).toEqual(['note lifted-level']);
  expect(await levelOf(name)).toBe('FULL');

  await ask(url, `/config/${name}`, 'PUT', { compatibility: 'NONE' });
  expect((await p.plan()).json.changes).toEqual([]);
});

test('under --keep-drift, a level that was loosened by hand passes no break', async () => {
  const own = uniqueName('kept-journal');
  const options = { guarded: true, cluster: { lock: own, journal: own } };
  const { name, p } = await applied(record('Order', ID), undefined, 'a.avsc', options);
  await ask(url, `/config/${name}`, 'PUT', { compatibility: 'NONE' });
  p.write({ 'a.avsc': record('Order', ID, TOTAL) });
  expect(verdicts(await p.apply('--keep-drift'))).toContain('blocked schema-break');
});

test('a schema that only its registration can judge goes first, and its refusal leaves the level as it was', async () => {
  const { name, p, declared } = await applied(jsonSchema('string'), { compatibility: 'none' }, 'a.json');
  const subjects = { ...declared({ compatibility: 'backward' }).subjects, [`a-${name}`]: 'b.avsc' };
  p.write({ 'a.json': jsonSchema('integer'), 'b.avsc': record('Order', ID) }).redeclare({ subjects });
  expect((await p.apply()).status).toBe(1);
  expect(await ask(url, '/subjects')).not.toContain(`a-${name}`);
  expect(await levelOf(name)).toBe('NONE');
  await p.write({ 'a.json': jsonSchema('string') }).converge();
  await p.write({ 'a.json': jsonSchema('integer') }).converge('--allow', 'schema-break');
});

test('many subjects with one schema are registered in one apply', async () => {
  const stem = uniqueName('alike');
  const subjects = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`${stem}-${index}`, 'a.avsc']));
  await withRegistry(url, { subjects }, { 'a.avsc': record('Alike', { ...ID, doc: stem }) }).converge();
});

test('a saved plan carries its schema, and is stale once another version is registered', async () => {
  const { name, p } = await applied(record('Order', ID));
  await p.write({ 'a.avsc': record('Order', ID, { ...NOTE, name: 'other' }) }).plan('--out', 'stale.json');
  await p.write({ 'a.avsc': record('Order', ID, NOTE) }).plan('--out', 'plan.json');
  expect((await p.redeclare({}).apply('--plan', 'plan.json')).status).toBe(0);
  expect(await fieldNames(url, name)).toEqual(['id', 'note']);
  expect(verdicts(await p.apply('--plan', 'plan.json'))).toEqual(['note already-applied']);
  const stale = await p.apply('--plan', 'stale.json');
  expect(verdicts(stale)).toEqual(['error stale-plan']);
});

test('drift is told from an edit by git and by the journal, kept on request, and adopted', async () => {
  const own = uniqueName('schema-journal');
  const options = { guarded: true, cluster: { lock: own, journal: own } };
  const { name, p, declared } = await applied(record('Order', ID), undefined, 'a.avsc', options);
  const causes = async (...args: string[]) =>
    (await p.plan(...args)).json.changes.flatMap(({ fields }) => fields.map(({ cause }) => cause));
  p.write({ 'a.avsc': record('Order', ID, NOTE) });
  expect(await causes('--keep-drift')).toEqual(['edit']);
  p.write({ 'a.avsc': record('Order', ID) });
  for (const words of ['init -q', 'add .', '-c user.name=a -c user.email=a@example.com commit -qm first'])
    execFileSync('git', words.split(' '), { cwd: p.cwd });
  await ask(url, `/subjects/${name}/versions`, 'POST', { schema: record('Order', ID, NOTE) });
  expect(await causes('--base', 'HEAD', '--no-journal')).toEqual(['drift']);
  p.write({ 'a.avsc': record('Order', ID, TOTAL) });
  expect(verdicts(await p.kplan('diff', 'HEAD', '--format', 'json'))).toEqual(['warning schema-break']);

  const stray = `${name}-stray`;
  await ask(url, `/subjects/${stray}/versions`, 'POST', { schema: record('Stray', ID) });
  p.write({ 'a.avsc': record('Order', ID) }).redeclare({
    ...declared(),
    manage: { subjects: [`${name}*`], prune: true },
  });
  expect(verdicts(await p.plan())).toEqual(['blocked schema-loss']);
  await p.kplan('drift', '--adopt');
  expect(readFileSync(join(p.cwd, 'a.avsc'), 'utf8')).toContain('"note"');
  expect(readFileSync(join(p.cwd, `schemas/${stray}.avsc`), 'utf8')).toContain('Stray');
  expect((await p.plan()).json).toMatchObject({ changes: [], findings: [] });
});

test('show and audit tell of subjects, and a plan of an import changes none', async () => {
  const { name, p } = await applied(proto('string id = 1;'), { compatibility: 'none' }, 'a.proto');
  const shown = await p.kplan('show', `subject:${name}`, '--format', 'json');
  expect(shown.json).toMatchObject({ subject: { name, type: 'protobuf', version: 1, compatibility: 'none' } });
  const audit = await p.kplan('audit', '--format', 'json');
  expect(audit.json.findings).toContainEqual(expect.objectContaining({ code: 'unguarded-subject', resource: name }));
  await p.kplan('import', '--out', 'all');
  // Other tests change the topics meanwhile, and some of those may be in this file.
  const imported = readFileSync(join(p.cwd, 'all/subjects.yaml'), 'utf8');
  p.write({ 'all/subjects.yaml': imported.slice(imported.search(/^subjects:/m)) });
  const { json } = await p.redeclare({}).plan('kafka.yaml', 'all/subjects.yaml');
  expect(json).toMatchObject({ changes: [], findings: [] });
  expect(readFileSync(join(p.cwd, `all/schemas/${name}.proto`), 'utf8')).toContain('string id = 1;');
});

test("a topic's name selects its subjects, and --skip-blocked leaves out a referrer with what it refers to", async () => {
  const topic = uniqueName('around');
  const [money, other] = [`${topic}.money`, `${topic}.other`];
  const declared = {
    topics: {
      [topic]: {
        partitions: 1,
        keySchema: 'other.avsc',
        schema: { file: 'order.avsc', compatibility: 'none', references: { 'shop.Money': money } },
      },
    },
    subjects: { [money]: { file: 'money.avsc', compatibility: 'backward' }, [other]: 'other.avsc' },
  };
  // Apicurio would give this text the references that it had in an earlier run.
  const order = record('Order', { name: 'sum', type: 'shop.Money', doc: topic });
  const p = withRegistry(url, declared, {
    'money.avsc': record('Money', TOTAL),
    'order.avsc': order,
    'other.avsc': record('Other', ID),
  });
  await p.apply();
  p.write({ 'money.avsc': record('Money', TOTAL, ID), 'other.avsc': record('Other', ID, NOTE) });
  expect((await p.plan('--target', topic)).json.changes.map(({ name }) => name)).toEqual([
    `${topic}-key`,
    `${topic}-value`,
  ]);
  const { changes } = (await p.apply('--skip-blocked')).json;
  expect(changes.filter(({ status }) => status === 'applied').map(({ name }) => name)).toEqual([`${topic}-key`, other]);
  expect((await latest(url, `${topic}-value`)).version).toBe(1);
});
