// Each folder of test/released holds files as that release wrote or read them. They are never edited.
// Before a release, KPLAN_TEST_RECORD=. has these tests write what they then read, into the folder of its version.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { gitRepository } from '../support/ci.ts';
import {
  eventually,
  kapply,
  kplan,
  ROOT,
  type RunOptions,
  type Sandbox,
  startCluster,
  startConnect,
  startRegistry,
  tempFolder,
  witness,
  writeFiles,
} from '../support/index.ts';
import { longTest } from '../support/long.ts';
import { breaks, outputsOf } from '../support/outputs.ts';
import { project, verdicts } from '../support/project.ts';

const RELEASED = join(ROOT, 'test/released');
const DAY = 86_400_000;
const JOURNAL = '_kplan-depot';
const read = (path: string) => readFileSync(join(RELEASED, path), 'utf8');

/** A built copy of kplan, and its version. */
const recorder = process.env.KPLAN_TEST_RECORD && resolve(process.env.KPLAN_TEST_RECORD);
const recording = recorder && JSON.parse(readFileSync(join(recorder, 'package.json'), 'utf8')).version;

let cluster: Sandbox;
let env: Record<string, string>;
beforeAll(async () => {
  const properties = { 'broker.session.timeout.ms': 60_000 };
  cluster = await startCluster({ brokers: 2, controllers: 1, authorizer: true, properties });
  env = { KAFKA_BOOTSTRAP_SERVERS: cluster.bootstrap, LEDGER_PASSWORD: 'ledger-secret' };
});
afterAll(() => cluster?.stop());

async function succeed(command: typeof kplan, args: string[], options: RunOptions) {
  const result = await command([...args, '--format', 'json'], { env, ...options });
  expect(result.status, result.stdout).toBe(0);
  return result.json;
}

/** Only ids tie what was stored to the cluster that it was made on. Gives a function that swaps them for those of `now`. */
function idsSwapped(saved, now) {
  const idOf = ({ kind, name }) => now.changes.find((change) => change.kind === kind && change.name === name)?.id;
  const pairs = [
    [saved.cluster.id, now.cluster.id],
    [saved.cluster.address, now.cluster.address],
    ...saved.changes.filter(({ id }) => id).map((change) => [change.id, idOf(change)]),
  ];
  return (text: string): string => pairs.reduce((rest, [old, fresh]) => rest.replaceAll(old, fresh), text);
}

async function expectAppliedWhole(plan: string, options: RunOptions, flags: string[] = []) {
  const file = join(tempFolder({ 'plan.json': plan }), 'plan.json');
  const { changes } = await succeed(kapply, ['--plan', file, ...flags], options);
  expect(changes.map(({ status }) => status)).toEqual(JSON.parse(plan).changes.map(() => 'applied'));
  expect(await succeed(kplan, flags, options)).toMatchObject({ changes: [] });
}

async function savedPlan(options: RunOptions, flags: string[] = []) {
  const file = join(tempFolder(), 'plan.json');
  await succeed(kplan, ['--out', file, ...flags], options);
  return readFileSync(file, 'utf8');
}

test('the commands and the library still give what each release gave', async () => {
  const now = await outputsOf(recorder || ROOT, cluster.bootstrap);
  if (recording) return writeFiles(RELEASED, { [`${recording}/outputs.json`]: `${JSON.stringify(now, null, 1)}\n` });
  for (const release of readdirSync(RELEASED))
    expect(breaks(JSON.parse(read(`${release}/outputs.json`)), now), release).toEqual([]);
});

test('the files and the saved plan of 0.1.0 still apply, whole', async () => {
  const kafka = witness(cluster.bootstrap);
  const p = project(cluster.bootstrap, read('0.1.0/before.yaml'));
  await p.converge();
  const now = (await p.declare(read('0.1.0/kafka.yaml')).plan()).json;
  const plan = read('0.1.0/plan.json');
  await expectAppliedWhole(idsSwapped(JSON.parse(plan), now)(plan), { cwd: p.cwd });

  expect((await kafka.describeTopic('shop.orders')).partitions.map(({ replicas }) => replicas.length)).toEqual([2, 2]);
  expect(await kafka.topicOverrides('shop.orders')).toEqual({ 'retention.ms': String(30 * DAY) });
  const topics = (await kafka.listTopics()).filter((name) => name.startsWith('shop.'));
  expect(topics.toSorted()).toEqual(['shop.orders', 'shop.stock']);
  expect(await kafka.listScramUsers()).toMatchObject([{ user: 'ledger' }]);
});

/** A repository whose before.yaml is applied, with a record that the cut in kafka.yaml expires. */
async function depot(guarded: boolean) {
  const { cwd, commit, git } = gitRepository();
  git('remote', 'add', 'origin', 'https://git.example/platform/kafka.git');
  commit({ 'kafka.yaml': read('0.2.0/before.yaml') });
  await succeed(kapply, ['--auto-approve'], { cwd, guarded });
  await witness(cluster.bootstrap).produce('depot.orders', [{ timestamp: Date.now() - 3 * DAY }]);
  commit({ 'kafka.yaml': read('0.2.0/kafka.yaml').replace(/\n*^allow:\n( .*\n)*/m, '\n') });
  return { cwd, commit };
}

test.runIf(recording === '0.2.0')('0.2.0 writes its consent, its saved plan and its journal', async () => {
  const { cwd, commit } = await depot(true);
  await succeed(kplan, ['allow', '--reason', 'Orders are archived'], { cwd, guarded: true });
  commit();
  const plan = await savedPlan({ cwd, guarded: true });
  await expectAppliedWhole(plan, { cwd, guarded: true });
  const records = await witness(cluster.bootstrap).consume(JOURNAL);
  writeFiles(join(RELEASED, '0.2.0'), {
    'kafka.yaml': readFileSync(join(cwd, 'kafka.yaml')),
    'plan.json': plan,
    'journal.jsonl': records.map(({ value }) => `${value}\n`).join(''),
  });
});

test.skipIf(recording)('the files and the saved plan of 0.2.0 still apply, and its journal is still read', async () => {
  const kafka = witness(cluster.bootstrap);
  const { cwd, commit } = await depot(false);
  const now = (await kplan(['--format', 'json'], { cwd, env })).json;
  const swapIds = idsSwapped(JSON.parse(read('0.2.0/plan.json')), now);
  // Consent expires, so every date moves on by the days that have passed.
  const age = Math.floor((Date.now() - Date.parse(JSON.parse(read('0.2.0/journal.jsonl').split('\n')[0]).time)) / DAY);
  const aged = (day: string) => new Date(Date.parse(day) + age * DAY).toISOString().slice(0, 10);
  const stored = (name: string) => swapIds(read(`0.2.0/${name}`).replace(/\d{4}-\d\d-\d\d/g, aged));

  commit({ 'kafka.yaml': stored('kafka.yaml') });
  await expectAppliedWhole(stored('plan.json'), { cwd });
  expect(await kafka.topicOverrides('depot.orders')).toEqual({ 'retention.ms': String(7 * DAY) });
  expect(await kafka.committedOffsets('depot-audit', 'depot.orders')).toEqual({ 0: 0 });
  expect(await kafka.listScramUsers()).toContainEqual(expect.objectContaining({ user: 'depot-audit' }));

  // Someone undoes the cut by hand. Only the journal tells that this is drift, and that the consent is spent.
  await kafka.alterTopicConfig('depot.orders', { 'retention.ms': String(30 * DAY) });
  const options = { cwd, env, guarded: true };
  const planned = () => kplan(['--format', 'json'], options);
  await eventually(async () => expect((await planned()).json.changes).toHaveLength(1));
  expect(verdicts(await planned())).not.toContain('blocked data-loss');
  await kafka.createTopics([{ name: JOURNAL, partitions: 1, config: { 'retention.ms': -1 } }]);
  const records = stored('journal.jsonl').trim().split('\n');
  await kafka.produce(
    JOURNAL,
    records.map((value) => ({ key: JSON.parse(value).id, value })),
  );
  const spent = [{ subject: 'data-loss:depot.orders:retention.ms=30d..7d', reason: 'Orders are archived' }];
  const applies = [{ finished: expect.any(String), spent }, { spent: [] }];
  await eventually(async () => expect(await succeed(kplan, ['log'], options)).toMatchObject({ applies, findings: [] }));
  expect(verdicts(await planned())).toContain('blocked data-loss');
  expect(await succeed(kplan, ['--keep-drift'], options)).toMatchObject({ changes: [] });
});

test.skipIf(recording)('the subjects and connectors of 0.2.0 still open, in its files and its saved plan', async () => {
  const cwd = join(RELEASED, '0.2.0/services');
  await succeed(kplan, ['validate'], { cwd });
  const { changes } = await succeed(kplan, ['show', '--plan', 'plan.json'], { cwd });
  expect(changes.map(({ kind }) => kind).sort()).toEqual(['connector', 'subject', 'subject', 'topic']);
});

longTest(
  'the subjects and connectors of 0.2.0 still apply',
  async () => {
    const starting = [startRegistry({ own: true }), startConnect({ bootstrap: cluster.bootstrap })];
    for (const server of starting) onTestFinished(async () => (await server).stop());
    const [registry, worker] = await Promise.all(starting);
    const cwd = join(RELEASED, '0.2.0/services');
    const flags = [`--var=registry=${registry.url}`, `--var=worker=${worker.url}`];
    const now = await savedPlan({ cwd }, flags);
    if (recording === '0.2.0') writeFiles(cwd, { 'plan.json': now });
    const plan = read('0.2.0/services/plan.json');
    const { vars } = JSON.parse(plan).recheck;
    const moved = plan.replaceAll(vars.registry, registry.url).replaceAll(vars.worker, worker.url);
    await expectAppliedWhole(idsSwapped(JSON.parse(plan), JSON.parse(now))(moved), { cwd }, flags);
    expect(await (await fetch(`${registry.url}/subjects`)).json()).toHaveLength(2);
    expect(await (await fetch(`${worker.url}/connectors`)).json()).toEqual(['yard-archive']);
  },
  600_000,
);
