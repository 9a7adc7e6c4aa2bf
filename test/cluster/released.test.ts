// Each folder of test/released holds files as that release wrote or read them. They are never edited.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { kapply, ROOT, startCluster, witness, writeFiles } from '../support/index.ts';
import { project } from '../support/project.ts';

const RELEASED = join(ROOT, 'test/released');
const DAY = 86_400_000;

test.each(readdirSync(RELEASED))('the files and the saved plan of %s still apply, whole', async (release) => {
  const read = (name: string) => readFileSync(join(RELEASED, release, name), 'utf8');
  const cluster = await startCluster({
    brokers: 2,
    controllers: 1,
    properties: {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'broker.session.timeout.ms': 60_000,
    },
  });
  onTestFinished(() => cluster.stop());
  const kafka = witness(cluster.bootstrap);
  const p = project(cluster.bootstrap, read('before.yaml'));
  await p.converge();

  // Only the ids tie the plan to the cluster that it was made on.
  const now = (await p.declare(read('kafka.yaml')).plan()).json;
  const saved = JSON.parse(read('plan.json'));
  saved.cluster = now.cluster;
  for (const change of saved.changes) change.id &&= now.changes.find(({ name }) => name === change.name)?.id;
  writeFiles(p.cwd, { 'plan.json': JSON.stringify(saved) });
  const env = { KAFKA_BOOTSTRAP_SERVERS: cluster.bootstrap, LEDGER_PASSWORD: 'ledger-secret' };
  const applied = await kapply(['--plan', 'plan.json', '--format', 'json'], { cwd: p.cwd, env });

  expect(applied.json.changes.map(({ status }) => status)).toEqual(saved.changes.map(() => 'applied'));
  expect((await p.plan()).json).toMatchObject({ changes: [] });
  expect((await kafka.describeTopic('shop.orders')).partitions.map(({ replicas }) => replicas.length)).toEqual([2, 2]);
  expect(await kafka.topicOverrides('shop.orders')).toEqual({ 'retention.ms': String(30 * DAY) });
  expect((await kafka.listTopics()).toSorted()).toEqual(['shop.orders', 'shop.stock']);
  expect(await kafka.listScramUsers()).toMatchObject([{ user: 'ledger' }]);
});
