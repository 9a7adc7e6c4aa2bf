import { readGroups, readNamedGroups } from '../../backends/kafka/groups/read.ts';
import { readTopics } from '../../backends/kafka/metadata.ts';
import { GROUP_RESOURCE } from '../../backends/kafka/protocol/configs.ts';
import type { KafkaReader } from '../../backends/kafka/reader.ts';
import { assuming, isUnread, type Known, known, mapKnown, UNREAD } from '../../core/known.ts';
import type { Needs } from '../../core/state.ts';
import { readGroupConfigs } from '../config/index.ts';
import { readOffsets } from '../topic/index.ts';
import { ListConfigResources } from './protocol.ts';
import { type BoundsQuery, type GroupsState, queryKey } from './state.ts';

function lacking(read: ReadonlyMap<string, unknown>, names: readonly string[] = []): string[] {
  return [...new Set(names)].filter((name) => !read.has(name));
}

async function addLogs(
  kafka: KafkaReader,
  queries: readonly BoundsQuery[],
  state: GroupsState,
): Promise<Partial<GroupsState>> {
  const open = queries.filter((query) => query.position && !state.positions.has(queryKey(query)));
  const fresh = lacking(
    state.logs,
    queries.map(({ topic }) => topic),
  );
  if (open.length + fresh.length === 0) return {};
  const [logs, positions] = [new Map(state.logs), new Map(state.positions)];
  const topics = await readTopics(kafka, [...new Set([...fresh, ...open.map(({ topic }) => topic)])]);
  const existing = fresh.flatMap((name) => assuming(topics.get(name), null) ?? []);
  const ends = await readOffsets(
    kafka,
    existing.flatMap((topic) => [{ topic, at: 'earliest' } as const, { topic, at: 'latest' } as const]),
  );
  for (const name of fresh)
    logs.set(
      name,
      mapKnown(topics.get(name) ?? UNREAD, () => null),
    );
  for (const [index, { name }] of existing.entries()) {
    const [first = UNREAD, next = UNREAD] = ends.slice(2 * index, 2 * index + 2);
    logs.set(name, first.known ? mapKnown(next, (latest) => ({ earliest: first.value, latest })) : first);
  }

  const asked = [...new Map(open.map((query) => [queryKey(query), query]))].flatMap(
    ([key, { topic: name, position = '' }]) => {
      const [log, topic] = [assuming(logs.get(name), null), assuming(topics.get(name), null)];
      if (log && (position === 'earliest' || position === 'latest')) positions.set(key, known(log[position]));
      return log && topic && !positions.has(key) ? { key, log, topic, at: Date.parse(position) } : [];
    },
  );
  // Times are looked up after the ends, so that a record written in between is never passed over.
  const found = await readOffsets(kafka, asked);
  for (const [index, { key, log }] of asked.entries()) {
    const withinLog = (offsets: readonly number[]): number[] =>
      log.latest.map((end, partition) =>
        (offsets[partition] ?? -1) < 0 ? end : Math.min(end, offsets[partition] as number),
      );
    positions.set(key, mapKnown(found[index] ?? UNREAD, withinLog));
  }
  const counts = existing.map(({ name, partitions }) => [name, partitions.length] as const);
  return { logs, positions, partitionCounts: new Map([...state.partitionCounts, ...counts]) };
}

async function addGroups(
  kafka: KafkaReader,
  ids: readonly string[],
  { groups }: GroupsState,
): Promise<Partial<GroupsState>> {
  if (ids.length === 0) return {};
  const { byId, listed } = await readNamedGroups(kafka, ids);
  return { groups: new Map([...groups, ...byId]), groupIds: listed };
}

/** Kafka 4.0 has group configs and cannot list them, so there the groups that exist stand in. */
async function listConfigured(kafka: KafkaReader): Promise<Known<string[]>> {
  const answer = await kafka.checked('DescribeConfigs on the cluster', (link) =>
    link.send(ListConfigResources, { resourceTypes: [GROUP_RESOURCE] }),
  );
  if (answer.known || answer.why !== 'unsupported')
    return mapKnown(answer, ({ configResources }) => configResources.map(({ resourceName }) => resourceName));
  const ids: string[] = [];
  const { complete } = await readGroups(kafka, ({ groupId }) => ids.push(groupId) < 0);
  return mapKnown(complete, () => ids);
}

async function addConfigs(kafka: KafkaReader, wanted: Needs, state: GroupsState): Promise<Partial<GroupsState>> {
  const listed = wanted.everyGroupConfig && isUnread(state.everyGroupConfig) ? await listConfigured(kafka) : undefined;
  const ids = lacking(state.groupConfigs, [...(wanted.groupConfigs ?? []), ...assuming(listed, [])]);
  return {
    ...(listed && { everyGroupConfig: mapKnown(listed, () => true as const) }),
    ...(ids.length > 0 && { groupConfigs: new Map([...state.groupConfigs, ...(await readGroupConfigs(kafka, ids))]) }),
  };
}

export async function read(
  kafka: KafkaReader,
  wanted: Needs,
  state: GroupsState,
): Promise<Partial<GroupsState> | undefined> {
  const parts = await Promise.all([
    addGroups(kafka, lacking(state.groups, wanted.groups), state),
    addConfigs(kafka, wanted, state),
    addLogs(kafka, wanted.logs ?? [], state),
  ]);
  const added = Object.assign({}, ...parts);
  return Object.keys(added).length > 0 ? added : undefined;
}
