import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeRecord } from '../../src/resources/topic/replicas/move-record.ts';
import { eventually, kapply, kplan, sharedCluster, tempFolder, uniqueName, witness } from '../support/index.ts';
import { project } from '../support/project.ts';

it('adopts the drift of a topic with an unfinished move, which the next apply finishes', async () => {
  const { bootstrap } = sharedCluster();
  const kafka = witness(bootstrap);
  const name = `adopt-move.${Date.now()}`;
  const file = (flush: string) => `topics:\n  ${name}:\n    config:\n      flush.ms: ${flush} # why\n`;
  const options = { cwd: tempFolder({ 'kafka.yaml': file('1s') }), env: { KAFKA_BOOTSTRAP_SERVERS: bootstrap } };
  const record = { partitions: [0], rates: ['1'], earlierRates: new Map(), earlierList: null };
  const config = {
    'flush.ms': '2000',
    'min.insync.replicas': '1',
    'leader.replication.throttled.replicas': writeRecord({ ...record, hold: { at: '1', earlier: null } }, []),
  };
  await kafka.createTopics([{ name, assignment: [[1]], config }]);
  const drift = async () => (await kplan(['drift', '--format', 'json'], options)).json.changes;
  await eventually(async () => expect(await drift()).toMatchObject([{ action: 'update' }]));

  const adopted = await kplan(['drift', '--adopt'], options);
  expect(adopted.status).toBe(2);
  expect(adopted.stdout).toContain('Did not adopt move: an earlier kapply stopped during a move');
  expect(readFileSync(join(options.cwd, 'kafka.yaml'), 'utf8')).toBe(file('2s'));

  expect((await kapply(['--auto-approve'], options)).status).toBe(0);
  await eventually(async () => expect(await drift()).toEqual([]));
  await kafka.deleteTopics([name]);
});

it('leaves an unfinished move to the files that the journal has for its topic', async () => {
  const { bootstrap } = sharedCluster();
  const kafka = witness(bootstrap);
  const name = uniqueName('their-move');
  const head = `clusters: {c: {lock: ${name}, journal: _${name}}}\n`;
  const theirs = project(bootstrap, `${head}topics: {${name}: {partitions: 1}}`, { guarded: true });
  await theirs.converge();
  const record = writeRecord({ partitions: [0], rates: ['1'], earlierRates: new Map(), earlierList: null }, []);
  await kafka.alterTopicConfig(name, { 'leader.replication.throttled.replicas': record });
  await eventually(async () => expect((await theirs.plan()).json.changes).toHaveLength(1));

  const ours = project(bootstrap, `${head}topics: {}`, { guarded: true });
  expect((await ours.apply('--target', name)).json.changes).toEqual([]);
  const finished = await theirs.declare(`${head}topics: {}`).apply('--target', name);
  expect(finished.json.changes).toMatchObject([{ name, status: 'applied' }]);
  await kafka.deleteTopics([name]);
});
