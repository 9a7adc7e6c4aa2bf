import { type Known, known, unknown } from '../../../core/known.ts';
import { decodeStart, MalformedError } from '../protocol/decode.ts';
import { CODES, type ErrorStatus } from '../protocol/errors.ts';
import {
  ASSIGNMENT,
  ConsumerGroupDescribe,
  DescribeGroups,
  ShareGroupDescribe,
  StreamsGroupDescribe,
  SUBSCRIPTION,
} from '../protocol/groups.ts';
import { gapOf, type KafkaReader, type ReadLink } from '../reader.ts';

export interface GroupClient {
  readonly clientId: string;
  readonly clientHost: string;
}

/** A member's topics are undefined where the broker does not say, as during a rebalance. */
export type Members = readonly (GroupClient & { readonly topics: readonly string[] | undefined })[];

const reading = ({ clientId, clientHost }: GroupClient, topics: readonly string[] | undefined): Members[number] => ({
  clientId,
  clientHost,
  topics,
});

type Described = ErrorStatus & { readonly groupId: string; readonly members: Members };

export const GROUPS_PER_REQUEST = 500;

function classicTopics(subscription: Buffer, assignment: Buffer): string[] | undefined {
  if (subscription.length === 0) return undefined;
  try {
    const assigned = assignment.length > 0 ? decodeStart(ASSIGNMENT, assignment).assignedPartitions : [];
    return [...decodeStart(SUBSCRIPTION, subscription).topics, ...assigned.map(({ topic }) => topic)];
  } catch (cause) {
    // Clients write these bytes, and the broker does not check them.
    if (cause instanceof MalformedError) return undefined;
    throw cause;
  }
}

const DESCRIBERS: Record<string, (link: ReadLink, groupIds: string[]) => Promise<Described[]>> = {
  classic: async (link, groups) =>
    (await link.send(DescribeGroups, { groups })).groups.map((group) => ({
      ...group,
      members: group.members.map((member) =>
        reading(
          member,
          group.protocolType === 'consumer' ? classicTopics(member.memberMetadata, member.memberAssignment) : [],
        ),
      ),
    })),
  consumer: async (link, groupIds) =>
    (await link.send(ConsumerGroupDescribe, { groupIds })).groups.map((group) => ({
      ...group,
      members: group.members.map(({ subscribedTopicNames, assignment, targetAssignment, ...client }) =>
        reading(client, [
          ...subscribedTopicNames,
          ...[...assignment.topicPartitions, ...targetAssignment.topicPartitions].map(({ topicName }) => topicName),
        ]),
      ),
    })),
  share: async (link, groupIds) =>
    (await link.send(ShareGroupDescribe, { groupIds })).groups.map((group) => ({
      ...group,
      members: group.members.map((member) => reading(member, member.subscribedTopicNames)),
    })),
  streams: async (link, groupIds) =>
    (await link.send(StreamsGroupDescribe, { groupIds })).groups.map((group) => {
      const topics = group.topology?.subtopologies?.flatMap((part) => [
        ...part.sourceTopics,
        ...[...part.repartitionSourceTopics, ...part.stateChangelogTopics].map(({ name }) => name),
      ]);
      return { ...group, members: group.members.map((member) => reading(member, topics)) };
    }),
};

/** The value, or why it is unknown. A group that was deleted after it was listed gives `nothing`. */
export function groupResult<T>(group: ErrorStatus & { groupId: string }, value: T, nothing: T): Known<T> {
  if (group.errorCode === CODES.NONE) return known(value);
  if (group.errorCode === CODES.GROUP_ID_NOT_FOUND) return known(nothing);
  const topics = group.errorCode === CODES.TOPIC_AUTHORIZATION_FAILED ? 'the topics of ' : '';
  return gapOf(group, `Describe on ${topics}group ${group.groupId}`);
}

/** Asks the groups' coordinator. */
export async function readMembers(
  coordinator: KafkaReader,
  type: string,
  ids: string[],
): Promise<Map<string, Known<Members>>> {
  const describe = DESCRIBERS[type];
  if (!describe) return new Map(ids.map((id) => [id, unknown('unsupported', `kplan cannot read ${type} group ${id}`)]));
  return coordinator.each(ids, GROUPS_PER_REQUEST, async (link, chunk, report) => {
    for (const group of await describe(link, chunk)) report(group.groupId, groupResult(group, group.members, []));
  });
}

/** Whether this principal may describe each of these groups, which need not exist. `acl` is what a refusal names. */
export function probeGroups(
  reader: KafkaReader,
  ids: readonly string[],
  acl?: string,
): Promise<Map<string, Known<true>>> {
  return reader.each<true>(ids, GROUPS_PER_REQUEST, async (link, groups, report) => {
    for (const probe of (await link.send(DescribeGroups, { groups })).groups) {
      // Kafka checks authorization first, so any other error, such as NOT_COORDINATOR, means that it is allowed.
      const isDenied = probe.errorCode === CODES.GROUP_AUTHORIZATION_FAILED;
      report(probe.groupId, isDenied ? gapOf(probe, acl ?? `Describe on group ${probe.groupId}`) : known(true));
    }
  });
}
