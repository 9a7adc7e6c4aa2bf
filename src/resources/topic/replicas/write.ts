import { CODES, type ErrorStatus } from '../../../backends/kafka/protocol/errors.ts';
import { AlterPartitionReassignments, ElectLeaders } from '../../../backends/kafka/protocol/replicas.ts';
import { matched, ON_CLUSTER, type Sender, type WriteAnswer } from '../../../backends/kafka/write/sender.ts';
import { groupBy } from '../../../core/group-by.ts';
import { type ElectLeader, type Reassign, topicOf } from '../write.ts';

interface OfPartition {
  readonly topic: string;
  readonly partition: number;
}

export function partitionKey({ topic, partition }: OfPartition): string {
  return `${topic}:${partition}`;
}

/** An error over the whole request stands for each partition. */
function answerOf(
  batch: readonly OfPartition[],
  response: ErrorStatus & { throttleTimeMs: number },
  results: readonly (ErrorStatus & OfPartition)[],
): WriteAnswer {
  const refused = response.errorCode !== CODES.NONE;
  const outcomes = refused ? batch.map(() => response) : matched(batch.map(partitionKey), results, partitionKey);
  return { ...response, outcomes };
}

const ON_PARTITIONS = { ...ON_CLUSTER, key: partitionKey };

export const reassign: Sender<Reassign> = {
  ...ON_PARTITIONS,
  api: AlterPartitionReassignments,
  async send(link, batch, { timeoutMs }) {
    const topics = Array.from(groupBy(batch, topicOf), ([name, moves]) => ({
      name,
      partitions: moves.map(({ partition, replicas }) => ({ partitionIndex: partition, replicas })),
    }));
    const response = await link.send(AlterPartitionReassignments, { timeoutMs, topics });
    const results = response.responses.flatMap(({ name, partitions }) =>
      partitions.map((result) => ({ ...result, topic: name, partition: result.partitionIndex })),
    );
    return answerOf(batch, response, results);
  },
};

export const electLeader: Sender<ElectLeader> = {
  ...ON_PARTITIONS,
  api: ElectLeaders,
  isDone: ({ errorCode }) => errorCode === CODES.ELECTION_NOT_NEEDED,
  async send(link, batch, { timeoutMs }) {
    const topicPartitions = Array.from(groupBy(batch, topicOf), ([topic, elections]) => ({
      topic,
      partitions: elections.map(({ partition }) => partition),
    }));
    const response = await link.send(ElectLeaders, { topicPartitions, timeoutMs });
    const results = response.replicaElectionResults.flatMap(({ topic, partitionResult }) =>
      partitionResult.map((result) => ({ ...result, topic, partition: result.partitionId })),
    );
    return answerOf(batch, response, results);
  },
};
