import { expect, test } from 'vitest';
import { planOffline } from '../../src/core/planning/plan.ts';
import { isDoubtful } from '../../src/resources/connector/doubtful.ts';
import { matching } from '../../src/resources/connector/patterns.ts';
import { causeIn, isLiteralSecret } from '../../src/resources/connector/secrets.ts';
import { KINDS } from '../../src/resources/index.ts';
import { kplan, tempFolder } from '../support/index.ts';
import { declare, values } from './declare.ts';

const CLUSTERS =
  'clusters: {dev: {vars: {stage: dev, topic: mine}, connect: {main: {url: "http://127.0.0.1:1", principal: "User:c"}}}}\n';
const read = (connectors: string) => declare(`${CLUSTERS}connectors:\n  ${connectors}`, 'dev');

test("the worker's placeholders stay, and kplan's variables are filled in", async () => {
  const { desired, findings } = await read(`a:
    class: X
    config: {a: "\${env:A}", b: "\${file:/\${stage}/p:k}", c: "\${topic}-\${timestamp}-\${stage}", d: "$\${table}", e: [1, 2], f: 1}
    overrides: {dev: {tasks: 3, config: {f: null}}}`);
  expect(findings).toEqual([]);
  expect(values(desired.connectors.get('a')?.config)).toEqual({
    'connector.class': 'X',
    'tasks.max': '3',
    a: '${env:A}',
    b: '${file:/dev/p:k}',
    c: '${topic}-${timestamp}-dev',
    d: '${table}',
    e: '1,2',
  });
});

test.each([
  ['a/b: {class: X}', 'invalid-name'],
  ['a: {}', 'schema'],
  ['a: {class: X, state: off}', 'schema'],
  ['a: {class: X, connect: other}', 'cluster'],
  ['a: {class: X, topics: ["a.*"]}', 'invalid-name'],
  ['a: {class: X, config: {tasks.max: 2}}', 'schema'],
  ['a: {class: X, config: {file: "${typo}"}}', 'variable'],
  ['a: {class: X, config: {db.password: hush}}', 'secret'],
  ['a: {class: X, config: {url: "mongodb://me:hush@db"}}', 'secret'],
  ['a: {class: X, secrets: {login: hush}}', 'secret'],
  ['a:\n    class: X\n    secrets:\n      login: hush', 'secret'],
  ['a: {class: X, config: {k: v}, secrets: {k: "${env:K}"}}', 'duplicate'],
  ['a: {class: X, renamedFrom: a}', 'rename'],
  ['a: {class: X, renamedFrom: c}\n  b: {class: X, renamedFrom: c}', 'duplicate'],
])('%s is refused', async (entry, code) => {
  const { findings } = await read(entry);
  expect(findings.map((finding) => finding.code)).toEqual([code]);
  expect(JSON.stringify(findings)).not.toContain('hush');
});

test.each([
  ['db.password', '${file:/p:k}', false],
  ['sasl.jaas.config', 'M required username="u" password="${env:P}";', false],
  ['sasl.jaas.config', 'M required username="${env:U}" password="p";', true],
  ['url', 'mongodb://${env:U}:${env:P}@db', false],
  ['url', 'mongodb://${env:U}:p@db', true],
  ['url', 'jdbc:x://db:5432/a?user=u&password=p', true],
  ['url', 'https://host:8443/a@b', false],
  ['headers', 'Authorization: Bearer abcdefgh123', true],
  ['headers', 'Accept:text/plain|X-API-Key:abc123', true],
  ['headers', 'Authorization: Token abc123', true],
  ['headers', 'Authorization: Token ${env:T}, X-Auth-Token:${env:T}', false],
  ['renames', 'password:pwd,token:t', false],
  ['keyfile', '{"private_key": "x"}', true],
  ['key.converter', 'org.apache.StringConverter', false],
])('whether %s: %s is a secret', (key, value, expected) => {
  expect(isLiteralSecret(key, value)).toBe(expected);
});

test.each([
  ['unlisted', 'hush', true],
  ['unlisted', '30000', false],
  ['unlisted', '${file:/p:k}', false],
  ['unlisted', 'io.example.format.JsonFormat', false],
  ['table', 'orders_2024_eu_west', false],
  ['table', 'https://hooks.example/T1/a8Kq0ZpL3mN7xW2v', true],
  ['http.auth', 'me:hush', true],
  ['http.auth', '123456', true],
  ['transforms.route.replacement', 'orders-$1', false],
  ['topics', '3f2504e0-4f89-11d3-9a0c-0305e82c3301', false],
])('whether a live %s of %s is doubtful', (key, value, expected) => {
  expect(isDoubtful(key, value, new Set(['table', 'http.auth']))).toBe(expected);
});

test.each([
  ['', ['protected']],
  [', protect: true', []],
])('a protected connector that is renamed with "%s" finds %j', async (more, codes) => {
  const entries = ['a: {class: S, protect: true}', `b: {class: S, renamedFrom: a${more}}`];
  const [old, now] = await Promise.all(entries.map((text) => declare(`connectors: {${text}}`)));
  const { findings } = await planOffline(KINDS, old.desired, now.desired, Date.now());
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test('the cause of a failure is the deepest one, without a secret', () => {
  const trace =
    'a.b.ConnectException: Exiting\n\tat a.B.c(B.java:1)\nCaused by: java.sql.SQLException: Denied for s3cr3t\n';
  expect(causeIn(trace, new Map([['password', 'other']]))).toBe('SQLException: Denied for s3cr3t');
  for (const value of ['s3cr3t', 'u:s3cr3t', '${env:P}', '*****'])
    expect(causeIn(trace, new Map([['password', value]]))).toMatch(/^SQLException; its message is not shown/);
});

test('grants follow from what a connector reads and writes, unless it has a login of its own', async () => {
  const { desired } = await read(`a: {class: S, topics: [in], config: {errors.deadletterqueue.topic.name: dead}}
  b: {class: DbSource, config: {topic.prefix: db.}}
  c: {class: S, topics: [own], secrets: {consumer.override.sasl.jaas.config: "\${env:J}"}}`);
  expect(desired.access.grants.map(({ value: acl }) => `${acl.operation} ${acl.pattern} ${acl.resourceName}`)).toEqual([
    'Read literal in',
    'Write literal dead',
    'Read literal connect-a',
    'Write prefixed db.',
  ]);
});

test.each([
  ['a: {class: S, topics: [y, x], tasks: 2}', []],
  ['b: {class: S, topics: [x, y], renamedFrom: a}', []],
  ['a: {class: S, topics: [x]}', ['pipeline-stop']],
  ['b: {class: S, topics: [x, y], renamedFrom: a, state: stopped}', ['pipeline-stop']],
  ['b: {class: S, topics: [x, y]}', ['replay', 'skip', 'unmanaged']],
  ['a: {class: DbSource}', ['pipeline-stop']],
])('without a cluster, an edit to %s finds %j', async (entry, losses) => {
  const [old, now] = await Promise.all(
    ['a: {class: S, topics: [x, y]}', entry].map((text) => declare(`connectors: {${text}}`)),
  );
  const { findings } = await planOffline(KINDS, old.desired, now.desired, Date.now());
  expect(findings.map(({ code }) => code)).toEqual(losses);
});

test("a team cannot rename another team's connector", async () => {
  const cwd = tempFolder({
    'kafka.yaml': 'policy: {teams: {a: {folder: a, owns: {connectors: [a-*]}}}}',
    'a/kafka.yaml': 'connectors: {a-1: {class: X, renamedFrom: b-1}}',
  });
  const { json } = await kplan(['validate', '.', '--format', 'json'], { cwd });
  expect(json.findings.map(({ code, resource }) => `${code} ${resource}`)).toEqual(['fence b-1']);
});

test.each([
  ['kafka.strimzi.io/v1', 'strimzi.io/cluster', 'class: S, pause: true'],
  ['kafka.jikkou.io/v1beta1', 'kafka.jikkou.io/connect-cluster', 'connectorClass: S, state: PAUSED'],
])('a KafkaConnector of %s is converted, without its secret', async (apiVersion, label, spec) => {
  const input = `apiVersion: ${apiVersion}
kind: KafkaConnector
metadata: {name: out, labels: {${label}: main}}
spec:
  config:
    topics: a, b
    path: \${secrets:ns/db:path}
    db.password: hush
  tasksMax: 2
  ${spec.replace(', ', '\n  ')}`;
  const { stdout, stderr } = await kplan(['convert', '-'], { input });
  expect(stdout).toContain(`connectors:
  out:
    connect: main
    class: S
    topics: [a, b]
    tasks: 2
    state: paused
    config:
      path: \${secrets:ns/db:path}
    secrets:
      db.password: \${env:OUT_DB_PASSWORD}
`);
  expect(stdout + stderr).not.toContain('hush');
});

test.each(['pay\\..*', 'pays?', 'pay|ab', '^pay\\.(in|out)', 'pa{1,2}y', '.*t', 'p+ay.*', 'pay[.]in'])(
  'the pattern %s takes in just the topics that it matches',
  (pattern) => {
    const topics = ['pays', 'pay.out', 'ab', 'pay', 'paay', 'pay.in', 'ppay', 'pay-in', 'z'];
    const expected = topics.filter((topic) => new RegExp(`^(?:${pattern})$`).test(topic)).sort();
    expect(matching(pattern, topics)).toEqual(expected);
  },
);
