// groups/ reads consumer groups of every type: for the kind `group`, and to tell whom another change would reach.

import { groupBy, listAt, mapAt } from '../../../core/group-by.ts';
import { assuming, type Known, known, mapKnown, surely, type Unknown, unknown } from '../../../core/known.ts';
import { byText } from '../../../core/words.ts';
import { backoffMs, pause } from '../../timing.ts';
import {
  CLUSTER_DESCRIBE,
  type Listing,
  mayDescribeCluster,
  OFFSETS_TOPIC,
  probeAnyTopic,
  readTopics,
  unusedName,
} from '../metadata.ts';
import { CODES } from '../protocol/errors.ts';
import { DescribeShareGroupOffsets, ListGroups, LOCK_PROTOCOL, OffsetFetch } from '../protocol/groups.ts';
import type { WireValue } from '../protocol/layout.ts';
import { permits } from '../protocol/shared.ts';
import { isUnanswered, type KafkaReader, LEFT_OUT, type ReadLink } from '../reader.ts';
import {
  GROUPS_PER_REQUEST,
  type GroupClient,
  groupResult,
  type Members,
  probeGroups,
  readMembers,
} from './members.ts';

type Positions = Pick<Group, 'offsets' | 'lags'>;
type Fetched = WireValue<typeof OffsetFetch.response>['groups'][number];
type Partition = Fetched['topics'][number]['partitions'][number] & { readonly lag?: number };
type Committed = Omit<Fetched, 'topics'> & { topics: readonly { name: string; partitions: readonly Partition[] }[] };
/** Whether to read a listed group. It sees every one. */
type Selection = (listed: WireValue<typeof ListGroups.response>['groups'][number]) => boolean;

const NO_POSITIONS: Positions = { offsets: new Map() };

async function fetchOffsets(link: ReadLink, type: string, ids: readonly string[]): Promise<readonly Committed[]> {
  const groups = ids.map((groupId) => ({ groupId }));
  if (type === 'share') {
    const tellsLag = link.version(DescribeShareGroupOffsets) >= 1;
    return (await link.send(DescribeShareGroupOffsets, { groups })).groups.map((group) => ({
      ...group,
      topics: group.topics.map(({ topicName, partitions }) => ({
        name: topicName,
        partitions: partitions.map((partition) => ({
          ...partition,
          committedOffset: partition.startOffset,
          lag: tellsLag ? partition.lag : -1,
        })),
      })),
    }));
  }
  if (link.version(OffsetFetch) >= 8) return (await link.send(OffsetFetch, { groupId: '', groups })).groups;
  return Promise.all(ids.map(async (groupId) => ({ ...(await link.send(OffsetFetch, { groupId, groups })), groupId })));
}

function offsetsOf({ groupId, errorCode, topics }: Committed): Known<Positions> {
  const offsets = new Map<string, Map<number, number>>();
  const lags = new Map<string, Map<number, number>>();
  let failure = errorCode;
  for (const { name, partitions } of topics) {
    failure ||= partitions.find((partition) => partition.errorCode !== CODES.NONE)?.errorCode ?? CODES.NONE;
    const committed = partitions.filter((partition) => partition.committedOffset >= 0);
    for (const { partitionIndex, lag = -1 } of committed) if (lag >= 0) mapAt(lags, name).set(partitionIndex, lag);
    if (committed.length === 0) continue;
    offsets.set(name, new Map(committed.map((partition) => [partition.partitionIndex, partition.committedOffset])));
  }
  return groupResult({ groupId, errorCode: failure }, { offsets, ...(lags.size > 0 && { lags }) }, NO_POSITIONS);
}

function groupOf(
  id: string,
  type: string,
  members: Known<Members>,
  committed: Known<Positions>,
  gaps: Unknown[],
): Group {
  for (const read of [members, committed]) if (!read.known) gaps.push(read);
  const positions = assuming(committed, NO_POSITIONS);
  const { offsets } = positions;
  const live = members.known ? members.value : [];
  // A member whose topics are not told is taken to read those that its group has committed to.
  if (offsets.size === 0 && live.some(({ topics }) => !topics)) {
    gaps.push(unknown('no-answer', `group ${id} is rebalancing, so its topics are not known`));
  }
  return {
    id,
    type,
    ...positions,
    members: live.map(({ topics, ...client }) => ({ ...client, topics: [...new Set(topics ?? offsets.keys())] })),
  };
}

/** A broker lists the groups that it coordinates. FindCoordinator is never sent, since it can create a topic. */
async function readCoordinated(coordinator: KafkaReader, selects: Selection, gaps: Unknown[]): Promise<Group[]> {
  const listed = await coordinator.checked(CLUSTER_DESCRIBE, (link) => link.send(ListGroups, {}));
  if (!listed.known) gaps.push(listed);
  const byType = groupBy(
    listed.known ? listed.value.groups.filter((group) => selects(group) && group.protocolType !== LOCK_PROTOCOL) : [],
    (group) => group.groupType.toLowerCase() || 'classic',
  );
  const reads = Array.from(byType, async ([type, groups]) => {
    const ids = groups.map((group) => group.groupId);
    const active = groups.filter((group) => group.groupState !== 'Empty').map((group) => group.groupId);
    const [members, offsets] = await Promise.all([
      readMembers(coordinator, type, active),
      coordinator.each<Positions>(ids, GROUPS_PER_REQUEST, async (link, chunk, report) => {
        for (const group of await fetchOffsets(link, type, chunk)) report(group.groupId, offsetsOf(group));
      }),
    ]);
    return ids.map((id) => groupOf(id, type, members.get(id) ?? known([]), offsets.get(id) ?? LEFT_OUT, gaps));
  });
  return (await Promise.all(reads)).flat();
}

/** Without Describe on the cluster, Kafka lists only the groups that the principal may describe. */
async function seesEveryGroup(reader: KafkaReader): Promise<Known<true>> {
  const onCluster = await mayDescribeCluster(reader);
  if (surely(onCluster, Boolean)) return known(true);
  const id = unusedName();
  const [probes, topic] = await Promise.all([
    probeGroups(reader, [id], 'Describe on the cluster and on every group (*)'),
    probeAnyTopic(reader),
  ]);
  const group = probes.get(id) ?? LEFT_OUT;
  // Where whatever has no ACL is open to all, passing the probe says nothing of the groups that have one.
  const openByDefault = onCluster.known && surely(topic, (operations) => permits(operations, 'Write'));
  return group.known && openByDefault ? unknown('unauthorized', `this principal lacks ${CLUSTER_DESCRIBE}`) : group;
}

async function readOnce(reader: KafkaReader, selects: Selection | undefined): Promise<Listing<Group>> {
  // This also refreshes the list of brokers.
  const [topics, visible] = await Promise.all([
    readTopics(reader, [OFFSETS_TOPIC]),
    selects ? undefined : seesEveryGroup(reader),
  ]);
  const gaps = visible?.known === false ? [visible] : [];
  if (surely(topics.get(OFFSETS_TOPIC), (topic) => topic?.partitions.some(({ leader }) => leader < 0))) {
    gaps.push(
      unknown('no-answer', `a partition of ${OFFSETS_TOPIC} has no leader, so some groups have no coordinator`),
    );
  }
  const lists = await Promise.all(
    reader.brokers.info.brokers.map(({ id }) => readCoordinated(reader.via(id), selects ?? Boolean, gaps)),
  );
  const items = [...new Map(lists.flat().map((group) => [group.id, group])).values()];
  return { items: items.sort((a, b) => byText(a.id, b.id)), complete: gaps[0] ?? known(true) };
}

/** Reads again for a while if a coordinator is loading or moving, or a group is rebalancing. */
export async function readGroups(reader: KafkaReader, selects?: Selection): Promise<Listing<Group>> {
  const deadline = performance.now() + reader.brokers.options.connectMs;
  for (let tries = 1; ; tries++) {
    const listing = await readOnce(reader, selects);
    if (!isUnanswered(listing.complete) || performance.now() > deadline) return listing;
    await pause(backoffMs(tries));
  }
}

export interface NamedGroups {
  /** Null for a group that does not exist. */
  readonly byId: ReadonlyMap<string, Known<Group | null>>;
  /** The ids of all groups that were listed. */
  readonly listed: readonly string[];
}

/** It needs Describe on these groups only. */
export async function readNamedGroups(reader: KafkaReader, ids: readonly string[]): Promise<NamedGroups> {
  const wanted = new Set(ids);
  const [listed, locks] = [new Set<string>(), new Set<string>()];
  const [{ items, complete }, visible] = await Promise.all([
    readGroups(reader, ({ groupId, protocolType }) => {
      (protocolType === LOCK_PROTOCOL ? locks : listed).add(groupId);
      return wanted.has(groupId);
    }),
    probeGroups(reader, ids),
  ]);
  const found = new Map(items.map((group) => [group.id, group]));
  const resultOf = (id: string): Known<Group | null> => {
    if (locks.has(id)) return unknown('unsupported', 'it is a lock of kplan, and no consumer group');
    const seen = visible.get(id) ?? LEFT_OUT;
    return seen.known ? mapKnown(complete, () => found.get(id) ?? null) : seen;
  };
  return { byId: new Map(ids.map((id) => [id, resultOf(id)])), listed: [...listed] };
}

export interface Group {
  readonly id: string;
  /** classic, consumer, share or streams. */
  readonly type: string;
  /** The topics that each live member subscribes to or is assigned. */
  readonly members: readonly (Partial<GroupClient> & { readonly topics: readonly string[] })[];
  /** Committed offsets by topic and partition. */
  readonly offsets: ReadonlyMap<string, ReadonlyMap<number, number>>;
  /** A share group's start offset trails what it has read, so from Kafka 4.2 the broker tells its lag. */
  readonly lags?: ReadonlyMap<string, ReadonlyMap<number, number>>;
}

/** How many of the records from `start` up to `end` the group has yet to read. Without an offset, that is all of them. */
export function unreadIn(group: Group, topic: string, partition: number, start: number, end: number): number {
  const ahead = Math.max(0, end - Math.max(start, group.offsets.get(topic)?.get(partition) ?? start));
  return Math.min(ahead, group.lags?.get(topic)?.get(partition) ?? ahead);
}

/** Each group under every topic that it has offsets or members on. */
export function groupsByTopic(groups: Listing<Group>): Map<string, Group[]> {
  const byTopic = new Map<string, Group[]>();
  for (const group of groups.items) {
    for (const topic of new Set([...group.offsets.keys(), ...group.members.flatMap((member) => member.topics)])) {
      listAt(byTopic, topic).push(group);
    }
  }
  return byTopic;
}

export function liveMembers(group: Group, topic: string): number {
  return group.members.filter((member) => member.topics.includes(topic)).length;
}
