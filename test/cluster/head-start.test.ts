// A plan connects and reads while it still resolves the files. These are large enough for the read to start early.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { load, plan } from '../../src/index.ts';
import { sharedCluster, uniqueName, witness, writeFiles } from '../support/index.ts';
import { project, verdicts } from '../support/project.ts';
import { KafkaProxy } from '../support/proxy.ts';

const DESCRIBE_CONFIGS = 32;
const cluster = sharedCluster();

const manyTopics = (stem: string, entry: string) =>
  Array.from({ length: 4000 }, (_, index) => `  ${stem}.${index}: ${entry}\n`).join('');

test('an early read gives the plan that a late one does, and asks for each declared topic once', async () => {
  const stem = uniqueName('early');
  await witness(cluster.bootstrap).createTopics([{ name: `${stem}.here`, config: { 'retention.ms': 1000 } }]);
  const proxy = await KafkaProxy.start(cluster);
  const files = project(
    proxy.bootstrap,
    `clusters: {a: {vars: {end: here}}, b: {}}
principals: {"User:${stem}": {produces: [${stem}.here]}}
topics:
  ${stem}.\${end}: {only: a, config: {retention.ms: 2s}}
  ${stem}.elsewhere: {only: b}
${manyTopics(stem, '{deleted: true}')}`,
  );
  try {
    const early = await files.plan('-c', 'a');
    expect(early.json.changes).toMatchObject([{ name: `${stem}.here`, action: 'update' }, { kind: 'acl' }]);
    const sent = (requests) => requests.map(({ frame }) => frame.toString('latin1')).join();
    expect(sent(proxy.requests)).not.toContain('elsewhere');
    const described = sent(proxy.requests.filter(({ apiKey }) => apiKey === DESCRIBE_CONFIGS));
    expect(described.split(`${stem}.3999`)).toHaveLength(2);

    const loaded = await load([], { cwd: files.cwd, cluster: 'a' });
    const late = await plan(loaded, { bootstrap: proxy.bootstrap });
    expect(late).toMatchObject({ changes: early.json.changes, findings: early.json.findings });
  } finally {
    await proxy.close();
  }
});

test('a fault that shows after connecting is reported, and the command ends', async () => {
  const stem = uniqueName('late');
  const files = project(cluster.bootstrap, 'policy: {teams: {a: {folder: a, owns: {principals: ["User:a"]}}}}');
  writeFiles(files.cwd, {
    'topics.yaml': `topics:\n${manyTopics(stem, '{deleted: true}')}`,
    'a/user.yaml': 'principals: {"User:a": {scram: {password: "${env:NOT_ITS_OWN}"}}}',
  });
  expect(verdicts(await files.plan('.'))).toContain('error fence');
});

test.each([
  ["a team's file names the address", 'a/cluster.yaml', '', 'error fence'],
  ['the entry has a misspelt key', 'cluster.yaml', ', tsl: true', 'error schema'],
  ['the entry uses a variable that is not set', 'cluster.yaml', ', id: "${unset}"', 'error variable'],
])('no login is sent if %s', async (_, file, more, verdict) => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const files = project(address, 'policy: {teams: {a: {folder: a, owns: {topics: [a.*]}}}}');
  const sasl = '{mechanism: PLAIN, username: ci, password: "${env:KAFKA_BOOTSTRAP_SERVERS}"}';
  writeFiles(files.cwd, {
    [file]: `clusters: {c: {bootstrap: "${address}", sasl: ${sasl}${more}}}`,
    'a/topics.yaml': `topics:\n${manyTopics('a', '{}')}`,
  });
  try {
    expect(verdicts(await files.plan('.'))).toContain(verdict);
    expect(connections).toBe(0);
  } finally {
    server.close();
  }
});
