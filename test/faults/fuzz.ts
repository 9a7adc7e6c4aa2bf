// Damaged journal records, consent entries and HTTP replies. None may crash kplan, or count as absent or as allowed.
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import type { ReadRoute } from '../../src/backends/http/route.ts';
import { pageOf } from '../../src/backends/kafka/journal/batches.ts';
import { loadRecordCodec } from '../../src/backends/kafka/kafkajs.ts';
import type { ClusterReader } from '../../src/core/backend.ts';
import { gate } from '../../src/core/consent/gate.ts';
import { blocked } from '../../src/core/finding.ts';
import { readLog } from '../../src/core/journal/log.ts';
import { UNREAD } from '../../src/core/known.ts';
import { httpServersOf } from '../../src/project/http-servers.ts';
import type { Log } from '../../src/project/log.ts';
import { projectOf } from '../../src/project/project.ts';
import { renderLogs, renderLogsMarkdown } from '../../src/render/log.ts';
import { plain } from '../../src/render/paint.ts';
import { readConnect } from '../../src/resources/connector/read.ts';
import * as connectRoutes from '../../src/resources/connector/routes.ts';
import { KINDS } from '../../src/resources/index.ts';
import { readSubjects } from '../../src/resources/subject/read.ts';
import * as registryRoutes from '../../src/resources/subject/routes.ts';
import { httpServer } from '../support/http.ts';
import { MemoryStore, record, retentionApply } from '../support/journal.ts';
import { declaration, declare } from '../unit/declare.ts';
import { brokenReplies, damageText, damageValue } from './damage.ts';
import { Dice } from './dice.ts';
import { Figures } from './figures.ts';
import type { Reply } from './relay.ts';
import { upTo } from './settings.ts';

/** Sets up once, and gives what tries one case. That tells `note` its input, for the message of a failure. */
type Fuzzer = () => Promise<(dice: Dice, note: (input: unknown) => void) => Promise<void>>;

const CONSENT = { subject: 'data-loss:orders:retention.ms=30d..7d', lastDay: '2027-01-31', reason: 'Legal' };

const journalRecords: Fuzzer = async () => {
  const sound = new MemoryStore();
  const git = { commit: 'a'.repeat(40), time: 1_798_761_600, dirty: false, author: 'Ada', ancestors: [] };
  const spending = retentionApply({ orders: '7' }, { consents: [CONSENT], git, principal: 'User:ci' });
  await record(sound.journal(), spending, 'killed');
  await record(sound.journal(), retentionApply({ orders: '8', refunds: '1' }));
  const { history, warnings } = await sound.journal().read();
  const { journalVersion, id, part, parts, time, cluster, kplan } = JSON.parse(sound.records[0].text);
  const envelope = { journalVersion, id, part, parts, time, cluster, kplan, type: 'checkpoint', before: 3 };
  const checkpoint = JSON.stringify({ ...envelope, ...history.toCheckpoint(sound.now) });
  expect(warnings).toEqual([]);

  return async (dice, note) => {
    const texts = [...sound.records.map(({ text }) => text), ...(dice.chance(40) ? [checkpoint] : [])];
    const index = texts.length > 3 ? 3 : dice.below(3);
    const text = dice.chance(75) ? damageValue(dice, texts[index]).text : damageText(dice, texts[index]);
    note(text);
    const store = new MemoryStore();
    await store.append('', texts.with(index, text));
    const read = await store.journal().read();
    // A record that is still valid and no longer names the consent cannot be told from a true one.
    const namesConsent = [CONSENT.subject, CONSENT.lastDay].every((word) => text.includes(`:"${word}"`));
    if (!read.history.spentBy(CONSENT) && (namesConsent || index === 1 || index === 2)) {
      expect(read.warnings, 'a spent consent is forgotten without a word').not.toEqual([]);
    }
    read.history.toCheckpoint(store.now);
    await record(store.journal(), spending);
    expect((await store.journal().read()).history.spentBy(CONSENT)).toBeDefined();
    const { entries, warnings: findings } = await readLog(store);
    const logs = [{ cluster: {}, applies: entries, findings } as Log];
    expect(renderLogs(logs, plain) + renderLogsMarkdown(logs)).not.toMatch(/[^\P{Cc}\n]/u);
  };
};

const journalBatches: Fuzzer = async () => {
  const codec = await loadRecordCodec();
  const sound = await codec.encodeBatch('key', 'text', 0);
  return async (dice, note) => {
    const bytes = Buffer.from(sound);
    for (let left = 1 + dice.below(3); left > 0; left--)
      bytes[dice.below(bytes.length)] = dice.pick([0, 1, 127, 128, 255]);
    note(bytes.toString('hex'));
    const { records, next } = pageOf(
      codec,
      dice.chance(10) ? bytes.subarray(0, dice.below(bytes.length)) : bytes,
      0,
      9,
    );
    expect(next).toBeLessThanOrEqual(9);
    // An empty text is skipped with a warning, as one that cannot be read is.
    for (const read of records.map((stored) => stored.text()))
      if (read.known) expect(['text', '']).toContain(read.value);
  };
};

const consentEntries: Fuzzer = async () => {
  const now = Date.parse('2027-01-02T12:00Z');
  const [cut, until] = ['retention.ms=30d..7d', '2027-01-09'];
  const allow = [
    { loss: 'data-loss', change: cut, resources: ['orders'], clusters: ['dev'], until, reason: 'Legal' },
    { loss: 'data-loss', change: 'delete', resources: ['refunds=id1'], clusters: ['dev'], until },
    { loss: 'access-loss', change: ['revoke=Read:topic:a'], resources: ['User:app'], clusters: ['dev'], until },
    `key-order:orders:partitions=1..2@dev/${until}`,
  ];
  const meant = [
    blocked('data-loss', 'orders', cut, ''),
    blocked('data-loss', 'refunds', 'delete=id1', ''),
    blocked('access-loss', 'User:app', 'revoke=Read:topic:a', ''),
    blocked('key-order', 'orders', 'partitions=1..2', ''),
  ];
  const others = [
    blocked('data-loss', 'payments', cut, ''),
    blocked('data-loss', 'orders', 'retention.ms=30d..1d', ''),
    blocked('data-loss', 'orders', 'delete', ''),
    blocked('data-loss', 'refunds', 'delete=id2', ''),
    blocked('in-use', 'refunds', 'delete=id1', ''),
    blocked('access-loss', 'User:app', 'revoke=Write:topic:a', ''),
    blocked('key-order', 'orders', 'partitions=1..9', ''),
  ];
  const allowedBy = async (yaml: string) => {
    const { allow: consents } = (await declare(yaml)).desired;
    const allowed = (losses: typeof meant, name: string, at = now) =>
      gate(losses, {
        consents,
        cluster: { name, id: 'id' },
        provenName: name,
        now: at,
        reportsSpent: true,
      } as never).filter((finding) => finding.allowed);
    const nextYear = now + 365 * 86_400_000;
    return {
      meant: allowed(meant, 'dev').length,
      unmeant: [...allowed(others, 'dev'), ...allowed(meant, 'prod'), ...allowed(meant, 'dev', nextYear)],
    };
  };
  expect(await allowedBy(stringify({ allow }))).toEqual({ meant: meant.length, unmeant: [] });

  return async (dice, note) => {
    const yaml = dice.chance(50)
      ? `allow: ${damageValue(dice, JSON.stringify(allow)).text}`
      : damageText(dice, stringify({ allow }));
    note(yaml);
    expect((await allowedBy(yaml)).unmeant).toEqual([]);
  };
};

/** A registry and a Connect worker that give whatever `answer` does. */
async function readerOf(answer: (path: string) => Reply) {
  const { url } = await httpServer((request, response) => {
    const { status, text } = answer(request.url?.split('?')[0] ?? '');
    response.writeHead(status).end(text);
  });
  const project = await projectOf(
    declaration(stringify({ clusters: { dev: { registry: { url }, connect: { main: { url } } } } })),
    {},
  );
  const { servers, close } = httpServersOf(project, { env: {} }, 'ours');
  onTestFinished(close);
  return servers as Required<ClusterReader>;
}

const VERSION = {
  subject: 'orders',
  version: 2,
  id: 7,
  schema: '{"type":"record","name":"A","fields":[{"name":"id","type":"B"}]}',
  schemaType: 'AVRO',
  references: [{ name: 'B', subject: 'b', version: 1 }],
};
const FAILED = { state: 'FAILED', trace: 'java.io.IOException: hunter2\n\tat A.b(A.java:1)' };
const SOUND_REPLIES: Record<string, unknown> = {
  '/subjects/orders/versions/latest': VERSION,
  '/subjects/orders': VERSION,
  '/config/orders': { compatibilityLevel: 'FULL' },
  '/connector-plugins/Sink/config': [{ name: 'login', type: 'PASSWORD' }],
  '/connectors': {
    archive: {
      info: { config: { 'connector.class': 'Sink', topics: 'orders', login: 'hunter2' }, type: 'sink', tasks: [{}] },
      status: { connector: FAILED, tasks: [{ id: 0, ...FAILED }] },
    },
  },
};

const httpReplies: Fuzzer = async () => {
  let damaged: Record<string, Reply> = {};
  const reader = await readerOf(
    (path) => damaged[path] ?? { status: 200, text: JSON.stringify(SOUND_REPLIES[path] ?? []) },
  );
  const read = async () => {
    const needs = { subjects: [{ name: 'orders', level: true, text: '"string"' }] };
    const [{ subjects }, connect] = await Promise.all([
      readSubjects(reader, needs, KINDS.unread(UNREAD)),
      readConnect(reader, {}),
    ]);
    return { subject: subjects.get('orders'), cluster: connect.known ? connect.value.get('main') : undefined };
  };
  expect(await read()).toMatchObject({ subject: { value: { version: 2 } }, cluster: { known: true } });

  return async (dice, note) => {
    const path = dice.pick(Object.keys(SOUND_REPLIES));
    const sound = JSON.stringify(SOUND_REPLIES[path]);
    const text = dice.chance(70) ? damageValue(dice, sound).text : damageText(dice, sound);
    damaged = { [path]: { status: dice.pick([200, 200, 200, 404]), text } };
    note(damaged);
    const { subject, cluster } = await read();
    expect(subject).not.toEqual({ known: true, value: null });
    // A list that is empty and well formed does say that there is none.
    if (cluster?.known && text !== '{}') expect(cluster.value.connectors.size).toBe(1);
  };
};

const FUZZERS = {
  'damaged journal records': journalRecords,
  'damaged journal batches': journalBatches,
  'damaged consent entries': consentEntries,
  'damaged HTTP replies': httpReplies,
};

export function fuzzSuite(seed: string, cases: number) {
  const figures = new Figures();
  afterAll(() => figures.report('Fuzzing'));

  test.each(Object.entries(FUZZERS))('%s', async (name, fuzzer) => {
    const tryCase = await fuzzer();
    for (const index of upTo(cases)) {
      let input: unknown;
      await tryCase(new Dice(`${seed} ${index}`), (noted) => (input = noted)).catch((cause) => {
        throw new Error(`Case ${index} of seed ${seed}: ${JSON.stringify(input).slice(0, 2000)}`, { cause });
      });
      figures.count(name);
    }
  });

  test('no read of a registry or of Connect takes a broken reply for an answer', async () => {
    let reply: Reply = { status: 200, text: '{}' };
    const { registry } = await readerOf(() => reply);
    await registry.read(registryRoutes.SUBJECTS);
    const params = { subject: 'a', version: 1, id: 1, name: 'a', type: 'a' };
    // The text of a verbatim reply is checked by whoever reads it.
    const reads = Object.entries({ ...registryRoutes, ...connectRoutes } as Record<string, ReadRoute<unknown>>).filter(
      ([, route]) => route.path && !route.writes && !route.verbatim,
    );
    const believed: string[] = [];
    for (const [name, route] of reads) {
      for (reply of brokenReplies('{"a":1}')) {
        if ((await registry.read(route, { params })).known) believed.push(`${name}: ${reply.status} ${reply.text}`);
      }
    }
    expect([reads.length > 15, believed]).toEqual([true, []]);
  });
}
