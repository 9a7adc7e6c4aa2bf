// A defect of Kafka's own, which kplan has no part in. It is why brokers are crashed only on a cluster that has seen
// no random rounds, since those change min.insync.replicas on topics that they later delete.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startCluster, witness } from '../support/index.ts';

test('on Kafka 4.4.0, a crashed broker cannot register if it was an eligible leader of a deleted topic', async () => {
  const cluster = await startCluster({ brokers: 2, kafkaVersion: '4.4.0' });
  onTestFinished(() => cluster.stop());
  const java = witness(cluster.addresses()[0]);
  await java.createTopics([{ name: 'gone', assignment: [[1, 2]], config: { 'min.insync.replicas': 2 } }]);
  await cluster.killBroker(2);
  await eventually(async () => (await java.describeTopic('gone')).partitions[0].isr.length === 1);
  // This clears the partition's eligible leaders, but not the controller's index of them by broker.
  await java.alterTopicConfig('gone', { 'min.insync.replicas': 1 });
  await java.deleteTopics(['gone']);

  await expect(cluster.startBrokers([2])).rejects.toThrow('Broker 2 stopped while starting');
  expect(readFileSync(cluster.path(2, 'server.log'), 'utf8')).toContain('unable to register with the controller');
  expect(readFileSync(cluster.path(1, 'server.log'), 'utf8')).toContain('but not in the topics map');
});
