import { failedWrite } from '../../backends/failure.ts';
import { onKafka } from '../../backends/kafka/cluster.ts';
import { GROUPS_PER_REQUEST } from '../../backends/kafka/groups/members.ts';
import type { Link } from '../../backends/kafka/link.ts';
import { GROUP_RESOURCE } from '../../backends/kafka/protocol/configs.ts';
import { CODES, type ErrorStatus } from '../../backends/kafka/protocol/errors.ts';
import { gapOf, isUnanswered, type KafkaReader, LEFT_OUT } from '../../backends/kafka/reader.ts';
import { matched, type Sender } from '../../backends/kafka/write/sender.ts';
import { backoffMs, pause } from '../../backends/timing.ts';
import type { Backend, WriteResult } from '../../core/backend.ts';
import { groupBy } from '../../core/group-by.ts';
import { type Known, known } from '../../core/known.ts';
import { alterConfigs, type ConfigEntries } from '../config/index.ts';
import { AlterShareGroupOffsets, DeleteGroups, FindCoordinators, OffsetCommit } from './protocol.ts';

interface ToCoordinator {
  readonly group: string;
  /** It is looked up just before the write. */
  readonly coordinator?: number;
}

export interface PartitionOffset {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

/** Kafka commits each partition by itself, so each is a write. One without a position stands for a reset that moves none. */
type SetOffset<Op> = ToCoordinator & { readonly op: Op; readonly position?: PartitionOffset };

export type GroupWrite =
  | (ToCoordinator & { readonly op: 'alter-group'; readonly entries: ConfigEntries })
  | (ToCoordinator & { readonly op: 'delete-group' })
  | SetOffset<'commit-offset'>
  | SetOffset<'set-share-offset'>;

const TO_COORDINATOR = { validates: false, broker: ({ coordinator }: ToCoordinator) => coordinator };

function inOwnWords<Outcome extends ErrorStatus>(outcome: Outcome): Outcome {
  const isActive = outcome.errorCode === CODES.UNKNOWN_MEMBER_ID || outcome.errorCode === CODES.NON_EMPTY_GROUP;
  return isActive ? { ...outcome, errorMessage: 'a consumer has joined the group' } : outcome;
}

type Answered = ErrorStatus & { readonly topic: string; readonly partitionIndex: number };

/** Kafka takes one group in a request, so those of one coordinator are sent together, without waiting for each other. */
function offsetSender<Op>(
  api: Sender<unknown>['api'],
  sendOne: (link: Link, groupId: string, byTopic: [string, PartitionOffset[]][]) => Promise<Answered[]>,
): Sender<SetOffset<Op>> {
  return {
    ...TO_COORDINATOR,
    api,
    acl: ({ group, position }) => `Read on group ${group} and on topic ${position?.topic}`,
    async send(link, batch) {
      const answers = new Map<string, ErrorStatus>();
      const sending = Array.from(
        groupBy(batch, ({ group }) => group),
        async ([group, writes]) => {
          const byTopic = [
            ...groupBy(
              writes.flatMap(({ position }) => position ?? []),
              ({ topic }) => topic,
            ),
          ];
          for (const answer of byTopic.length > 0 ? await sendOne(link, group, byTopic) : [])
            answers.set(`${answer.topic} ${answer.partitionIndex} ${group}`, inOwnWords(answer));
        },
      );
      await Promise.all(sending);
      const outcomes = batch.map(({ group, position }) =>
        position ? answers.get(`${position.topic} ${position.partition} ${group}`) : { errorCode: CODES.NONE },
      );
      return { outcomes, throttleTimeMs: 0 };
    },
  };
}

const BY_COORDINATOR = onKafka<GroupWrite>({
  'alter-group': {
    ...alterConfigs(GROUP_RESOURCE, ({ group }) => group),
    acl: ({ group }) => `AlterConfigs on group ${group}`,
  },
  'commit-offset': offsetSender(OffsetCommit, async (link, groupId, byTopic) => {
    const topics = byTopic.map(([name, positions]) => ({
      name,
      partitions: positions.map(({ partition, offset }) => ({
        partitionIndex: partition,
        committedOffset: offset,
        committedLeaderEpoch: -1,
      })),
    }));
    const answer = await link.send(OffsetCommit, { groupId, generationIdOrMemberEpoch: -1, topics });
    return answer.topics.flatMap(({ name, partitions }) => partitions.map((each) => ({ ...each, topic: name })));
  }),
  'set-share-offset': offsetSender(AlterShareGroupOffsets, async (link, groupId, byTopic) => {
    const topics = byTopic.map(([topicName, positions]) => ({
      topicName,
      partitions: positions.map(({ partition, offset }) => ({ partitionIndex: partition, startOffset: offset })),
    }));
    const { responses, ...whole } = await link.send(AlterShareGroupOffsets, { groupId, topics });
    return (whole.errorCode === CODES.NONE ? responses : topics).flatMap(({ topicName, partitions }) =>
      partitions.map((each) => ({ ...whole, ...each, topic: topicName })),
    );
  }),
  'delete-group': {
    ...TO_COORDINATOR,
    api: DeleteGroups,
    acl: ({ group }) => `Delete on group ${group}`,
    isDone: ({ errorCode }) => errorCode === CODES.GROUP_ID_NOT_FOUND,
    async send(link, batch) {
      const groupsNames = batch.map(({ group }) => group);
      const answer = await link.send(DeleteGroups, { groupsNames });
      return { ...answer, outcomes: matched(groupsNames, answer.results.map(inOwnWords), ({ groupId }) => groupId) };
    },
  },
});

/** On a cluster that never had a group, the first request has Kafka create the topic of offsets, which takes a while. */
async function findCoordinators(kafka: KafkaReader, ids: readonly string[]): Promise<Map<string, Known<number>>> {
  const deadline = performance.now() + kafka.brokers.options.timeoutMs;
  for (let tries = 1; ; tries++) {
    const found = await kafka.each<number>(ids, GROUPS_PER_REQUEST, async (link, coordinatorKeys, report) => {
      const ask = async (key: string) => ({ ...(await link.send(FindCoordinators, { key, coordinatorKeys })), key });
      const answers =
        link.version(FindCoordinators) >= 4
          ? (await ask('')).coordinators
          : await Promise.all(coordinatorKeys.map(ask));
      for (const answer of answers)
        report(
          answer.key,
          answer.errorCode === CODES.NONE ? known(answer.nodeId) : gapOf(answer, `Describe on group ${answer.key}`),
        );
    });
    if (![...found.values()].some(isUnanswered) || performance.now() > deadline) return found;
    await pause(backoffMs(tries));
  }
}

export const GROUP_BACKEND: Backend<GroupWrite> = {
  ...BY_COORDINATOR,
  async write(cluster, writes, options) {
    const routed = new Set(options?.validateOnly ? [] : writes.filter(({ op }) => op !== 'alter-group'));
    const coordinators = await findCoordinators(
      cluster.kafka,
      Array.from(routed, ({ group }) => group),
    );
    const results = new Map<number, WriteResult | undefined>();
    const ready = writes.flatMap((write, index) => {
      const found = routed.has(write) ? (coordinators.get(write.group) ?? LEFT_OUT) : undefined;
      if (found?.known !== false) return { index, write: { ...write, coordinator: found?.value } };
      results.set(index, failedWrite('NOT_SENT', `its coordinator cannot be found: ${found.detail}`));
      return [];
    });
    const answers = await BY_COORDINATOR.write(
      cluster,
      ready.map(({ write }) => write),
      options,
    );
    for (const [place, { index }] of ready.entries()) results.set(index, answers[place]);
    return writes.map((_, index) => results.get(index) ?? { status: 'unsent' });
  },
};
