// Servers that cannot run here, played by a fake that answers as their source or documentation says.
import { expect, test } from 'vitest';
import { fakeBroker } from '../support/fake-broker.ts';
import { kplan, tempFolder } from '../support/index.ts';
import { finding, project, verdicts } from '../support/project.ts';

const [TOPIC, TOPIC_SOURCE, INVALID_CONFIG, DELETE] = [2, 1, 40, 1];

/** A server with two brokers and the topic `orders`. While it holds a `leftover` key, it refuses every change. */
async function server(clusterId: string, config: Record<string, string> = {}, more = {}) {
  const orders = { name: 'orders', partitions: [{ leaderId: 1, replicaNodes: [1], isrNodes: [1] }] };
  const broker = await fakeBroker({
    Metadata: ({ topics }, socket) => ({
      clusterId,
      brokers: [1, 2].map((nodeId) => ({ nodeId, host: '127.0.0.1', port: socket.localPort })),
      topics: topics?.map(({ name }) => (name === 'orders' ? orders : { name, errorCode: 3 })) ?? [orders],
    }),
    DescribeConfigs: ({ resources }) => ({
      results: resources.map((resource) => ({
        ...resource,
        configs: Object.entries(resource.resourceType === TOPIC ? config : {})
          .filter(([name]) => !name.startsWith('leftover'))
          .map(([name, value]) => ({ name, value, configSource: TOPIC_SOURCE })),
      })),
    }),
    IncrementalAlterConfigs: ({ resources: [resource] }) => {
      const removed = resource.configs.filter(({ configOperation }) => configOperation === DELETE);
      const kept = Object.keys(config).filter((key) => !removed.some(({ name }) => name === key));
      const unknown = kept.find((key) => key.startsWith('leftover'));
      const refusal = { errorCode: INVALID_CONFIG, errorMessage: `Unknown topic config name: ${unknown}` };
      if (unknown) return { responses: [{ ...resource, ...refusal }] };
      for (const { name, value } of resource.configs) config[name] = value;
      for (const { name } of removed) delete config[name];
      return { responses: [resource] };
    },
    ListPartitionReassignments: () => ({}),
    AlterPartitionReassignments: () => ({}),
    ...more,
  });
  return project(broker.address);
}

test('what only a vendor takes is a warning without a cluster', async () => {
  const cwd = tempFolder({
    'kafka.yaml': `topics: {a: {config: {compression.type: none, segment.ms: -1, delete.retention.ms: unlimited}}}
brokerDefaults: {auto.create.topics.enable: true, num.partitions: 6, ssl.cipher.suites: TLS_AES_128_GCM_SHA256}`,
  });
  const { status, json } = await kplan(['validate', '--format', 'json'], { cwd });
  expect([status, json.findings.map(({ level }) => level)]).toEqual([0, Array(6).fill('warning')]);
});

test("Redpanda's own values import as files that plan no change", async () => {
  const live = { 'compression.type': 'none', 'segment.ms': '-1', 'delete.retention.ms': '-1' };
  const p = await server('redpanda.1', live);
  const { stdout } = await p.kplan('import');
  expect(stdout).not.toContain('ignoreConfig');
  expect(await p.declare(stdout).plan()).toMatchObject({ status: 0, json: { changes: [] } });
});

test('on Redpanda, a key that it discards is not sent, and a move or a config for one broker is refused', async () => {
  const config = {};
  const p = await server('redpanda.1', config);
  await p.declare('topics: {orders: {config: {min.insync.replicas: 1, flush.ms: 1s}}}').converge();
  expect(config).toEqual({ 'flush.ms': '1000' });
  expect(finding(await p.plan(), 'ignored-config').message).toContain('min.insync.replicas');
  for (const yaml of ['topics: {orders: {placement: {brokers: [2]}}}', 'brokers: {1: {log.retention.ms: 30d}}']) {
    expect(verdicts(await p.declare(yaml).plan())).toContain('error unsupported');
  }
});

test('keys that an upgrade left behind go with the next change of the topic', async () => {
  const config = { 'leftover.one': '1', 'leftover.two': '2', preallocate: 'true' };
  const p = await server('upgraded', config);
  await p.declare('topics: {orders: {config: {preallocate: true, flush.ms: 1s}}}').converge();
  expect(config).toEqual({ preallocate: 'true', 'flush.ms': '1000' });
});

test('an answer that cannot be decoded leaves only its own section out of an import', async () => {
  // A frame that holds the request's correlation id and nothing else.
  const garble = (_, socket, frame: Buffer) => {
    socket.write(Buffer.concat([Buffer.from([0, 0, 0, 5]), frame.subarray(4, 8), Buffer.from([0])]));
  };
  const p = await server('odd', {}, { DescribeUserScramCredentials: garble });
  const { status, stdout, stderr } = await p.kplan('import');
  expect([status, stdout]).toEqual([0, expect.stringContaining('orders')]);
  expect(stdout + stderr).toContain('its answer cannot be read');
});

test('in a rolling upgrade, one broker that does not cap min.insync.replicas decides the verdict', async () => {
  const orders = { name: 'orders', partitions: [{ leaderId: 1, replicaNodes: [1], isrNodes: [1] }] };
  const addresses: string[] = [];
  const handlers = {
    Metadata: () => ({
      brokers: addresses.map((address, nodeId) => ({ nodeId, host: '127.0.0.1', port: Number(address.split(':')[1]) })),
      topics: [orders],
    }),
    DescribeConfigs: ({ resources }) => ({
      results: resources.map((resource) => ({
        ...resource,
        configs: resource.resourceName ? [{ name: 'min.insync.replicas', value: '1', configSource: 5 }] : [],
      })),
    }),
    IncrementalAlterConfigs: () => ({}),
    Produce: () => ({}),
  };
  // Kafka 3.7 brought version 10 of Produce.
  for (const Produce of [10, 9]) addresses.push((await fakeBroker(handlers, { Produce })).address);
  const plan = await project(addresses[0], 'topics: {orders: {config: {min.insync.replicas: 2}}}').plan();
  expect(finding(plan, 'availability').message).toContain('stops every acks=all write');
});
