import type { Partition } from '../../../backends/kafka/metadata.ts';
import type { ClusterReader } from '../../../core/backend.ts';
import type { CheckContext } from '../../../core/check.ts';
import { note, warning } from '../../../core/finding.ts';
import { groupBy, listAt } from '../../../core/group-by.ts';
import { assuming, type Known } from '../../../core/known.ts';
import type { Change, Finding } from '../../../core/plan.ts';
import type { State } from '../../../core/state.ts';
import { roughBytes } from '../../../core/units.ts';
import { count, digits, listOf, sum } from '../../../core/words.ts';
import { MIN_ISR } from '../../config/index.ts';
import { effectiveMinIsr } from '../effective.ts';
import type { ReplicaSizes } from '../sizes.ts';
import { existingTopic, type TopicState } from '../state.ts';
import { type Placed, placedBy } from './fields.ts';
import { DEFAULT_THROTTLE } from './move-record.ts';
import { BrokerLoad, Tally } from './placement-tally.ts';
import { readReplicaSizes, type TopicPartitions } from './read.ts';
import { afterReassignments, byTopic, hasAll, originOf, without } from './reassignment.ts';

/** The existing partitions of one topic whose replicas a plan alters. */
export interface TopicMoves {
  readonly topic: Pick<TopicState, 'name' | 'partitions'>;
  readonly count: number;
  /** Those that get a new replica, by the leader that it is copied from. */
  readonly copied: ReadonlyMap<number, readonly Placed[]>;
}

export function movesOf(before: State, changes: readonly Change[]): TopicMoves[] {
  const moving = byTopic(assuming(before.reassignments, []));
  return changes.flatMap((change) => {
    const live = change.kind === 'topic' ? existingTopic(before, change.name) : undefined;
    if (!live) return [];
    // A running reassignment that gets another target starts again from its original replicas.
    const partitions = afterReassignments(live.partitions, moving.get(live.name), originOf);
    const topic = { name: live.name, partitions };
    const moves = placedBy(change).filter(({ partition }) => partition < partitions.length);
    const copying = moves.filter(
      ({ partition, replicas }) => !hasAll((partitions[partition] as Partition).replicas, replicas),
    );
    const copied = groupBy(copying, ({ partition }) => (partitions[partition] as Partition).leader);
    return moves.length > 0 ? { topic, count: moves.length, copied } : [];
  });
}

/** By broker, the logs that new replicas fetch from. */
function sourcesOf(moves: readonly TopicMoves[]): Map<number, TopicPartitions[]> {
  const sources = new Map<number, TopicPartitions[]>();
  for (const { topic, copied } of moves) {
    for (const [leader, own] of copied) {
      listAt(sources, leader).push({ topic: topic.name, partitions: own.map(({ partition }) => partition) });
    }
  }
  return sources;
}

function roughTime(seconds: number): string {
  if (seconds < 1) return 'under a second';
  if (seconds < 90) return `about ${count(Math.round(seconds), 'second')}`;
  if (seconds < 5400) return `about ${Math.round(seconds / 60)} minutes`;
  return seconds < 172_800
    ? `about ${(seconds / 3600).toFixed(1)} hours`
    : `about ${(seconds / 86_400).toFixed(1)} days`;
}

/** What each broker holds now, and after the plan. A move in flight counts as finished. */
function brokerLoads(before: State, after: State): { now: BrokerLoad; planned: BrokerLoad } {
  const moving = byTopic(assuming(before.reassignments, []));
  const [now, planned] = [new BrokerLoad(), new BrokerLoad()];
  for (const name of after.topics.keys()) {
    const live = existingTopic(before, name)?.partitions ?? [];
    const was = afterReassignments(live, moving.get(name));
    const will = existingTopic(after, name)?.partitions ?? [];
    now.add(was);
    planned.add(will.map((next, index) => (next === live[index] ? (was[index] as Partition) : next)));
  }
  return { now, planned };
}

/** A line for each broker, counting every topic that the plan can see. */
function brokerLines(before: State, after: State): string[] {
  const { now, planned } = brokerLoads(before, after);
  const racks = new Map(assuming(before.cluster, null)?.brokers.map(({ id, rack }) => [id, rack]));
  const ids = new Set([...racks.keys(), ...now.replicas.brokers()]);
  const shown = (part: 'replicas' | 'leaders', id: number): string => {
    const [old, next] = [now[part].of(id), planned[part].of(id)];
    return old === next ? digits(old) : `${digits(old)} -> ${digits(next)}`;
  };
  return [...ids]
    .sort((left, right) => left - right)
    .map((id) => {
      const aside = racks.has(id) ? racks.get(id) : 'down';
      const broker = `Broker ${id}${aside ? ` (${aside})` : ''}`;
      return `${broker}: replicas ${shown('replicas', id)}, preferred leaders ${shown('leaders', id)}`;
    });
}

/** A topic with fewer replicas than its minimum keeps the lower minimum while it is copied; see `MinIsrHold`. */
function holdLines(after: State, moves: readonly TopicMoves[]): string[] {
  const held = moves.filter(({ topic: { name, partitions }, copied }) => {
    const topic = existingTopic(after, name);
    const minimum = (topic && assuming(effectiveMinIsr(after, topic.overrides), null)) ?? 1;
    const isShort = ({ partition }: Placed): boolean => (partitions[partition] as Partition).replicas.length < minimum;
    return [...copied.values()].some((own) => own.some(isShort));
  });
  if (held.length === 0) return [];
  const names = listOf(held.map(({ topic }) => topic.name));
  return [`${MIN_ISR} is held at the old replica count during the move of ${names}, so that writes go on`];
}

/** `busiest` is the most bytes that one broker sends or receives. */
function trafficOf(
  moves: readonly TopicMoves[],
  sizes: ReplicaSizes | null,
): { copies: number; bytes: number; busiest: number } {
  const [sent, received] = [new Tally(), new Tally()];
  let [copies, bytes] = [0, 0];
  for (const { topic, copied } of moves) {
    for (const [leader, own] of copied) {
      const onLeader = sizes?.get(topic.name)?.get(leader);
      for (const { partition, replicas } of own) {
        const size = onLeader?.get(partition) ?? 0;
        for (const broker of without(replicas, (topic.partitions[partition] as Partition).replicas)) {
          sent.add(leader, size);
          received.add(broker, size);
          copies++;
          bytes += size;
        }
      }
    }
  }
  const totals = [sent, received].flatMap((tally) => tally.brokers().map((broker) => tally.of(broker)));
  return { copies, bytes, busiest: Math.max(0, ...totals) };
}

/** The replicas on each broker afterwards, and the topics whose `min.insync.replicas` is lowered meanwhile. */
export function layoutLines(before: State, after: State, moves: readonly TopicMoves[]): string[] {
  return [...brokerLines(before, after), ...holdLines(after, moves)];
}

/** What the moves copy, and how long the busiest broker takes over it. */
export function moveCost(
  moves: readonly TopicMoves[],
  sizes: Known<ReplicaSizes>,
  throttle: number,
  details: string[],
): Finding {
  const { copies, bytes, busiest } = trafficOf(moves, assuming(sizes, null));
  const moving = count(sum(moves.map((own) => own.count)), 'partition moves', 'partitions move');
  if (copies === 0) return note('move', `${moving}, with nothing to copy`, { details, impact: { bytes } });
  const replicas = count(copies, 'new replica');
  if (!sizes.known) return warning('move', `${moving} to ${replicas} of unknown size: ${sizes.detail}`, { details });
  const pace = Number.isFinite(throttle)
    ? `That takes ${roughTime(busiest / throttle)} at a throttle of ${roughBytes(throttle)}/s for each broker`
    : 'The copying is not throttled';
  const message = `${moving}, with ${roughBytes(bytes)} to copy to ${replicas}`;
  return note('move', message, { details: [pace, ...details], impact: { bytes } });
}

/** Tells the reviewer what the plan's replica moves cost. It reads only the sizes of the logs to copy. */
export async function describeMoves(
  reader: ClusterReader,
  { before, after, changes }: CheckContext,
  throttle: number = DEFAULT_THROTTLE,
): Promise<Finding[]> {
  const moves = movesOf(before, changes);
  if (moves.length === 0) return [];
  const sizes = await readReplicaSizes(reader.kafka, sourcesOf(moves));
  return [moveCost(moves, sizes, throttle, layoutLines(before, after, moves))];
}
