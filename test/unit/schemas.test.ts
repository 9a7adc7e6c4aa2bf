import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import avsc from 'avsc';
import { describe, expect, it } from 'vitest';
import type { Change } from '../../src/core/plan.ts';
import { parseDeclaration } from '../../src/files/declaration.ts';
import { projectOf } from '../../src/project/project.ts';
import { parseAvro, resolveAvro } from '../../src/resources/subject/avro.ts';
import { subjectDependency } from '../../src/resources/subject/dependency.ts';
import { type Compatibility, loosens } from '../../src/resources/subject/levels.ts';
import { REFERENCES } from '../../src/resources/subject/state.ts';
import { faultIn } from '../../src/resources/subject/syntax.ts';
import { fingerprint, isPlainlySame, layoutOf } from '../../src/resources/subject/text.ts';
import { kplan, tempFolder } from '../support/commands.ts';
import { type Files, ROOT } from '../support/files.ts';

const holding = (type: unknown, more = {}) =>
  JSON.stringify({ type: 'record', name: 'R', fields: [{ name: 'a', type, ...more }] });
const resolved = (reader: string, writer: string) => resolveAvro(parseAvro([reader]), parseAvro([writer]));

describe('Avro', () => {
  const suit = (symbols: string[], more = {}) => ({ type: 'enum', name: 'Suit', symbols, ...more });
  const types = [
    ...['null', 'int', 'long', 'double', 'string', 'bytes', ['null', 'int'], ['null', 'long', 'string'], ['null', 'R']],
    ...[suit(['A']), suit(['A', 'B']), suit(['A'], { default: 'A' })],
    ...[4, 8].map((size) => ({ type: 'fixed', name: 'Hash', size })),
    ...['int', 'long'].flatMap((inner) => [
      { type: 'array', items: inner },
      { type: 'map', values: inner },
    ]),
  ];

  it('is judged as the resolver of avsc reads it, for every pair of types', () => {
    const reads = (reader: string, writer: string) => {
      try {
        return Boolean(avsc.Type.forSchema(JSON.parse(reader)).createResolver(avsc.Type.forSchema(JSON.parse(writer))));
      } catch {
        return false;
      }
    };
    const schemas = types.map((type) => holding(type));
    const pairs = schemas.flatMap((reader) => schemas.map((writer) => [reader, writer]));
    expect(
      pairs.filter(([reader, writer]) => reads(reader, writer) !== (resolved(reader, writer).unreadable.length === 0)),
    ).toEqual([]);
  });

  it('follows an alias, and takes a default of any branch', () => {
    expect(resolved(holding('int', { name: 'b', aliases: ['a'] }), holding('int')).unreadable).toEqual([]);
    expect(resolved(holding(['string', 'null'], { name: 'b', default: null }), holding('int')).unreadable).toEqual([]);
    expect(resolved(holding('int', { name: 'constructor' }), holding('int')).unreadable).toHaveLength(1);
  });

  const time = (logicalType: string, type = 'long') => ({ type, logicalType });
  const decimal = (scale: number, precision = 9) => ({ type: 'bytes', logicalType: 'decimal', scale, precision });
  it.each([
    [['null', time('timestamp-millis')], ['null', time('timestamp-micros')], 1],
    [{ type: 'array', items: time('date', 'int') }, { type: 'array', items: time('timestamp-millis') }, 1],
    [decimal(2), decimal(3), 1],
    ['bytes', decimal(2), 1],
    [decimal(2), decimal(2, 12), 0],
    ['long', time('timestamp-millis'), 0],
    [time('timestamp-millis'), 'long', 1],
  ])('counts what is misread from %j to %j', (before, after, count) => {
    expect(resolved(holding(after), holding(before)).misread).toHaveLength(count);
  });
});

it.each([
  [
    'avro',
    holding('long', { default: 1 }).replace(':1', ':9007199254740993'),
    holding('long', { default: 1 }).replace(':1', ':9007199254740992'),
  ],
  ['avro', holding('int', { doc: 'a b' }), holding('int', { doc: 'a  b' })],
  [
    'avro',
    JSON.stringify({
      type: 'record',
      name: 'a.R',
      fields: [{ name: 'a', type: { type: 'fixed', name: 'F', namespace: '', size: 1 } }],
    }),
    holding({ type: 'fixed', name: 'F', size: 1 }).replace('"R"', '"a.R"'),
  ],
  ['protobuf', 'message A { int32 a = 1; message B {} }', 'message A { message B { int32 a = 1; } }'],
  ['protobuf', 'message A {} message B {}', 'message B {} message A {}'],
  ['json', '{"const": 1}', '{"const": "1"}'],
  ['protobuf', 'option a = "x//y";', 'option a = "x//z";'],
] as const)(
  'two %s schemas that differ slightly stay apart, and each is the same as its layout',
  (type, text, other) => {
    expect(isPlainlySame({ type, text }, other)).toBe(false);
    expect(isPlainlySame({ type, text }, layoutOf({ type, text }))).toBe(true);
  },
);

it.each([
  ['backward', 'full', false],
  ['none', 'forward', false],
  ['backward', 'forward', true],
  ['backward-transitive', 'full', true],
  ['full', 'backward-transitive', true],
] as [Compatibility, Compatibility, boolean][])('from %s to %s loosens: %s', (before, after, expected) => {
  expect(loosens(before, after)).toBe(expected);
});

it.each([
  ['avro', '{\n"type": "record",\n"name": oops\n}', 3],
  ['avro', '{\n"type": "record",\n', 2],
  ['avro', '{"type": "record", "name": "R",\n"fields": [\n{"name": "a", "type": "strng"}]}', 3],
  [
    'avro',
    '{"type": "record", "name": "R", "doc": "total",\n"fields": [\n{"name": "total", "type": "int", "default": "x"}]}',
    3,
  ],
  ['avro', '{\n"type": null}', 2],
  ['json', '{"type": "service_account"}', 1],
  ['protobuf', 'syntax = "proto3";\nmessage A {\n  string a 1;\n}', 3],
] as const)('a fault in %s is found at its line: %j', (type, text, line) => {
  expect(text.slice(0, faultIn({ type, text }, [])?.offset ?? 1e9).split('\n')).toHaveLength(line);
  expect(faultIn({ type, text }, [])).toBeDefined();
});

// A journal holds these. With another digest, every schema that was applied would look changed by hand.
it('keeps the digests of schemas', () => {
  expect([holding('int'), '{"type":"object"}', 'message A {}'].map(fingerprint)).toMatchInlineSnapshot(`
    [
      "sha256-e399bdf8fb86",
      "sha256-ff419ebbeba4",
      "sha256-9f3364bf9c58",
    ]
  `);
});

describe('files', () => {
  const load = (folder: string, names: string[]) =>
    projectOf(
      parseDeclaration(
        names.map((name) => ({ name, path: join(folder, name), text: readFileSync(join(folder, name), 'utf8') })),
      ),
      {},
    );
  const codes = async (files: Files, prepare = (_: string) => {}) => {
    const folder = tempFolder({ 'repo/.git/HEAD': '', ...files });
    prepare(folder);
    return (
      await load(
        folder,
        Object.keys(files).filter((name) => name.endsWith('.yaml')),
      )
    ).findings.map(({ code }) => code);
  };
  const naming = (path: string) => ({ 'repo/kafka/kafka.yaml': `subjects: {a: "${path}"}` });

  it.each([
    ['../a.avsc', { 'repo/a.avsc': '"int"' }, []],
    ['../../a.avsc', { 'a.avsc': '"int"' }, ['input']],
    ['../.private/a.json', { 'repo/.private/a.json': '{}' }, ['input']],
    ['notes.txt', { 'repo/kafka/notes.txt': '' }, ['schema']],
    ['missing.avsc', {}, ['input']],
    ['a.avsc', { 'repo/kafka/a.avsc': ' '.repeat(2 ** 20 + 1) }, ['limit']],
  ])('%s is read only if it is a schema of the repository', async (path, files, expected) => {
    expect(await codes({ ...naming(path), ...files })).toEqual(expected);
  });

  it('refuses a link to another kind of file, a circle of references, and a schema of another team', async () => {
    const link = (folder: string) => symlinkSync('notes.txt', join(folder, 'repo/kafka/a.avsc'));
    expect(await codes({ ...naming('a.avsc'), 'repo/kafka/notes.txt': '"int"' }, link)).toEqual(['input']);
    const circle = 'subjects: {a: {file: a.avsc, references: {B: b}}, b: {file: a.avsc, references: {A: a}}}';
    expect(await codes({ 'repo/kafka.yaml': circle, 'repo/a.avsc': '"int"' })).toEqual(['schema-reference']);
    const teams = {
      'repo/policy.yaml': 'policy: {teams: {a: {folder: a, owns: {topics: [a]}}, b: {folder: b}}}',
      'repo/b/b.avsc': '"int"',
    };
    expect(await codes({ ...teams, 'repo/a/a.yaml': 'topics: {a: {schema: ../b/b.avsc}}' })).toEqual(['fence']);
  });

  it("lets a team declare its own topic's subjects, and no others", async () => {
    const cwd = tempFolder({
      'policy.yaml': 'policy: {teams: {a: {folder: a, owns: {topics: [a]}}}}',
      'a/a.yaml': 'topics: {a: {schema: a.avsc}}\nsubjects: {a-key: a.avsc, b-value: a.avsc}',
      'a/a.avsc': '"int"',
    });
    const { findings } = (await kplan(['validate', '.', '--format', 'json'], { cwd })).json;
    expect(findings).toMatchObject([{ code: 'fence', message: expect.stringContaining('b-value') }]);
  });
});

it("converts Jikkou's subjects, with their schemas", async () => {
  const subject = (name: string, spec: object) =>
    JSON.stringify({
      apiVersion: 'schemaregistry.jikkou.io/v1beta2',
      kind: 'SchemaRegistrySubject',
      metadata: { name },
      spec,
    });
  const references = [{ name: 'R', subject: 'money', version: 1 }];
  const cwd = tempFolder({
    'in.yaml': [
      subject('money', { schemaType: 'AVRO', compatibilityLevel: 'FULL_TRANSITIVE', schema: { $ref: 'r.avsc' } }),
      subject('list', { schema: '{"type": "array", "items": "R"}', references }),
    ].join('\n---\n'),
    'r.avsc': holding('int'),
  });
  const { files } = JSON.parse(
    (await kplan(['convert', 'in.yaml', '--out', 'out', '--format', 'json'], { cwd })).stdout,
  );
  expect(Object.keys(files)).toEqual(['subjects.yaml', 'schemas/list.avsc', 'schemas/money.avsc']);
  expect(files['subjects.yaml']).toMatch(/subject: money\s+version: 1[\s\S]*compatibility: full-transitive/);
  expect((await kplan(['convert', 'in.yaml'], { cwd })).stderr).toContain('This leaves out 2 subjects');
});

it('loads no library for schemas unless the files have a subject', async () => {
  const spy = "process.on('exit', () => console.error(Object.keys(require.cache).join()));";
  const cwd = tempFolder({
    'spy.cjs': spy,
    'topics.yaml': 'topics: {a: {}}',
    'subjects.yaml': 'subjects: {a: {deleted: true}}',
  });
  const loads = async (file: string) =>
    (await kplan(['validate', file], { cwd, env: { NODE_OPTIONS: '--require ./spy.cjs' } })).stderr.includes(
      join(ROOT, 'dist/lib-avsc'),
    );
  expect([await loads('topics.yaml'), await loads('subjects.yaml')]).toEqual([false, true]);
});

it('leaves out a whole chain of references with the subject at its start', () => {
  const referring = (name: string, to: string): Change => ({
    kind: 'subject',
    name,
    action: 'create',
    fields: [{ path: REFERENCES.path('type'), before: null, after: `${to}@1` }],
  });
  const own = [referring('c', 'b'), referring('b', 'a'), referring('d', 'other')];
  const neededBy = subjectDependency([referring('a', 'other')], own);
  expect(own.map((change) => neededBy(change)?.name)).toEqual(['b', 'a', undefined]);
});
