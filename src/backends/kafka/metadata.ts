import { type Known, known, mapKnown, unknown } from '../../core/known.ts';
import { byText } from '../../core/words.ts';
import type { MetadataResponse } from './link.ts';
import { CODES } from './protocol/errors.ts';
import { NO_UUID } from './protocol/layout.ts';
import { DescribeCluster } from './protocol/replicas.ts';
import { permits } from './protocol/shared.ts';
import { Metadata } from './protocol/topics.ts';
import { gapOf, type KafkaReader, LEFT_OUT, type ReadLink } from './reader.ts';

type Described = MetadataResponse['topics'][number];

export const OFFSETS_TOPIC = '__consumer_offsets';
const TOPICS_PER_REQUEST = 2500;

async function askMetadata(
  { brokers }: KafkaReader,
  link: ReadLink,
  names: readonly string[] | null,
  includeTopicAuthorizedOperations = false,
): Promise<readonly Described[]> {
  const topics = names?.map((name) => ({ name })) ?? null;
  const response = await link.send(Metadata, {
    topics,
    allowAutoTopicCreation: false,
    includeTopicAuthorizedOperations,
  });
  brokers.learn(response);
  return response.topics;
}

function topicOf(topic: Described): Known<TopicMetadata | null> {
  const { name, errorCode, topicId, isInternal: internal } = topic;
  if (errorCode === CODES.UNKNOWN_TOPIC_OR_PARTITION || errorCode === CODES.INVALID_TOPIC_EXCEPTION) return known(null);
  if (errorCode !== CODES.NONE) return gapOf(topic, `Describe on topic ${name}`);
  const count = topic.partitions.length;
  const partitions = new Array<Partition>(count);
  for (const { partitionIndex: index, leaderId, replicaNodes, isrNodes } of topic.partitions) {
    if (index < 0 || index >= count || partitions[index]) {
      return unknown('no-answer', `the broker described only some partitions of ${name}`);
    }
    partitions[index] = { leader: leaderId, replicas: replicaNodes, isr: isrNodes };
  }
  return known(topicId === NO_UUID ? { name, internal, partitions } : { name, id: topicId, internal, partitions });
}

export function readTopics(
  reader: KafkaReader,
  names: readonly string[],
): Promise<Map<string, Known<TopicMetadata | null>>> {
  return reader.each(names, TOPICS_PER_REQUEST, async (link, chunk, report) => {
    for (const topic of await askMetadata(reader, link, chunk)) report(topic.name, topicOf(topic));
  });
}

/** A name that no topic or group has, and no ACL's prefix covers. */
export function unusedName(): string {
  return `${Math.random().toFixed(15).slice(2)}-kplan-probe`;
}

/** What this principal may do to a topic that no ACL names, as a bit field. Unknown if it may not even describe one. */
export async function probeAnyTopic(reader: KafkaReader): Promise<Known<number>> {
  const answer = await reader.run((link) => askMetadata(reader, link, [unusedName()], true));
  if (!answer.known) return answer;
  const [probe] = answer.value;
  if (!probe) return LEFT_OUT;
  if (probe.errorCode === CODES.UNKNOWN_TOPIC_OR_PARTITION) return known(probe.topicAuthorizedOperations);
  return gapOf(probe, 'Describe on every topic (*)');
}

export async function readAllTopics(reader: KafkaReader): Promise<Listing<TopicMetadata>> {
  const [all, probe] = await Promise.all([
    reader.run((link) => askMetadata(reader, link, null)),
    probeAnyTopic(reader),
  ]);
  if (!all.known) return { items: [], complete: all };
  let complete = mapKnown(probe, () => true as const);
  const items: TopicMetadata[] = [];
  for (const read of all.value.map(topicOf)) {
    if (!read.known) complete = read;
    else if (read.value) items.push(read.value);
  }
  return { items: items.sort((a, b) => byText(a.name, b.name)), complete };
}

export interface Partition {
  /** -1 when there is none. */
  readonly leader: number;
  /** While the partition moves, the old and the new replicas together. */
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
}

export interface TopicMetadata {
  readonly name: string;
  /** As Kafka's tools print it. Absent where the service has no topic ids. */
  readonly id?: string;
  readonly internal: boolean;
  /** Indexed by partition number. */
  readonly partitions: readonly Partition[];
}

/** A list from which Kafka may have silently left things out. `complete` says why, if so. */
export interface Listing<T> {
  readonly items: readonly T[];
  readonly complete: Known<true>;
}

export const CLUSTER_DESCRIBE = 'Describe on the cluster';

export async function mayDescribeCluster(reader: KafkaReader): Promise<Known<boolean>> {
  const answer = await reader.checked(CLUSTER_DESCRIBE, (link) => link.send(DescribeCluster, DESCRIBE_BROKERS));
  return mapKnown(answer, (cluster) => permits(cluster.clusterAuthorizedOperations, 'Describe'));
}

export const DESCRIBE_BROKERS = {
  includeClusterAuthorizedOperations: true,
  endpointType: 1,
  includeFencedBrokers: true,
};
