import type { Listing, Partition, TopicMetadata } from '../../model/cluster.ts';
import { type Known, known, mapKnown, unknown } from '../../model/known.ts';
import { byText } from '../../model/words.ts';
import type { Link, MetadataResponse } from '../link.ts';
import { CODES } from '../protocol/errors.ts';
import { NO_UUID } from '../protocol/layout.ts';
import { Metadata } from '../protocol/topics.ts';
import { type Asker, gapOf, LEFT_OUT } from './asker.ts';

type Described = MetadataResponse['topics'][number];

const TOPICS_PER_REQUEST = 2500;

async function askMetadata(
  { brokers }: Asker,
  link: Link,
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

export function readTopics(asker: Asker, names: readonly string[]): Promise<Map<string, Known<TopicMetadata | null>>> {
  return asker.each(names, TOPICS_PER_REQUEST, async (link, chunk, report) => {
    for (const topic of await askMetadata(asker, link, chunk)) report(topic.name, topicOf(topic));
  });
}

/** A name that no topic or group has, and no ACL's prefix covers. */
export function unusedName(): string {
  return `${Math.random().toFixed(15).slice(2)}-kplan-probe`;
}

/** What this principal may do to a topic that no ACL names, as a bit field. Unknown if it may not even describe one. */
export async function probeAnyTopic(asker: Asker): Promise<Known<number>> {
  const answer = await asker.run((link) => askMetadata(asker, link, [unusedName()], true));
  if (!answer.known) return answer;
  const [probe] = answer.value;
  if (!probe) return LEFT_OUT;
  if (probe.errorCode === CODES.UNKNOWN_TOPIC_OR_PARTITION) return known(probe.topicAuthorizedOperations);
  return gapOf(probe, 'Describe on every topic (*)');
}

export async function readAllTopics(asker: Asker): Promise<Listing<TopicMetadata>> {
  const [all, probe] = await Promise.all([asker.run((link) => askMetadata(asker, link, null)), probeAnyTopic(asker)]);
  if (!all.known) return { items: [], complete: all };
  let complete = mapKnown(probe, () => true as const);
  const items: TopicMetadata[] = [];
  for (const read of all.value.map(topicOf)) {
    if (!read.known) complete = read;
    else if (read.value) items.push(read.value);
  }
  return { items: items.sort((a, b) => byText(a.name, b.name)), complete };
}
