import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { child, entriesOf, type YamlNode } from '../../src/files/nodes.ts';
import { readYaml } from '../../src/files/read-yaml.ts';
import { brief, declare } from './declare.ts';

const plain = (node: YamlNode): unknown => {
  if (node.kind === 'scalar') return node.text;
  if (node.kind === 'list') return node.items.map(plain);
  return new Map(Array.from(node.entries, ([key, { value }]) => [key, plain(value)]));
};
const read = (text: string) => readYaml('a.yaml', text);
const root = (text: string) => read(text).documents[0] as YamlNode;

describe('nodes', () => {
  it('keep scalars exactly as written', () => {
    expect(plain(root('[007, 1.10, null, 9223372036854775807, "a\\tb", No]'))).toEqual([
      '007',
      '1.10',
      'null',
      '9223372036854775807',
      'a\tb',
      'No',
    ]);
  });

  it('span their own text, quotes and brackets included', () => {
    const text = 'a: "x" # one\nb: {c: [1, 2, ], # }\n  d: {} }\ne:\n  f: 1\n\ng: []\n';
    const spans = Array.from(entriesOf(root(text)).values(), ({ value }) => text.slice(value.offset, value.end));
    expect(spans).toEqual(['"x"', '{c: [1, 2, ], # }\n  d: {} }', 'f: 1', '[]']);
  });

  it('tell anchors, aliases and merged keys apart', () => {
    const text = 'a: &one {x: 1, y: 1}\nb: &two {y: 2, z: 2}\nc: {<<: [*one, *two], x: 3}\nd: *one\n';
    const document = root(text);
    expect(plain(child(document, 'c') as YamlNode)).toEqual(new Map(Object.entries({ x: '3', y: '1', z: '2' })));
    expect(Array.from(entriesOf(child(document, 'c')).values(), ({ merged }) => Boolean(merged))).toEqual([
      false,
      true,
      true,
    ]);
    expect(child(document, 'a')).toMatchObject({ anchored: true });
    expect(child(document, 'a').alias).toBeUndefined();
    expect(child(document, 'd')?.alias).toEqual({ offset: text.lastIndexOf('*one'), end: text.length - 1 });
  });

  it('leave out empty documents', () => {
    expect(read('---\n# nothing\n---\na: 1\n...\n---\n').documents).toHaveLength(1);
    expect(read('')).toMatchObject({ documents: [], findings: [] });
  });

  it.each(['\n', '\r\n', '\r'])('have the same places with a byte order mark and %j', (lineBreak) => {
    const { findings } = read(`\uFEFF${['a: 1', 'b: 2', 'a: 3'].join(lineBreak)}`);
    expect(brief(findings)).toEqual(['3:1 duplicate: The key a is given twice; the first is at a.yaml:1:1']);
    expect(findings[0]?.excerpt).toBe('a: 3');
  });
});

describe('slips', () => {
  it.each([
    ['a:\n\tb: 1', 'spaces, not tabs'],
    ['a: {b: ${n}}', 'quotes around a value that holds ${…}'],
    ['a: [*.logs]', 'put quotes around it'],
    ['a: 1\nb:\u00a02\nc: 3', 'non-breaking'],
    ['```yaml\na: 1\n```', 'Markdown'],
    ['a: !b', 'put quotes around it'],
    ['a: Note: this', 'a colon and a space'],
    ['pattern: {a}.{b}', 'starts with one of'],
    ['a: 1\n<<<<<<< HEAD\nb: 2\n=======\nb: 3\n', 'merge conflict'],
    ['a: &a [*a]', 'put quotes around it'],
    ['a: {<<: 1}', '<<: *name'],
  ])('%j gets a hint', (text, hint) => {
    expect(read(text).findings).toMatchObject([{ code: 'syntax', hint: expect.stringContaining(hint), source: {} }]);
  });
});

describe('secrets', () => {
  const login = (lines: string) => `clusters:\n  prod:\n${lines.replace(/^/gm, '    ')}\n`;
  it.each([
    login('sasl: {mechanism: plain, password: hunter2, usernam: x}'),
    login('sasl: {pasword: hunter2}'),
    login('sasl: {password:hunter2}'),
    login('sasl: {password: abc,hunter2}'),
    login('sasl: {password: abc,hunter2,hunter2}'),
    login('sasl: {password: "hunter2}'),
    login('sasl: {"password": "hunter2", "x": 1}'),
    login('sasl: {password:\n  hunter2, x: 1}'),
    login('sasl: hunter2'),
    login('sasl: {password: "a${hunter2}"}'),
    login('sasl: {password: "a${env:${hunter2}}"}'),
    login('sasl:\n  password hunter2'),
    login('sasl:\n  pw: hunter2'),
    login('sasl:\n  password: *hunter2'),
    login('sasl:\n  password: !hunter2'),
    login('sasl:\n  password: !hunter2!x y'),
    login('sasl:\n  password: @hunter2'),
    login('sasl:\n  password: a: hunter2'),
    login('sasl:\n  password: {hunter2: 1}'),
    login('sasl:\n  password: abc\nhunter2'),
    login('sasl:\n  password: hunter2\n   username: x'),
    login('sasl:\n  password: hunter2\n  password: hunter2'),
    login('tls:\n  key: |\n    hunter2\n   hunter2'),
    'sasl.jaas.config=Module required username="a" password="hunter2";',
    'principals:\n  User:a:\n    scram: {password: hunter2}',
    'principals: {"User:a": {scram: {passwort: hunter2}}}',
    'x-a: &a hunter2\nprincipals:\n  User:a:\n    scram: {password: *a}',
    'brokers:\n  1: {listener.name.a.ssl.key.password: hunter2}',
    'brokers:\n  1: {ssl.key.password:hunter2}',
    'brokers:\n  1:\n    listener.name.a.plain.sasl.jaas.config: >\n      Module required\n      user_a="hunter2";',
    'brokers:\n  1:\n    ssl.keystore.key:\n      hunter2',
  ])('stay out of the findings on %j', async (text) => {
    const { findings } = await declare(text, 'prod');
    expect(findings).not.toEqual([]);
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });

  it.each([
    'topics:\n  auth.token:\n    partitions: 3',
    'topics:\n  password.resets: {partitions: 3}',
    'clusters:\n  prod:\n    id: MkU3OEVBNTcwNTJENDM2Qk',
    'clusters:\n  prod:\n    sasl: {mechanism: plain, username: ci, password: "${env:PASSWORD}"}',
  ])('are not suspected in %j', (text) => {
    expect(read(text).file.excerpt(text.length)).toBe(text.split('\n').at(-1));
  });
});

describe('fuzzing', () => {
  const options = { seed: 12, numRuns: 1000 };

  it('reads what another library writes as that library reads it', () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.string(),
        fc.string({ unit: fc.constantFrom(...'a \n:#-"\'é') }),
        fc.array(tie('value')),
        fc.dictionary(
          fc.string().filter((key) => key !== '<<'),
          tie('value'),
        ),
      ),
    }));
    fc.assert(
      fc.property(value, fc.constantFrom('block', 'flow'), (data, collectionStyle) => {
        const text = stringify([data, data], { collectionStyle, blockQuote: false, defaultStringType: 'QUOTE_DOUBLE' });
        expect(plain(root(text))).toEqual(parse(text, { schema: 'failsafe', mapAsMap: true }));
      }),
      { ...options, numRuns: 300 },
    );
  });

  it('gives located findings for any damage to a file, and never throws', async () => {
    const sound = `clusters: {a: {vars: {v: x}, drain: [1], sasl: {password: hunter2}}}
x-c: &c {retention.ms: 7d}
profiles: {default: {partitions: 3, overrides: {a: {config: *c}}}}
brokers: {1: {log.cleaner.threads: 2}}
topics:
  \${v}.t:
    config: {<<: *c, cleanup.policy: [compact]}
    placement: {assignment: [[1, 2]]}
    consumers: [{principal: "User:a", group: g}]
principals:
  User:a: {acls: [{allow: [Read], topic: t}], quota: {producer_byte_rate: 1MiB}}
quotas: [{clientId: c}]
manage: {topics: [x.*], prune: true}
policy:
  naming: {pattern: "{a}[.{b}]", values: {b: "t+"}}
  rules: [{name: r, assert: topic.partitions > 1}]
`;
    expect((await declare(sound, 'a')).findings).toEqual([]);
    const piece = fc.constantFrom(
      ...'[]{}:,&*!|>"\'#%-?\\\t\r\n\0( ',
      '',
      '',
      '<<: ',
      '*c',
      '${',
      '\n---\n',
      'null',
      '__proto__',
      ': ',
    );
    const edits = fc.array(fc.tuple(fc.nat(sound.length), fc.nat(6), piece), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const text = changes.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), sound);
        for (const { source, message } of (await declare(text, 'a')).findings) {
          expect(source?.line).toBeGreaterThan(0);
          expect(message).not.toMatch(/undefined|\[object|must be[ ,]*$/);
        }
      }),
      { ...options, numRuns: Number(process.env.KPLAN_FUZZ_RUNS ?? 2000) },
    );
  }, 600_000);
});
