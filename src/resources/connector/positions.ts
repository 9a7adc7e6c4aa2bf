// Where sinks stand in their topics, measured in one batch.

import { readGroups } from '../../backends/kafka/groups/read.ts';
import type { ClusterReader } from '../../core/backend.ts';
import { assuming, type Known, known, mapKnown, OFFLINE, UNREAD } from '../../core/known.ts';
import type { State } from '../../core/state.ts';
import { sum } from '../../core/words.ts';
import { effectiveValues, readOffsets } from '../topic/index.ts';
import type { Connector } from './connector.ts';
import { groupOf } from './flows.ts';

/** Kafka tells the offset at a time, and not the reverse, so a record's age is bounded by these shares of the retention. */
const AGES = [0.01, 0.1, 0.25, 0.5, 0.75, 0.9];

export interface SinkPosition {
  /** By partition, the next offset that the sink would read. */
  readonly next: readonly number[];
  readonly lag: number;
  /** The records in the topic. */
  readonly stored: number;
  readonly hasOffsets: boolean;
  /** The stored records that it passes over only because it has no offset, and starts at the end. */
  readonly passedOver: number;
  /** For how long time retention keeps its oldest unread record, at least. Absent where time removes nothing. */
  readonly keptMs?: number;
  /** Whether the topic's size can remove records sooner. */
  readonly isCapped: boolean;
}

export type Locate = (sink: Pick<Connector, 'name' | 'config'>, topic: string) => Known<SinkPosition>;

export const RESET_OVERRIDE = 'consumer.override.auto.offset.reset';

export const startsAtEnd = ({ config }: Pick<Connector, 'config'>): boolean =>
  config.get(RESET_OVERRIDE)?.trim().toLowerCase() === 'latest';

/** `state` has the topics. One that does not exist holds nothing. */
export async function measurePositions(
  reader: ClusterReader | undefined,
  state: State,
  names: readonly string[],
  now: number,
): Promise<Locate> {
  if (!reader || names.length === 0) return () => OFFLINE;
  const topics = [...new Set(names)].flatMap((name) => assuming(state.topics.get(name), null) ?? []);
  const limits = topics.map(({ overrides }) => {
    const [policy = 'delete', ms, bytes] = ['cleanup.policy', 'retention.ms', 'retention.bytes'].map(
      (key) => assuming(effectiveValues(state, overrides, key), [])[0],
    );
    const deletes = policy.includes('delete');
    return { ms: deletes && Number(ms) >= 0 ? Number(ms) : undefined, isCapped: deletes && Number(bytes) >= 0 };
  });
  const queries = topics.flatMap((topic, index) => {
    const times = AGES.map((share) => Math.round(now - share * (limits[index]?.ms ?? 0)));
    return (['earliest', 'latest', ...times] as const).map((at) => ({ topic, at }));
  });
  // In this order, since a busy sink soon commits past an end that was read earlier, and would seem to have no position.
  const groups = await readGroups(reader.kafka);
  const offsets = await readOffsets(reader.kafka, queries);
  const byId = new Map(groups.items.map((group) => [group.id, group]));
  const indexes = new Map(topics.map(({ name }, index) => [name, index]));
  return (sink, topic) => {
    const index = indexes.get(topic);
    const nothing = { next: [], hasOffsets: false, lag: 0, stored: 0, passedOver: 0, isCapped: false };
    if (index === undefined) return mapKnown(state.topics.get(topic) ?? UNREAD, () => nothing);
    const [earliest = UNREAD, latest = UNREAD, ...byAge] = offsets.slice(
      index * (AGES.length + 2),
      (index + 1) * (AGES.length + 2),
    );
    const committed = byId.get(groupOf(sink))?.offsets.get(topic);
    if (!earliest.known) return earliest;
    if (!latest.known) return latest;
    if (!committed && !groups.complete.known) return groups.complete;
    const partitions = latest.value.map((end, partition) => {
      const [start, offset] = [earliest.value[partition] ?? 0, committed?.get(partition)];
      if (offset !== undefined && offset >= start && offset <= end) return { end, next: offset, passedOver: 0 };
      return startsAtEnd(sink) ? { end, next: end, passedOver: end - start } : { end, next: start, passedOver: 0 };
    });
    const isAllYounger = (firsts: Known<readonly number[]>): boolean =>
      partitions.every(({ end, next }, partition) => {
        const first = assuming(firsts, [])[partition] ?? -1;
        return next === end || (first >= 0 && first <= next);
      });
    const { ms, isCapped = false } = limits[index] ?? {};
    return known({
      next: partitions.map(({ next }) => next),
      hasOffsets: committed !== undefined,
      lag: sum(partitions.map(({ end, next }) => end - next)),
      stored: sum(latest.value) - sum(earliest.value),
      passedOver: sum(partitions.map(({ passedOver }) => passedOver)),
      keptMs: ms === undefined ? undefined : ms * (1 - (AGES[byAge.findIndex(isAllYounger)] ?? 1)),
      isCapped,
    });
  };
}
