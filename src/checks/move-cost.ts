import type { Partition, ReplicaSizes } from '../model/cluster.ts';
import { effectiveMinIsr, MIN_ISR } from '../model/effective.ts';
import { note, warning } from '../model/finding.ts';
import { ifKnown, type Known } from '../model/known.ts';
import { byTopic, settled, without } from '../model/move-record.ts';
import { placedBy } from '../model/placement-fields.ts';
import { Holdings, holdingsOf, Tally } from '../model/placement-tally.ts';
import type { Change, Finding } from '../model/plan.ts';
import { existingTopic, type State } from '../model/state.ts';
import { roughBytes } from '../model/units.ts';
import { count, digits, listOf } from '../model/words.ts';

export interface Move {
  readonly topic: string;
  readonly partition: number;
  readonly now: Partition;
  readonly target: readonly number[];
}

export interface PlannedMove extends Move {
  /** The brokers that get a new replica. */
  readonly copies: readonly number[];
}

/** The existing partitions whose replicas these changes alter. */
export function movesOf(before: State, changes: readonly Change[]): PlannedMove[] {
  const moves: PlannedMove[] = [];
  for (const change of changes) {
    const topic = change.kind === 'topic' ? existingTopic(before, change.name) : undefined;
    if (!topic) continue;
    for (const { partition, replicas } of placedBy(change)) {
      const now = topic.partitions[partition];
      if (now)
        moves.push({ topic: topic.name, partition, now, target: replicas, copies: without(replicas, now.replicas) });
    }
  }
  return moves;
}

/** The size of the copy that new replicas fetch from. */
export function sizeOf(
  sizes: ReplicaSizes | undefined,
  { topic, partition, now }: { topic: string; partition: number; now?: Partition },
): number {
  return (
    sizes
      ?.get(topic)
      ?.get(partition)
      ?.get(now?.leader ?? -1) ?? 0
  );
}

function roughTime(seconds: number): string {
  if (seconds < 1) return 'under a second';
  if (seconds < 90) return `about ${count(Math.round(seconds), 'second')}`;
  if (seconds < 5400) return `about ${Math.round(seconds / 60)} minutes`;
  return seconds < 172_800
    ? `about ${(seconds / 3600).toFixed(1)} hours`
    : `about ${(seconds / 86_400).toFixed(1)} days`;
}

/** What each broker holds now, and how the plan changes that. A move in flight counts as finished. */
function brokerHoldings(before: State, after: State): { now: Holdings; change: Holdings } {
  const moving = byTopic(ifKnown(before.reassignments) ?? []);
  const [now, change] = [new Holdings(), new Holdings()];
  for (const name of after.topics.keys()) {
    const live = existingTopic(before, name)?.partitions ?? [];
    const was = settled(live, moving.get(name));
    const will = existingTopic(after, name)?.partitions;
    now.addAll(holdingsOf(was));
    if (!will) change.addAll(holdingsOf(was), -1);
    if (will === live) continue;
    will?.forEach((next, index) => {
      if (next === live[index]) return;
      change.add(was[index]?.replicas ?? [], -1);
      change.add(next.replicas);
    });
  }
  return { now, change };
}

/** A line for each broker, counting every topic that the plan can see. */
function brokerLines(before: State, after: State): string[] {
  const { now, change } = brokerHoldings(before, after);
  const racks = new Map(ifKnown(before.cluster)?.brokers.map(({ id, rack }) => [id, rack]));
  const ids = new Set([...racks.keys(), ...now.replicas.brokers()]);
  const shown = (part: 'replicas' | 'leaders', id: number): string => {
    const [old, next] = [now[part].of(id), now[part].of(id) + change[part].of(id)];
    return old === next ? digits(old) : `${digits(old)} -> ${digits(next)}`;
  };
  return [...ids]
    .sort((left, right) => left - right)
    .map((id) => {
      const aside = racks.has(id) ? racks.get(id) : 'down';
      const broker = `broker ${id}${aside ? ` (${aside})` : ''}`;
      return `${broker}: replicas ${shown('replicas', id)}, preferred leaders ${shown('leaders', id)}`;
    });
}

/** A topic with fewer replicas than its minimum keeps the lower minimum while it is copied; see `Hold`. */
function holdLines(after: State, moves: readonly PlannedMove[]): string[] {
  const held = [...byTopic(moves)].filter(([name, own]) => {
    const topic = existingTopic(after, name);
    const minimum = (topic && ifKnown(effectiveMinIsr(after, topic.overrides))) ?? 1;
    return own.some((move) => move.now.replicas.length < minimum && move.copies.length > 0);
  });
  if (held.length === 0) return [];
  const names = listOf(held.map(([name]) => name));
  return [`so that writes go on, ${MIN_ISR} is held at the old replica count during the move of ${names}`];
}

/** What the moves copy, how long the busiest broker takes over it, and what each broker holds afterwards. */
export function moveCost(
  before: State,
  after: State,
  moves: readonly PlannedMove[],
  sizes: Known<ReplicaSizes>,
  throttle: number,
): Finding {
  const [sent, received] = [new Tally(), new Tally()];
  let [copies, bytes, busiest] = [0, 0, 0];
  for (const move of moves) {
    const size = sizeOf(ifKnown(sizes), move);
    for (const broker of move.copies) {
      sent.add(move.now.leader, size);
      received.add(broker, size);
      busiest = Math.max(busiest, sent.of(move.now.leader), received.of(broker));
      copies++;
      bytes += size;
    }
  }
  const details = [...brokerLines(before, after), ...holdLines(after, moves)];
  const moving = count(moves.length, 'partition moves', 'partitions move');
  if (copies === 0) return note('move', `${moving}, with nothing to copy`, { details, impact: { bytes } });
  const replicas = count(copies, 'new replica');
  if (!sizes.known) return warning('move', `${moving} to ${replicas} of unknown size: ${sizes.detail}`, { details });
  const pace = Number.isFinite(throttle)
    ? `${roughTime(busiest / throttle)} at a throttle of ${roughBytes(throttle)}/s for each broker`
    : 'with no throttle';
  const message = `${moving}, with ${roughBytes(bytes)} to copy to ${replicas}`;
  return note('move', message, { details: [pace, ...details], impact: { bytes } });
}
