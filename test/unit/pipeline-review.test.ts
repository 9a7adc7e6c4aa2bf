// What the generated jobs do with a request when they have no cluster to ask.

import { expect, test } from 'vitest';
import { gitRepository } from '../support/ci.ts';
import { kplan } from '../support/commands.ts';
import { github, gitlab } from '../support/pipelines.ts';

const NOTHING = { shared: {}, environments: {} };
const file = (partitions: number, clusters = '{dev: {}, prod: {after: dev}}') => ({
  'kafka.yaml': `clusters: ${clusters}\ntopics:\n  orders: {partitions: ${partitions}}\n`,
});

async function request(ci: string, partitions: number, clusters?: string) {
  const repository = gitRepository();
  repository.commit(file(6, clusters));
  await kplan(['init', '--ci', ci, '--repository', 'acme/kplan@v1'], { cwd: repository.cwd });
  repository.commit();
  repository.git('switch', '--create', 'edit');
  repository.commit(file(partitions, clusters));
  return repository;
}

test.each(['fork', 'dependabot'] as const)('GitHub compares the files of a request from %s', async (from) => {
  const { run } = await github(await request('github', 9), NOTHING);
  expect((await run({ event: 'request', from })).jobs).toEqual({
    plan: { passed: true, log: expect.stringContaining('2 clusters: 2 with changes') },
  });
});

test('GitHub reports the check in a merge queue, against the commit before it, and applies nothing', async () => {
  const { run, forge } = await github(await request('github', 3), NOTHING);
  expect((await run({ event: 'queue', from: 'dependabot' })).jobs).toEqual({
    plan: { passed: false, log: expect.stringContaining('partition-decrease') },
  });
  expect((await run({ event: 'queue' })).jobs).toEqual({
    plan: { passed: false, log: expect.stringContaining('2 clusters: 2 failed') },
  });
  expect(forge.comments).toEqual([]);
});

test.each(['request', 'branch'] as const)('GitLab reports on a fork in a %s pipeline', async (pipelines) => {
  const { run } = await gitlab(await request('gitlab', 3), NOTHING, pipelines);
  const { plan } = (await run({ event: 'request', from: 'fork' })).jobs;
  expect(plan).toMatchObject({ passed: false, quality: [{ check_name: 'kplan/partition-decrease' }] });
  expect(plan.log).toContain('No comment was posted: There is no token for GitLab');
});

test('GitLab comments from a branch pipeline, and never sends two clusters to one address', async () => {
  const settings = { shared: { KAFKA_BOOTSTRAP_SERVERS: 'not an address' }, environments: {} };
  const { run, forge } = await gitlab(await request('gitlab', 9), settings, 'branch');
  await run({ event: 'request' });
  forge.comments.unshift({ ...forge.comments[0], id: 100, author: { id: 2 }, body: `${forge.comments[0].body}Mine` });
  await run({ event: 'request' });
  expect(forge.comments.map(({ body }) => body.endsWith('Mine'))).toEqual([true, false]);
  expect(forge.comments[1].body).toContain('2 clusters: 2 failed');
  expect(forge.comments[1].body).not.toContain('not an address');
});

test.each(['github', 'gitlab'] as const)('%s gives no cluster a login that may be another’s', async (ci) => {
  const entry = {
    bootstrap: '${env:BROKERS}',
    sasl: { mechanism: 'plain', username: 'ci', password: '${env:PASSWORD}' },
  };
  const shared = { BROKERS: 'no address', PASSWORD: 'a', PASSWORD_PROD: 'b', KAFKA_PROPERTIES: 'absent.properties' };
  const repository = await request(ci, 9, JSON.stringify({ dev: entry, prod: entry }));
  const { run, forge } = await { github, gitlab }[ci](repository, { shared, environments: {} });
  await run({ event: 'request' });
  const { body } = forge.comments[0];
  expect(body).toMatch(/BROKERS is not set.*PASSWORD is not set|PASSWORD is not set.*BROKERS is not set/s);
  if (ci === 'gitlab') expect(body).toMatch(/set KAFKA\\?_PROPERTIES\\?_DEV/);
});

test('GitLab gets a Code Quality report from the default branch to compare with', async () => {
  const { run } = await gitlab(await request('gitlab', 9), NOTHING);
  expect((await run({ event: 'push' })).jobs.baseline).toMatchObject({ passed: true, quality: [] });
});
