import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { convert } from '../../src/convert/index.ts';
import type { KplanError } from '../../src/core/finding.ts';
import type { Finding } from '../../src/core/plan.ts';
import { readYaml } from '../../src/files/read-yaml.ts';
import { validateDeclaration } from '../../src/project/validate.ts';
import { emitFile } from '../../src/project/write-inventory.ts';
import { TOPIC_CONFIGS } from '../../src/resources/config/topic-keys.ts';
import { kplan, ROOT, tempFolder } from '../support/index.ts';
import { declaration, declare, values } from './declare.ts';

type Texts = Record<string, string>;
const places = (findings: readonly Finding[]) => findings.map(({ code, source }) => `${code} ${source?.line}`);

function run(input: string | Texts, from?: string) {
  const texts = Object.entries(typeof input === 'string' ? { 'in.yaml': input } : input);
  const files = new Map(texts.map(([name, text]) => [name, readYaml(name, text)]));
  const paths = { open: (name: string) => files.get(name) ?? readYaml(name, ''), relocate: (path: string) => path };
  const { inventories, findings } = convert([...files.values()], paths, from);
  return { yaml: emitFile(inventories), findings, said: places(findings) };
}

function refusal(input: string | Texts, from?: string) {
  try {
    return expect.unreachable(run(input, from).yaml);
  } catch (cause) {
    return (cause as KplanError).findings ?? expect.unreachable(String(cause));
  }
}

async function grants(yaml: string, cluster?: string) {
  const { desired, findings } = await declare(yaml, cluster);
  expect(findings).toEqual([]);
  const lines = desired.access?.grants.map(({ value: acl }) => {
    const name = acl.resourceName + (acl.pattern === 'prefixed' ? '…' : '');
    return `${acl.principal} ${acl.permission} ${acl.operation} ${acl.resourceType} ${name} ${acl.host}`;
  });
  return lines?.sort();
}

const strimzi = (kind: string, metadata: string, spec: string) =>
  `apiVersion: kafka.strimzi.io/v1\nkind: ${kind}\nmetadata: ${metadata}\nspec: ${spec}\n---\n`;
const jikkou = (kind: string, metadata: string, spec: string) =>
  `apiVersion: kafka.jikkou.io/v1\nkind: ${kind}\nmetadata: ${metadata}\nspec: ${spec}\n---\n`;

describe('Strimzi', () => {
  test('a topic keeps its real name, notes and exact values', () => {
    const metadata = '{name: a, namespace: n, annotations: {example.com/description: Paid}, labels: {team: billing}}';
    const config = '{retention.ms: 6.048e+08, flush.ms: 9223372036854775807, cleanup.policy: [delete, compact]}';
    const { yaml, said } = run(
      strimzi('KafkaTopic', metadata, `{topicName: "007", partitions: "3", config: ${config}}`),
    );
    expect(yaml).toBe(`topics:
  "007":
    description: Paid
    owner: billing
    labels:
      team: billing
    partitions: 3
    config:
      cleanup.policy: compact,delete
      flush.ms: "9223372036854775807"
      retention.ms: 7d
`);
    expect(said).toEqual([]);
  });

  test('unmanaged, paused and younger resources are left out, and said to be', () => {
    const { yaml, said } = run(
      strimzi('KafkaTopic', '{name: new, creationTimestamp: "2025-01-01T00:00:00Z"}', '{topicName: a, partitions: 9}') +
        strimzi('KafkaTopic', '{name: a, creationTimestamp: "2024-01-01T00:00:00Z"}', '{partitions: 2}') +
        strimzi('KafkaTopic', '{name: b, annotations: {strimzi.io/managed: "false"}}', '{}') +
        strimzi('KafkaTopic', '{name: c, annotations: {strimzi.io/pause-reconciliation: "true"}}', '{}'),
    );
    expect(yaml).toBe('topics:\n  a:\n    partitions: 2\n');
    expect(said).toEqual(['not-converted 11', 'not-converted 1']);
  });

  test('users of different clusters do not get each other’s grants', async () => {
    const user = (cluster: string, type: string, acl: string) =>
      strimzi(
        'KafkaUser',
        `{name: app, labels: {strimzi.io/cluster: ${cluster}}}`,
        `{authentication: {type: ${type}}, authorization: {acls: [${acl}]}, quotas: {producerByteRate: 1048576}}`,
      );
    const { yaml } = run(
      user('east', 'tls', '{resource: {type: topic, name: a., patternType: prefix}, operation: Read}') +
        user('west', 'scram-sha-512', '{resource: {type: cluster}, operations: [Alter], type: deny, host: 10.0.0.1}'),
    );
    expect(await grants(yaml, 'east')).toEqual(['User:CN=app allow Read topic a.… *']);
    expect(await grants(yaml, 'west')).toEqual(['User:app deny Alter cluster kafka-cluster 10.0.0.1']);
    expect(yaml).toContain('producer_byte_rate: 1MiB');
  });
});

describe('Jikkou', () => {
  test('a ConfigMap wins over inline configs, and -1 leaves a count to the broker', async () => {
    const { yaml, said } = run({
      'a.yaml': jikkou(
        'KafkaTopic',
        '{name: a}',
        '{partitions: -1, configs: {retention: {ms: 1}, flush.ms: 5}, configMapRefs: [m]}',
      ),
      'b.yaml': 'apiVersion: core.jikkou.io/v1\nkind: ConfigMap\nmetadata: {name: m}\ndata: {retention.ms: 2}',
    });
    const topic = (await declare(yaml)).desired.topics.get('a');
    expect([topic?.partitions, values(topic?.config)]).toEqual([undefined, { 'flush.ms': '5', 'retention.ms': '2' }]);
    expect(said).toEqual(['not-converted 4']);
  });

  test('a deletion stays one, is announced, and reaches no further than it did', () => {
    const doomed = (name: string) => `{name: "${name}", annotations: {jikkou.io/delete: true}}`;
    const { yaml, said } = run(
      jikkou('KafkaTopic', doomed('a'), '{partitions: 3}') +
        jikkou(
          'KafkaPrincipalAuthorization',
          doomed('User:x'),
          '{acls: [{resource: {type: cluster}, operations: [ALTER]}]}',
        ) +
        jikkou('KafkaUser', doomed('y'), '{}'),
    );
    expect(yaml).toBe('topics:\n  a:\n    deleted: true\n\nprincipals:\n  User:x:\n    acls: []\n');
    expect(said).toEqual(['deletion 3', 'not-converted 11', 'deletion 8']);
  });

  test('a principal whose grants are all regular expressions is not taken over', () => {
    const acls = '{acls: [{resource: {type: topic, pattern: "a.*", patternType: MATCH}, operations: [READ]}]}';
    const { yaml, said } = run(
      jikkou('KafkaTopic', '{name: a}', '{}') + jikkou('KafkaPrincipalAuthorization', '{name: "User:x"}', acls),
    );
    expect([yaml, said]).toEqual(['topics:\n  a: {}\n', ['not-converted 9']]);
  });

  test('an allow is not converted without the deny that narrows it', () => {
    const allow = '{resource: {type: topic, pattern: "*"}, operations: [READ]}';
    const deny = '{type: DENY, resource: {type: topic, pattern: "pii.*", patternType: MATCH}, operations: [READ]}';
    const { yaml, said } = run(
      jikkou('KafkaTopic', '{name: a}', '{}') +
        jikkou('KafkaPrincipalAuthorization', '{name: "User:x"}', `{acls: [${allow}, ${deny}]}`),
    );
    expect([yaml, said]).toEqual(['topics:\n  a: {}\n', ['not-converted 9']]);
  });

  test('users whose names differ only in punctuation do not share a password', () => {
    const user = (name: string) => jikkou('KafkaUser', `{name: ${name}}`, '{authentications: [{type: scram-sha-512}]}');
    expect(run(user('a.b') + user('a-b')).yaml.match(/KAFKA\w+/g)).toEqual([
      'KAFKA_USER_A_B_PASSWORD_2',
      'KAFKA_USER_A_B_PASSWORD',
    ]);
  });

  test('a mis-indented config is reported at its line', () => {
    const { findings } = run(jikkou('KafkaTopic', '{name: a}', '\n  configs:\n  cleanup.policy: compact'));
    expect(findings).toMatchObject([
      { level: 'warning', source: { line: 6 }, hint: expect.stringContaining('indentation') },
    ]);
  });

  test('default quota entities stay defaults', () => {
    const quota = (type: string) =>
      jikkou('KafkaClientQuota', '{}', `{type: ${type}, configs: {requestPercentage: 12.5}}`);
    expect(run(quota('USERS_DEFAULT') + quota('USER_ALL_CLIENTS, entity: {user: u}')).yaml).toBe(`quotas:
  - {defaultUser: true, request_percentage: 12.5}
  - {user: u, defaultClient: true, request_percentage: 12.5}
`);
  });
});

describe('kafka-gitops', () => {
  test('services and roles expand to exactly the ACLs that it made', async () => {
    const { yaml } = run(`services:
  app: {type: application, principal: "User:a", produces: ["x*"], consumes: ["\${y}"]}
  sink: {type: kafka-connect, principal: "User:c", storage-topics: {status: s}, connectors: {one: {consumes: [y]}}}
users:
  ann: {principal: "User:ann", roles: [WRITER]}
customUserAcls:
  ann: {no: {name: z, type: TOPIC, pattern: PREFIXED, operation: WRITE, permission: DENY}}
`);
    expect(await grants(yaml)).toEqual([
      'User:a allow Read group app *',
      'User:a allow Read topic ${y} *',
      'User:a allow Write topic x* *',
      'User:ann allow Write topic * *',
      'User:ann deny Write topic z… *',
      'User:c allow Read group connect-one *',
      'User:c allow Read group sink *',
      ...['connect-configs-sink', 'connect-offsets-sink', 's', 'y'].map((name) => `User:c allow Read topic ${name} *`),
      ...['connect-configs-sink', 'connect-offsets-sink', 's'].map((name) => `User:c allow Write topic ${name} *`),
    ]);
  });

  test('an included file is read once, with the state file’s defaults, and nothing is pruned', () => {
    const { yaml, findings } = run({
      'state.yaml':
        'settings: {files: {topics: t.yaml}, topics: {defaults: {replication: 2}, blacklist: {prefixed: [tmp]}}}',
      't.yaml': 'topics: {a: {partitions: 4}}',
    });
    expect(yaml).toBe('topics:\n  a:\n    partitions: 4\n    replicationFactor: 2\n');
    expect(findings).toMatchObject([{ code: 'ownership', hint: expect.stringContaining('except: ["tmp*"]') }]);
  });
});

describe('topicctl and kdef', () => {
  test('retention, placement and rounding follow topicctl, and its kept overrides are pointed out', () => {
    const { yaml, said } = run(`meta: {name: a, cluster: c, description: "Costs $5 or \${x}"}
spec:
  retentionMinutes: 90
  settings: {min.cleanable.dirty.ratio: 0.126}
  placement: {strategy: static, staticAssignments: [[1, 2], [2, 3]]}
`);
    expect(yaml).toBe(`topics:
  a:
    description: Costs $5 or $\${x}
    config:
      min.cleanable.dirty.ratio: 0.13
      retention.ms: 90m
    placement:
      assignment:
        - [1, 2]
        - [2, 3]
`);
    expect(said).toEqual(['not-converted 4', 'ownership 1']);
  });

  test('a kdef export keeps each value that the brokers’ defaults could replace', () => {
    const defaults = [...TOPIC_CONFIGS].flatMap(([key, entry]) =>
      entry.default === undefined ? [] : [[key, entry.default]],
    );
    const configs = { ...Object.fromEntries(defaults), 'message.format.version': '2.8-IV1' };
    const definition = {
      apiVersion: 'v1',
      kind: 'topic',
      metadata: { name: 'a' },
      spec: { configs, deleteUndefinedConfigs: true },
    };
    const { yaml, said } = run(JSON.stringify([{ id: 'a', definition }]));
    expect(said).toEqual(['ownership 1']);
    expect(yaml).toMatch(/cleanup.policy: delete\n.*min.insync.replicas: 1\n.*retention.ms: 7d\n/s);
    expect(yaml).not.toMatch(/throttled|format.version|downconversion|remote.storage/);
  });
});

test.each([
  jikkou('KafkaUser', '{name: u}', '{authentications: [{type: scram-sha-512, password: hunter2}]}'),
  'meta: {name: c}\nspec: {bootstrapAddrs: [b:1], sasl: {enabled: true, mechanism: PLAIN, username: u, password: hunter2}}',
  'seedBrokers: [b:1]\nsasl: {method: scram-sha-256, user: u, pass: hunter2}',
  'apiVersion: v1\nkind: broker\nmetadata: {name: "1"}\nspec: {configs: {listener.name.a.ssl.key.password: hunter2}}',
])('a password becomes a reference: %#', async (text) => {
  const converted = run(text);
  expect(JSON.stringify(converted)).not.toContain('hunter2');
  expect(converted.yaml).toMatch(/password: \$\{env:KAFKA_\w+\}/);
  expect((await validateDeclaration(declaration(converted.yaml), {})).findings).toEqual([]);
});

test.each([
  ['template 4', 'helm template', strimzi('KafkaTopic', '{name: a}', '{{ toYaml .Values.spec }}')],
  ['template 3', 'helm template', strimzi('KafkaTopic', '{name: "{{ .Release.Name }}"}', '{}')],
  ['template 1', 'envsubst', 'meta: {name: $TEAM.a}\nspec: {partitions: 1}'],
  [
    'template 3',
    'oc process',
    'kind: Template\nobjects:\n- {apiVersion: kafka.strimzi.io/v1, kind: KafkaTopic, metadata: {name: "${N}"}}',
  ],
  ['unknown-format 1', 'kplan import', 'resource "kafka_topic" "a" {\n  name = "a"\n}'],
  ['unknown-format 1', 'kplan import', 'context: shop\nprojects: [{name: a}]'],
  ['unknown-format 1', 'kplan validate', 'topics: {a: {replicationFactor: 3}}'],
  ['duplicate 8', 'Keep the one', strimzi('KafkaTopic', '{name: a}', '{}').repeat(2)],
  ['invalid-config 4', '7d', strimzi('KafkaTopic', '{name: a}', '{config: {retention.ms: soon}}')],
  ['schema 2', 'Did you mean KafkaTopic?', strimzi('KafkaTopics', '{name: a}', '{}')],
  ['schema 1', 'User:billing', 'services: {a: {type: application}}'],
  ['empty undefined', 'Name the files', '# nothing'],
])('refuses with %s and says %s', (place, hint, text) => {
  const findings = refusal(text);
  expect([places(findings), findings[0]?.hint]).toEqual([[place], expect.stringContaining(hint)]);
});

test('--from refuses the files of another tool', () => {
  expect(refusal(strimzi('KafkaTopic', '{name: a}', '{}'), 'kdef')[0]?.message).toContain('strimzi, not of kdef');
});

describe('the command', () => {
  const topics = (...names: string[]) => names.map((name) => strimzi('KafkaTopic', `{name: ${name}}`, '{}')).join('');

  test('--out splits by prefix, and writes nothing where one file is in the way', async () => {
    const cwd = tempFolder({ 'in.yaml': topics('Sales.a', 'sales.b', 'hr-c', 'solo'), 'taken/sales.yaml': '# mine' });
    expect((await kplan(['convert', 'in.yaml', '--out', 'kafka'], { cwd })).status).toBe(0);
    expect(readdirSync(join(cwd, 'kafka'))).toEqual(['hr.yaml', 'sales.yaml', 'topics.yaml']);
    expect((await kplan(['validate', '--format', 'json'], { cwd })).json.checked?.topics).toBe(4);

    const refused = await kplan(['convert', 'in.yaml', '--out', 'taken'], { cwd });
    expect([refused.status, readdirSync(join(cwd, 'taken'))]).toEqual([1, ['sales.yaml']]);
    expect(readFileSync(join(cwd, 'taken/sales.yaml'), 'utf8')).toBe('# mine');
  });

  test('what would not validate is refused at its source', async () => {
    const result = await kplan(['convert', '-'], { input: topics('a.b', 'a+b') });
    expect([result.status, result.stdout]).toEqual([1, '']);
    expect(result.stderr).toMatch(/invalid-name[\s\S]*<stdin>:8/);
  });

  test('paths in and beside the files keep pointing at the same things', async () => {
    const cwd = tempFolder({
      'old/cluster.yaml':
        'meta: {name: c}\nspec: {bootstrapAddrs: [b:1], tls: {enabled: true, caCertPath: certs/ca.pem}}',
      'old/state.yaml': 'settings: {files: {topics: sub/t.yaml}}',
      'old/sub/t.yaml': 'topics: {a: {partitions: 4}}',
    });
    expect((await kplan(['convert', 'old', '--out', 'new'], { cwd })).stderr).toContain('Converted 1 topic');
    expect(readFileSync(join(cwd, 'new/clusters.yaml'), 'utf8')).toContain('ca: ../old/certs/ca.pem');
  });
});

const CORPUS = join(ROOT, '../shared/corpus');
const REFUSED: [RegExp, string][] = [
  [/resource-template/, 'template'],
  [/principal-role|confluent-cloud-state/, 'empty'],
  [/confluent-cloud-(services|users)|missing-principal|acl-multi/, 'schema'],
  [/applier-foo/, 'duplicate'],
];

test.skipIf(!existsSync(CORPUS))('real files convert to valid YAML with all their topics, or are refused', async () => {
  const rows = readFileSync(join(CORPUS, 'SOURCES.tsv'), 'utf8')
    .split('\n')
    .map((line) => line.split('\t'));
  const samples = rows.filter(([file]) => /^(strimzi|jikkou|kdef|topicctl|kafka-gitops)\//.test(file));
  expect(samples.length).toBeGreaterThan(70);
  for (const [file, , , , , topics] of samples) {
    const text = readFileSync(join(CORPUS, file), 'utf8');
    const code = REFUSED.find(([pattern]) => pattern.test(file))?.[1];
    if (code) expect(refusal(text)[0]?.code, file).toBe(code);
    else {
      const { findings, checked } = await validateDeclaration(declaration(run(text).yaml), {});
      expect([findings.filter(({ level }) => level === 'error'), checked?.topics], file).toEqual([[], Number(topics)]);
    }
  }
});

test('among several clusters, what names none reaches none of them', async () => {
  const acls = '{authorization: {acls: [{resource: {type: topic, name: t}, operations: [Read]}]}}';
  const topic = (cluster: string) => strimzi('KafkaTopic', `{name: t, labels: {strimzi.io/cluster: ${cluster}}}`, '{}');
  const { yaml } = run(topic('dev') + topic('prod') + strimzi('KafkaUser', '{name: u}', acls));
  expect((await grants(yaml, 'prod')) ?? []).toEqual([]);
  expect(await grants(yaml, 'default')).toEqual(['User:u allow Read topic t *']);
});
