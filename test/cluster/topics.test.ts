import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import {
  eventually,
  KafkaProxy,
  kplan,
  ROOT,
  sharedCluster,
  tempFolder,
  uniqueName,
  witness,
} from '../support/index.ts';
import { fieldsOf, finding, project, verdicts } from '../support/project.ts';

const { bootstrap } = sharedCluster();
const kafka = witness(bootstrap);
const shows = (topic, overrides) =>
  eventually(async () => expect(await kafka.topicOverrides(topic)).toEqual(overrides));
const exists = async (topic) => (await kafka.listTopics()).includes(topic);
const READ_APIS = [2, 3, 16, 18, 32, 35, 46, 60];

/** Makes a topic by hand. */
async function byHand(stem, settings = {}) {
  const name = uniqueName(stem);
  await kafka.createTopics([{ name, ...settings }]);
  return name;
}

describe('creating and changing', () => {
  test('a topic is created as declared, grown, and has overrides set and removed', async () => {
    const t = uniqueName('orders');
    const p = project(
      bootstrap,
      `topics:\n  ${t}:\n    partitions: 5\n    replicationFactor: 3\n    config: {retention.ms: 7d, flush.ms: 5s}\n`,
    );
    const planned = await p.kplan('--detailed-exitcode');
    expect(planned.stdout).toContain(`+ topic ${t}`);
    expect(planned.stdout).toContain('Plan: 1 to add, 0 to change, 0 to destroy.');
    expect(planned.status).toBe(2);
    expect(await exists(t)).toBe(false);

    expect((await p.converge()).changes).toMatchObject([
      { kind: 'topic', name: t, action: 'create', status: 'applied' },
    ]);
    const created = await kafka.describeTopic(t);
    expect(created.partitions.map(({ replicas }) => replicas.length)).toEqual([3, 3, 3, 3, 3]);
    expect(await kafka.topicOverrides(t)).toEqual({ 'retention.ms': '604800000', 'flush.ms': '5000' });

    p.declare(`topics:\n  ${t}:\n    partitions: 6\n    config: {retention.ms: 7d, max.message.bytes: 2MiB}\n`);
    const edit = await p.plan();
    expect(edit.json.changes[0].fields).toMatchObject([
      { path: 'partitions', before: '5', after: '6' },
      { path: 'config.flush.ms', before: '5000', after: null, inherited: '9223372036854775807' },
      { path: 'config.max.message.bytes', before: null, after: '2097152', inherited: '1048588' },
    ]);
    expect(verdicts(edit)).toEqual(['warning key-order']);
    await p.converge();
    expect(await kafka.describeTopic(t)).toMatchObject({ id: created.id, partitions: { length: 6 } });
    expect(await kafka.topicOverrides(t)).toEqual({ 'retention.ms': '604800000', 'max.message.bytes': '2097152' });
    expect((await p.apply()).status).toBe(0);
  });

  test('values survive exactly, and zero and false are values', async () => {
    const t = uniqueName('exact');
    const config =
      'max.message.bytes: 1000000012, retention.ms: 315576000000, flush.ms: 9223372036854775807, delete.retention.ms: 0, preallocate: FALSE, min.cleanable.dirty.ratio: 0.0001';
    const p = project(bootstrap, `topics:\n  ${t}:\n    config: {${config}}\n`);
    await p.kplan('--out', 'plan.json');
    expect(readFileSync(join(p.cwd, 'plan.json'), 'utf8')).toContain('"9223372036854775807"');
    await p.converge('--plan', 'plan.json');
    expect(await kafka.topicOverrides(t)).toEqual({
      'max.message.bytes': '1000000012',
      'retention.ms': '315576000000',
      'flush.ms': '9223372036854775807',
      'delete.retention.ms': '0',
      preallocate: 'false',
      'min.cleanable.dirty.ratio': '1.0E-4',
    });
  });

  test('a cleanup policy is the same in any order, spacing or form', async () => {
    const t = await byHand('policy', { config: { 'cleanup.policy': 'delete,compact' } });
    for (const policy of ['"compact,delete"', 'delete, compact', '[compact, delete]']) {
      const { json } = await project(
        bootstrap,
        `topics:\n  ${t}:\n    config:\n      cleanup.policy: ${policy}\n`,
      ).plan();
      expect(json).toMatchObject({ changes: [], findings: [] });
    }
  });

  test('pinning an inherited value says so, and settles', async () => {
    const t = await byHand('pin');
    const p = project(bootstrap, `topics:\n  ${t}: {config: {retention.ms: 604800000}}\n`);
    expect((await p.kplan()).stdout).toMatch(/retention\.ms .*pins/);
    await p.converge();
    await shows(t, { 'retention.ms': '604800000' });
  });

  test('removals that change nothing in effect are told apart, and keys can be ignored', async () => {
    const config = { 'segment.ms': 604800000, 'index.interval.bytes': 4096, 'flush.ms': 7, 'retention.ms': 1234567890 };
    const t = await byHand('console', { config });
    const yaml = `topics:\n  ${t}: {config: {retention.ms: 1234567890}}\n`;
    const p = project(bootstrap, yaml);
    const { fields } = (await p.plan()).json.changes[0];
    expect(fields.map(({ before, inherited }) => before === inherited)).toEqual([false, true, true]);
    await p.declare(`${yaml}manage: {ignoreConfig: ["flush.*", segment.ms]}\n`).converge();
    await shows(t, { 'segment.ms': '604800000', 'flush.ms': '7', 'retention.ms': '1234567890' });
  });

  test('a plan only reads, and an apply sends only the changed key', async () => {
    const t = await byHand('sent', { config: { 'cleanup.policy': 'compact', 'retention.ms': 1000 } });
    const proxy = await KafkaProxy.start(sharedCluster());
    try {
      const p = project(
        proxy.bootstrap,
        `topics:\n  ${t}: {config: {cleanup.policy: compact, retention.ms: 2s}}\n  ${t}-new:\n`,
      );
      expect((await p.plan()).json.summary).toEqual({ add: 1, change: 1, destroy: 0 });
      expect(proxy.requests.filter(({ apiKey }) => !READ_APIS.includes(apiKey))).toEqual([]);
      await p.converge();
      const alters = proxy.requests.filter(({ apiKey }) => apiKey === 44).map(({ frame }) => frame.toString('latin1'));
      expect(alters.join()).toContain('retention.ms');
      expect(alters.join()).not.toContain('cleanup.policy');
      expect(proxy.requests.filter(({ apiKey }) => apiKey === 33)).toEqual([]);
    } finally {
      await proxy.close();
    }
    await shows(t, { 'cleanup.policy': 'compact', 'retention.ms': '2000' });
  });

  test('a cleanup policy that something else owns outlasts a change of retention', async () => {
    const t = await byHand('unowned', { config: { 'cleanup.policy': 'compact' } });
    const yaml = `topics: {${t}: {config: {retention.ms: 1d}}}\nmanage: {ignoreConfig: [cleanup.policy]}`;
    await project(bootstrap, yaml).converge();
    await shows(t, { 'cleanup.policy': 'compact', 'retention.ms': '86400000' });
  });

  test('requests do not grow with the topics, and undeclared ones are not described', async () => {
    const names = Array.from({ length: 30 }, (_, index) => `${uniqueName('many')}-${index}`);
    await kafka.createTopics(names.map((name) => ({ name })));
    const proxy = await KafkaProxy.start(sharedCluster());
    const framesFor = async (declared) => {
      const start = proxy.requests.length;
      const planned = await project(proxy.bootstrap, `topics: {${declared.join(', ')}}`).plan();
      expect(planned.json).toMatchObject({ changes: [], findings: [] });
      return proxy.requests.slice(start).map(({ frame }) => frame.toString('latin1'));
    };
    try {
      const few = await eventually(() => framesFor(names.slice(-2)));
      expect(few.join()).not.toContain(names[0]);
      // Further brokers may be asked, each with a handshake and a batch.
      expect((await eventually(() => framesFor(names))).length).toBeLessThanOrEqual(few.length + 6);
    } finally {
      await proxy.close();
      await kafka.deleteTopics(names);
    }
  });

  test('a folder and stdin are read, and a second run leaves the first one’s topics alone', async () => {
    const [a, b, c] = ['a', 'b', 'c'].map(uniqueName);
    const cwd = tempFolder({
      'kafka/a.yaml': `topics:\n  ${a}:\n`,
      'kafka/team/b.yml': `---\n---\ntopics:\n  ${b}: {}\n`,
      'kafka/empty.yaml': '',
    });
    const run = (args, input) => kplan(['-b', bootstrap, '--format', 'json', ...args], { cwd, input });
    expect((await run([])).json.changes.map(({ name }) => name)).toEqual([a, b]);
    expect((await run(['-'], `topics: {${c}: {}}`)).json.changes).toMatchObject([{ name: c, action: 'create' }]);
    await project(bootstrap, `topics: {${a}: {}}`).converge();
    await project(bootstrap, `topics: {${b}: {}}`).converge();
    expect((await project(bootstrap, '').plan()).json).toMatchObject({ changes: [], findings: [] });
    expect(await exists(a)).toBe(true);
  });
});

describe('refusals', () => {
  test('every fault is reported in one run with its place, and nothing is applied', async () => {
    const stem = uniqueName('bad');
    await kafka.createTopics([{ name: `${stem}-nine`, partitions: 9 }, { name: `${stem}.1` }]);
    const p = project(
      bootstrap,
      `topics:
  ${stem}-fine: {}
  ${stem}-nine: {partitions: 5}
  "a b": {}
  "..": {}
  ${'x'.repeat(250)}: {}
  ${stem}_1: {}
  ${stem}.2: {}
  ${stem}_2: {}
  ${stem}-wide: {replicationFactor: 4}
  ${stem}-typed: {config: {retention.ms: soon}}
  ${stem}-range: {config: {min.cleanable.dirty.ratio: 2}}
  ${stem}-key: {config: {retention.sm: 1}}
  ${stem}-field: {partitons: 1}
  ${stem}-isr: {replicationFactor: 2, config: {min.insync.replicas: 3}}
  ${stem}-old: {config: {message.format.version: "3.0"}}
  ${stem}-small: {config: {segment.bytes: 1000}}
brokerDefaults:
  log.retention.hours: 24
  group.max.size: 10
  log.nonsense.entirely: 1
`,
    );
    const refused = await p.apply();
    expect(refused.status).toBe(1);
    const byLine = Object.fromEntries(refused.json.findings.map(({ source, code }) => [source?.line, code]));
    expect(byLine).toEqual({
      3: 'partition-decrease',
      4: 'invalid-name',
      5: 'invalid-name',
      6: 'invalid-name',
      7: 'name-collision',
      9: 'name-collision',
      10: 'replication-factor',
      11: 'invalid-config',
      12: 'invalid-config',
      13: 'invalid-config',
      14: 'schema',
      15: 'min-isr',
      16: 'invalid-config',
      17: 'invalid-config',
      19: 'static-config',
      20: 'static-config',
      21: 'invalid-config',
    });
    for (const { level, hint, excerpt } of refused.json.findings) {
      expect({ level, hint, excerpt }).toEqual({
        level: 'error',
        hint: expect.any(String),
        excerpt: expect.any(String),
      });
    }
    expect(finding(refused, 'static-config')).toMatchObject({
      message: expect.stringMatching(/restart/),
      hint: expect.stringMatching(/log\.retention\.ms/),
    });
    expect(await exists(`${stem}-fine`)).toBe(false);
    expect((await kafka.describeTopic(`${stem}-nine`)).partitions).toHaveLength(9);
  });

  test('what the broker would refuse at the apply fails the plan', async () => {
    const old = await byHand('old.name');
    const refused = await project(
      bootstrap,
      `topics:
  ${old}: {deleted: true}
  ${old.replace('.', '_')}:
  ${old}-tiered: {config: {remote.storage.enable: true}}
  ${old}-throttled: {config: {leader.replication.throttled.replicas: all}}
  ${old}-typo: {partitions: 3000000}
brokers:
  1: {num.io.threads: 64}
  2: {log.segment.bytes: 1000}
  3: {log.cleaner.threads: 2}
  9: {}
`,
    ).plan();
    expect(Object.fromEntries(refused.json.findings.map(({ source, message }) => [source.line, message]))).toEqual({
      3: expect.stringContaining('deleted only after topics are created'),
      4: expect.stringContaining('needs tiered storage'),
      5: expect.stringContaining('a list of partition:broker'),
      6: expect.stringContaining('from 1 to 100000'),
      8: expect.stringMatching(/num\.io\.threads would go from \d+ to 64/),
      9: expect.stringContaining('at least 1MiB'),
      11: expect.stringContaining('down or does not exist'),
    });
    expect(finding(refused, 'connection').hint).toContain('--target');
  });

  test('a minimum with no spare replica and a mixed name warn; an override above the factor only warns where it exists', async () => {
    const t = await byHand('above', { config: { 'min.insync.replicas': 2 } });
    const p = project(
      bootstrap,
      `topics:\n  ${t}: {config: {min.insync.replicas: 2}}\n  ${t}.a_b: {replicationFactor: 2, config: {min.insync.replicas: 2}}\n`,
    );
    const planned = await p.plan();
    expect(verdicts(planned)).toEqual(['warning min-isr', 'warning min-isr', 'warning mixed-separators']);
    expect(finding(planned, 'min-isr').message).toContain('survive 0 broker failures');
    expect(planned.status).toBe(0);
  });

  test.each(['message.turbo', 'message.max.ms'])(
    '%s, which only looks like a key, is refused in the plan',
    async (key) => {
      await byHand('sample');
      const p = project(bootstrap, `topics: {${uniqueName('like')}: {config: {${key}: "1"}}}`);
      expect(verdicts(await p.plan())).toEqual(['error invalid-config']);
    },
  );

  test('a key that only the broker can judge is refused with its words before anything changes', async () => {
    const [good, bad] = ['good', 'vendor'].map(uniqueName);
    const p = project(bootstrap, `topics:\n  ${good}:\n  ${bad}: {config: {ssl.turbo: "on"}}\n`);
    expect(verdicts(await p.plan())).toEqual(['warning unknown-config']);
    for (const flags of [['--dry-run'], []]) {
      const { status, json } = await p.apply(...flags);
      expect(json.changes).toMatchObject([
        { status: 'skipped' },
        { status: 'failed', error: expect.stringMatching(/Unknown topic config name: ssl\.turbo/) },
      ]);
      expect(status).toBe(1);
    }
    expect((await p.declare(`topics:\n  ${good}:\n`).apply('--dry-run')).status).toBe(0);
    expect(await exists(good)).toBe(false);
  });

  test('a failure midway lists what was applied, failed and skipped, and a rerun converges', async () => {
    const [made, raced] = ['made', 'raced'].map(uniqueName);
    const grown = await byHand('grown');
    const proxy = await KafkaProxy.start(sharedCluster());
    const yaml = `topics:\n  ${made}:\n  ${raced}:\n  ${grown}: {partitions: 2}\n`;
    try {
      // The last field of CreateTopics before its tags is validateOnly.
      proxy.onRequest = async ({ apiKey, frame }) => {
        if (apiKey === 19 && frame.at(-2) === 0) await kafka.createTopics([{ name: raced, config: { 'flush.ms': 1 } }]);
        return undefined;
      };
      const { status, json } = await project(proxy.bootstrap, yaml).apply();
      expect(json.changes).toMatchObject([
        { status: 'applied' },
        { status: 'failed', error: expect.stringMatching(/already exists/) },
        { status: 'skipped' },
      ]);
      expect(status).toBe(1);
    } finally {
      await proxy.close();
    }
    expect((await project(bootstrap, yaml).converge()).changes.map(fieldsOf)).toEqual([
      [['config.flush.ms', '1', null]],
      [['partitions', '1', '2']],
    ]);
  });

  test('without a terminal or an address, the commands fail at once and say why', async () => {
    const unasked = await project(bootstrap, 'topics: {}').kapply('--format', 'json');
    expect([unasked.status, unasked.json.findings[0].hint]).toEqual([1, expect.stringContaining('--auto-approve')]);
    expect(finding(await project('', 'topics: {}').plan(), 'connection').message).toContain('No cluster address');
  });
});

test('the library loads, plans and applies, and a second apply has nothing to do', async () => {
  const { load, plan, apply, succeeded, KplanError } = await import(pathToFileURL(join(ROOT, 'dist/index.js')).href);
  const t = uniqueName('library');
  const cwd = tempFolder({
    'kafka.yaml': `topics: {${t}: {partitions: 2}}`,
    'bad.yaml': 'topics: {a: {partitons: 1}}',
  });
  const declared = await load([], { cwd });
  const planned = JSON.parse(JSON.stringify(await plan(declared, { bootstrap })));
  expect(planned.summary).toEqual({ add: 1, change: 0, destroy: 0 });
  expect(succeeded(await apply(declared, planned, { bootstrap }))).toBe(true);
  expect((await kafka.describeTopic(t)).partitions).toHaveLength(2);
  expect((await apply(declared, planned, { bootstrap })).changes).toEqual([]);
  await expect(load('bad.yaml', { cwd })).rejects.toBeInstanceOf(KplanError);
});

test('a new topic whose retention lacks its unit gets a warning', async () => {
  const planned = await project(bootstrap, `topics: {${uniqueName('brief')}: {config: {retention.ms: 7}}}`).plan();
  expect([planned.status, finding(planned, 'invalid-config').hint]).toEqual([0, 'For days, write 7d']);
});
