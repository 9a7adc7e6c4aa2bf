import type { Link } from '../../backends/kafka/link.ts';
import { TOPIC_RESOURCE } from '../../backends/kafka/protocol/configs.ts';
import { CODES, type ErrorStatus } from '../../backends/kafka/protocol/errors.ts';
import { NO_UUID } from '../../backends/kafka/protocol/layout.ts';
import { BROKER_DECIDES, CreatePartitions, CreateTopics, DeleteTopics } from '../../backends/kafka/protocol/topics.ts';
import {
  matched,
  RECORDS_PER_REQUEST,
  type Sender,
  type SendOptions,
  type WriteAnswer,
} from '../../backends/kafka/write/sender.ts';
import { alterConfigs, type Config } from '../config/index.ts';

type OnTopic<Op, Rest> = { readonly op: Op; readonly topic: string } & Readonly<Rest>;
type CreateTopic = OnTopic<
  'create-topic',
  { partitions?: number; replicationFactor?: number; assignment?: Assignment; config: Config }
>;
type AddPartitions = OnTopic<'add-partitions', { from: number; to: number; assignment?: Assignment }>;
type DeleteTopic = OnTopic<'delete-topic', { id?: string }>;
export type AlterTopic = OnTopic<'alter-topic', { entries: ReadonlyMap<string, string | null> }>;
/** Null cancels the reassignment. */
export type Reassign = OnTopic<'reassign', { partition: number; replicas: readonly number[] | null }>;
export type ElectLeader = OnTopic<'elect-leader', { partition: number }>;
export type TopicWrite = CreateTopic | AddPartitions | DeleteTopic | AlterTopic | Reassign;

/** The controller's num.partitions cannot be read. If it is higher, the batch is refused and then halved. */
const GUESSED_PARTITIONS = 4;

export function topicOf(write: { readonly topic: string }): string {
  return write.topic;
}

function partitionsOf(write: CreateTopic): number {
  return write.assignment?.length ?? write.partitions ?? GUESSED_PARTITIONS;
}

/** Kafka says that a topic exists while it is marked for deletion, which must not pass for a creation that was made. */
function unlessMarked(outcome: ErrorStatus | undefined): ErrorStatus | undefined {
  if (!outcome?.errorMessage?.includes('is marked for deletion')) return outcome;
  const errorMessage =
    'an earlier topic of this name is marked for deletion, and Kafka holds the name until every broker with a replica of it is back';
  return { errorCode: CODES.INVALID_TOPIC_EXCEPTION, errorMessage };
}

export const createTopic: Sender<CreateTopic> = {
  api: CreateTopics,
  validates: true,
  subject: 'topics',
  split: firstStage,
  acl: ({ topic }) => `Create on topic ${topic}`,
  key: topicOf,
  records: (write) => 1 + partitionsOf(write) + write.config.size,
  isDone: ({ errorCode }, resent) => resent && errorCode === CODES.TOPIC_ALREADY_EXISTS,
  async send(link, batch, { timeoutMs, validateOnly }) {
    const topics = batch.map(({ topic, partitions, replicationFactor, assignment, config }) => ({
      name: topic,
      numPartitions: assignment ? BROKER_DECIDES : (partitions ?? BROKER_DECIDES),
      replicationFactor: assignment ? BROKER_DECIDES : (replicationFactor ?? BROKER_DECIDES),
      assignments: assignment?.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })) ?? [],
      configs: Array.from(config, ([name, value]) => ({ name, value })),
    }));
    const response = await link.send(CreateTopics, { topics, timeoutMs, validateOnly });
    return {
      ...response,
      outcomes: matched(batch.map(topicOf), response.topics, (result) => result.name).map(unlessMarked),
    };
  },
};

export const addPartitions: Sender<AddPartitions> = {
  api: CreatePartitions,
  validates: true,
  subject: 'topics',
  split: firstStage,
  acl: ({ topic }) => `Alter on topic ${topic}`,
  key: topicOf,
  records: ({ from, to }) => to - from,
  // Only the text tells the same count from a higher one.
  isDone: ({ errorCode, errorMessage }, resent) =>
    resent && errorCode === CODES.INVALID_PARTITIONS && /already has/.test(errorMessage ?? ''),
  async send(link, batch, { timeoutMs, validateOnly }) {
    const topics = batch.map(({ topic, to, assignment }) => ({
      name: topic,
      count: to,
      assignments: assignment?.map((brokerIds) => ({ brokerIds })) ?? null,
    }));
    const response = await link.send(CreatePartitions, { topics, timeoutMs, validateOnly });
    return { ...response, outcomes: matched(batch.map(topicOf), response.results, (result) => result.name) };
  },
};

export const deleteTopic: Sender<DeleteTopic> = {
  api: DeleteTopics,
  validates: false,
  acl: ({ topic }) => `Delete on topic ${topic}`,
  key: topicOf,
  isDone: ({ errorCode }, resent) =>
    resent && (errorCode === CODES.UNKNOWN_TOPIC_ID || errorCode === CODES.UNKNOWN_TOPIC_OR_PARTITION),
  async send(link, batch, { timeoutMs }) {
    const takesIds = link.version(DeleteTopics) >= 6;
    const topics = batch.map(({ topic, id }) =>
      takesIds && id ? { name: null, topicId: id } : { name: topic, topicId: NO_UUID },
    );
    const response = await link.send(DeleteTopics, { topics, topicNames: batch.map(topicOf), timeoutMs });
    const byName = matched(batch.map(topicOf), response.responses, (result) => result.name);
    const ids = topics.map(({ topicId }) => topicId);
    const byId = matched(ids, response.responses, (result) => result.topicId);
    return { ...response, outcomes: ids.map((id, index) => (id === NO_UUID ? byName : byId)[index]) };
  },
};

/** A write with more partitions than one request takes, as a first write and what is then left to do. */
function firstStage(write: CreateTopic | AddPartitions): [TopicWrite, TopicWrite?] {
  const [from, to] = write.op === 'create-topic' ? [0, partitionsOf(write)] : [write.from, write.to];
  if (to - from <= RECORDS_PER_REQUEST) return [write];
  const reached = from + RECORDS_PER_REQUEST;
  const assignment = write.assignment?.slice(0, RECORDS_PER_REQUEST);
  const rest = write.assignment?.slice(RECORDS_PER_REQUEST);
  return [
    write.op === 'create-topic' ? { ...write, partitions: reached, assignment } : { ...write, to: reached, assignment },
    { op: 'add-partitions', topic: write.topic, from: reached, to, assignment: rest },
  ];
}

export type Assignment = readonly (readonly number[])[];

const topicConfigs = alterConfigs<AlterTopic>(TOPIC_RESOURCE, topicOf);

/** The write with the removal of a key that Kafka names as unknown, if the write itself does not mention that key. */
function withoutLeftover(write: AlterTopic, outcome: ErrorStatus | undefined): AlterTopic | undefined {
  const key = /^Unknown topic config name: (\S+)$/.exec(outcome?.errorMessage ?? '')?.[1];
  return key && !write.entries.has(key) ? { ...write, entries: new Map(write.entries).set(key, null) } : undefined;
}

/** After an upgrade, a topic can hold a key that Kafka has dropped. It does nothing, yet every change fails until it goes. */
async function alterPastLeftovers(
  link: Link,
  batch: readonly AlterTopic[],
  options: SendOptions,
): Promise<WriteAnswer> {
  const answer = await topicConfigs.send(link, batch, options);
  const amended = batch.map((write, index) => withoutLeftover(write, answer.outcomes[index]));
  const again = amended.filter((write) => write !== undefined);
  if (again.length === 0) return answer;
  const later = (await alterPastLeftovers(link, again, options)).outcomes.values();
  return {
    ...answer,
    outcomes: answer.outcomes.map((outcome, index) => (amended[index] ? later.next().value : outcome)),
  };
}

export const alterTopic: Sender<AlterTopic> = {
  ...topicConfigs,
  send: alterPastLeftovers,
  subject: 'topics',
  acl: ({ topic }) => `AlterConfigs on topic ${topic}`,
};
