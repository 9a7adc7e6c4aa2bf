import { beforeAll, expect, test } from 'vitest';
import { fakeRegistry } from '../support/fake-registry.ts';
import { httpServer, json } from '../support/http.ts';
import { sharedCluster, uniqueName } from '../support/index.ts';
import { finding, verdicts } from '../support/project.ts';
import { ask, fieldNames, gateway, ID, latest, NOTE, record, TOTAL, withRegistry } from '../support/subjects.ts';

let url = process.env.KPLAN_TEST_REGISTRY ?? '';

beforeAll(async () => {
  if (url && (await ask(url, '/mode')).mode) return undefined;
  const fake = await fakeRegistry();
  url = fake.url;
  return fake.stop;
});

function journalled() {
  const own = uniqueName('subject-journal');
  return { guarded: true, cluster: { lock: own, journal: own } };
}

const register = (name: string, body: object, query = '') =>
  ask(url, `/subjects/${name}/versions${query}`, 'POST', body);

test('a schema that was normalised is found, as is one that was not', async () => {
  const [plain, normal] = [uniqueName('plain'), uniqueName('normal')];
  const schema = '{"type":"object","properties":{"b":{"type":"string"},"a":{"type":"string"}}}';
  await register(plain, { schema, schemaType: 'JSON' });
  await register(normal, { schema, schemaType: 'JSON' }, '?normalize=true');
  const p = withRegistry(url, { subjects: { [plain]: 'a.json', [normal]: 'a.json' } }, { 'a.json': schema });
  expect((await p.plan()).json).toMatchObject({ changes: [], findings: [] });
});

test('a revert is forced, in a context and under an odd name, and a break leaves no level behind', async () => {
  const name = `:.${uniqueName('context')}:a/b +é%`;
  const p = withRegistry(url, { subjects: { [name]: 'a.avsc' } }, { 'a.avsc': record('Order', ID) }, journalled());
  await p.apply();
  const refused = await p.write({ 'a.avsc': record('Order', ID, TOTAL) }).apply();
  expect(finding(refused, 'schema-break').details[0]).toMatch(
    /^The registry says: The field 'total'.*\(READER_FIELD_MISSING_DEFAULT_VALUE\)$/,
  );
  await p.apply('--allow', 'schema-break');
  expect(await ask(url, `/config/${encodeURIComponent(name)}`)).toMatchObject({ error_code: 40408 });
  await p.write({ 'a.avsc': record('Order', ID) }).converge();
  expect([(await latest(url, name)).version, await fieldNames(url, name)]).toEqual([3, ['id']]);
});

test('a soft deletion keeps the ids, numbers go on after it, and a permanent one needs consent', async () => {
  const [name, referrer] = [`${uniqueName('gone')}-value`, uniqueName('referrer')];
  const files = {
    'a.avsc': record('Money', { name: name.replaceAll('-', '_'), type: 'int' }),
    'b.avsc': record('Refund', { name: 'sum', type: 'shop.Money' }),
  };
  const p = withRegistry(url, { subjects: { [name]: 'a.avsc' } }, files);
  await p.apply();
  const { id } = await latest(url, name);
  await p.redeclare({ subjects: { [name]: { deleted: true } } }).converge();
  expect((await ask(url, `/schemas/ids/${id}`)).error_code).toBeUndefined();
  expect(verdicts(await p.redeclare({ subjects: { [name]: { deleted: 'permanent' } } }).plan())).toEqual([
    'blocked schema-loss',
  ]);

  await p
    .redeclare({ subjects: { [name]: 'a.avsc', [referrer]: { file: 'b.avsc', references: { 'shop.Money': name } } } })
    .converge();
  expect((await latest(url, referrer)).references).toMatchObject([{ version: 2 }]);
  await p
    .redeclare({ subjects: { [name]: { deleted: 'permanent' }, [referrer]: { deleted: 'permanent' } } })
    .converge('--allow', 'schema-loss');
  expect(await ask(url, `/schemas/ids/${id}`)).toMatchObject({ error_code: 40403 });
});

test('a break reaches the JSON Schemas that refer to it, and each break has a token of its own', async () => {
  const [inner, outer] = [uniqueName('inner'), uniqueName('outer')];
  // The fake knows a break only by a new entry in `fields`.
  const typed = (type: string) => JSON.stringify({ type, fields: [{ name: type }] });
  const p = withRegistry(
    url,
    { subjects: { [inner]: 'a.json', [outer]: { file: 'b.json', references: { 'a.json': inner } } } },
    { 'a.json': typed('string'), 'b.json': '{"type":"object","properties":{"a":{"$ref":"a.json"}}}' },
    journalled(),
  );
  await p.apply();
  const tokenFor = async (type: string) =>
    (await p.write({ 'a.json': typed(type) }).plan()).json.findings.find(({ resource }) => resource === outer)?.token;
  const [one, other] = [await tokenFor('boolean'), await tokenFor('integer')];
  expect(one).toMatch(/^schema-break:/);
  expect(other).not.toBe(one);
  await p.converge('--allow', 'schema-break');
});

test('Avro that only Java takes is compared all the same: comments, any letters and a wrong default', async () => {
  const name = uniqueName('lax');
  const at = (logicalType: string) => ({ name: 'überfällig', type: { type: 'long', logicalType }, doc: 'http://a/*' });
  await register(name, { schema: record('Order', { ...ID, default: null }, at('timestamp-millis')) });
  const file = (unit: string) => ({ 'a.avsc': `/* A "licence\n */\n${record('Order', ID, at(unit))} // The end` });
  const p = withRegistry(url, { subjects: { [name]: 'a.avsc' } }, file('timestamp-micros'));
  expect(finding(await p.plan(), 'schema-break').details[0]).toContain('field überfällig goes from timestamp-millis');
  await p.write(file('timestamp-millis')).converge();
});

test('a read-only subject is refused at plan time', async () => {
  const name = uniqueName('frozen');
  await register(name, { schema: record('Order', ID) });
  await ask(url, `/mode/${name}`, 'PUT', { mode: 'READONLY' });
  const p = withRegistry(url, { subjects: { [name]: 'a.avsc' } }, { 'a.avsc': record('Order', ID, NOTE) });
  expect(verdicts(await p.plan())).toEqual(['error read-only-subject']);
});

test('a plan of more subjects than fit a page takes four requests, and one without subjects none', async () => {
  const stem = uniqueName('many');
  const names = Array.from({ length: 1010 }, (_, index) => `${stem}-${index}`);
  for (const name of names) await register(name, { schema: record('Order', ID) });
  const counting = await gateway(url);
  const p = withRegistry(counting.url, { topics: { [stem]: { partitions: 1 } } }, { 'a.avsc': record('Order', ID) });
  expect((await p.plan()).json.summary.add).toBe(1);
  expect(counting.seen).toEqual([]);
  p.redeclare({ subjects: Object.fromEntries(names.map((name) => [name, 'a.avsc'])) });
  expect((await p.plan()).json).toMatchObject({ changes: [], findings: [] });
  expect(counting.seen.map((request) => request.replace(/\?.*/, ''))).toEqual([
    'GET /v1/metadata/id',
    ...Array(3).fill('GET /schemas'),
  ]);
});

test('without a journal, a level is lifted only if the files declare it', async () => {
  const name = uniqueName('unrecorded');
  const p = withRegistry(url, { subjects: { [name]: 'a.avsc' } }, { 'a.avsc': record('Order', ID) });
  await p.apply();
  const refused = await p.write({ 'a.avsc': record('Order', ID, TOTAL) }).apply('--allow', 'schema-break');
  expect(finding(refused, 'undeclared-level').hint).toContain('compatibility: backward');
  expect(await fieldNames(url, name)).toEqual(['id']);
  p.redeclare({ subjects: { [name]: { file: 'a.avsc', compatibility: 'backward' } } });
  await p.plan('--allow', 'schema-break', '--out', 'plan.json');
  expect((await p.apply('--plan', 'plan.json')).status).toBe(0);
  expect(await fieldNames(url, name)).toEqual(['id', 'total']);
});

test("a registry that runs on another cluster needs that one's id, and no subject of a shared one counts as unused", async () => {
  const name = `${uniqueName('shared')}-value`;
  const elsewhere = await httpServer(async ({ method, url: path }, response, body) =>
    path === '/v1/metadata/id'
      ? json(response, 200, { scope: { clusters: { 'kafka-cluster': 'theirs' } } })
      : fetch(url + path, { method, headers: { 'content-type': 'application/json' }, body: body || undefined }).then(
          async (reply) => json(response, reply.status, await reply.json()),
        ),
  );
  const { bootstrap } = sharedCluster();
  const planOf = (subject: unknown, registry: object, others = {}) => {
    const declared = { clusters: { dev: { bootstrap, registry }, ...others }, subjects: { [name]: subject } };
    return withRegistry(url, declared, { 'a.avsc': record('Order', ID) });
  };
  const pinned = { url: elsewhere.url, kafkaClusterId: 'theirs' };
  for (const registry of [{ url: elsewhere.url }, { ...pinned, kafkaClusterId: 'third' }])
    expect(verdicts(await planOf('a.avsc', registry).plan())).toEqual(['error wrong-cluster']);
  await planOf('a.avsc', pinned).converge();

  const gone = { deleted: true };
  expect(finding(await planOf(gone, pinned).plan(), 'schema-loss').details.at(-1)).toContain('Other clusters share');
  const twice = planOf(gone, { url }, { prod: { registry: { url: `${url}/` } } });
  expect(verdicts(await twice.plan('-c', 'dev'))).toEqual(['blocked schema-loss']);
  expect(verdicts(await planOf(gone, { url }).plan())).toEqual([]);
});
