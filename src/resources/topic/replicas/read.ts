import { CLUSTER_DESCRIBE, type TopicMetadata } from '../../../backends/kafka/metadata.ts';
import { CODES } from '../../../backends/kafka/protocol/errors.ts';
import { DescribeLogDirs, ListPartitionReassignments } from '../../../backends/kafka/protocol/replicas.ts';
import { gapOf, isUnanswered, type KafkaReader } from '../../../backends/kafka/reader.ts';
import { mapAt } from '../../../core/group-by.ts';
import { type Known, known, mapKnown, type Unknown } from '../../../core/known.ts';
import { partitionSizes, type ReplicaSizes } from '../sizes.ts';
import type { Reassignment } from '../state.ts';

export async function readReassignments(reader: KafkaReader): Promise<Known<Reassignment[]>> {
  const { timeoutMs } = reader.brokers.options;
  const answer = await reader.checked(CLUSTER_DESCRIBE, (link) => link.send(ListPartitionReassignments, { timeoutMs }));
  return mapKnown(answer, ({ topics }) =>
    topics.flatMap(({ name, partitions }) =>
      partitions.map((moving) => ({
        topic: name,
        partition: moving.partitionIndex,
        replicas: moving.replicas,
        adding: moving.addingReplicas,
        removing: moving.removingReplicas,
      })),
    ),
  );
}

type Sizes = Map<string, Map<number, Map<number, number>>>;
type WantedTopics = readonly TopicPartitions[] | null;

/** Adds what one broker reports, and gives why some of it is missing. */
async function addSizes(reader: KafkaReader, id: number, topics: WantedTopics, sizes: Sizes): Promise<Unknown[]> {
  const answer = await reader.via(id).checked(CLUSTER_DESCRIBE, (link) => link.send(DescribeLogDirs, { topics }));
  if (!answer.known) return [answer];
  const { results } = answer.value;
  // Before version 3, a refusal is an answer with no log directory in it.
  if (results.length === 0) return [gapOf({ errorCode: CODES.CLUSTER_AUTHORIZATION_FAILED }, CLUSTER_DESCRIBE)];
  for (const { name, partitions } of results.flatMap((directory) => directory.topics)) {
    const current = partitions.filter(({ isFutureKey }) => !isFutureKey);
    if (current.length === 0) continue;
    const onBroker = mapAt(mapAt(sizes, name), id);
    for (const { partitionIndex, partitionSize } of current) onBroker.set(partitionIndex, partitionSize);
  }
  const failed = results.filter(({ errorCode }) => errorCode !== CODES.NONE);
  return failed.map((directory) => gapOf(directory, CLUSTER_DESCRIBE));
}

export async function readSizes(
  reader: KafkaReader,
  wanted: readonly TopicMetadata[] | null,
): Promise<Known<ReplicaSizes>> {
  const sizes: Sizes = new Map();
  if (wanted?.length === 0) return known(sizes);
  const topics = wanted?.map(({ name, partitions }) => ({ topic: name, partitions: [...partitions.keys()] })) ?? null;
  const asked = reader.brokers.info.brokers.map(async ({ id }) => {
    const gaps = await addSizes(reader, id, topics, sizes);
    // An entry with no partitions tells a broker that has yet to make a new log from one that did not answer.
    for (const { name, partitions } of gaps.length === 0 ? (wanted ?? []) : []) {
      if (partitions.some(({ replicas }) => replicas.includes(id))) mapAt(mapAt(sizes, name), id);
    }
    return gaps;
  });
  const gaps = (await Promise.all(asked)).flat();
  // A broker that has just died does not matter if another replica has told the size of each partition.
  const covered = gaps.length > 0 && wanted?.every((topic) => partitionSizes(known(sizes), topic).known);
  return gaps.find((gap) => !covered || !isUnanswered(gap)) ?? known(sizes);
}

export async function readReplicaSizes(
  reader: KafkaReader,
  byBroker: ReadonlyMap<number, readonly TopicPartitions[]>,
): Promise<Known<ReplicaSizes>> {
  const sizes: Sizes = new Map();
  const gaps = await Promise.all(Array.from(byBroker, ([id, topics]) => addSizes(reader, id, topics, sizes)));
  return gaps.flat()[0] ?? known(sizes);
}

export interface TopicPartitions {
  readonly topic: string;
  readonly partitions: readonly number[];
}
