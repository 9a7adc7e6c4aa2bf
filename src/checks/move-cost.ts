import type { Partition, ReplicaSizes } from '../model/cluster.ts';
import { effectiveMinIsr } from '../model/effective.ts';
import { REPLICAS } from '../model/fields.ts';
import { note, warning } from '../model/finding.ts';
import { ifKnown, type Known } from '../model/known.ts';
import { byTopic, MIN_ISR, settled, without } from '../model/move-record.ts';
import { Tally } from '../model/placement-level.ts';
import type { Change, Finding } from '../model/plan.ts';
import { existingTopic, existingTopics, type State } from '../model/state.ts';
import { roughBytes } from '../model/units.ts';
import { count, digits, listOf } from '../model/words.ts';

export interface Move {
  readonly topic: string;
  readonly partition: number;
  readonly now: Partition;
  readonly target: readonly number[];
}

/** The existing partitions whose replicas these changes alter. */
export function movesOf(before: State, changes: readonly Change[]): Move[] {
  const moves: Move[] = [];
  for (const { kind, name, fields } of changes) {
    const partitions = kind === 'topic' ? existingTopic(before, name)?.partitions : undefined;
    for (const { path, after } of partitions ? fields : []) {
      const partition = path.startsWith(REPLICAS) ? Number(path.slice(REPLICAS.length)) : -1;
      const now = partitions?.[partition];
      if (now && after) moves.push({ topic: name, partition, now, target: after.split(',').map(Number) });
    }
  }
  return moves;
}

export function copiesOf({ now, target }: Move): number[] {
  return without(target, now.replicas);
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

function tallies(state: State, reassignments: State['reassignments']): { replicas: Tally; leaders: Tally } {
  const moving = byTopic(ifKnown(reassignments) ?? []);
  const [replicas, leaders] = [new Tally(), new Tally()];
  for (const topic of existingTopics(state)) {
    for (const partition of settled(topic.partitions, moving.get(topic.name))) {
      leaders.add(partition.replicas[0] ?? -1);
      for (const broker of partition.replicas) replicas.add(broker);
    }
  }
  return { replicas, leaders };
}

/** A line for each broker, counting every topic that the plan can see. */
function brokerLines(before: State, after: State, moves: readonly Move[]): string[] {
  const moved = new Set(moves.map(({ topic, partition }) => `${topic}:${partition}`));
  const still = ifKnown(before.reassignments)?.filter(({ topic, partition }) => !moved.has(`${topic}:${partition}`));
  const was = tallies(before, before.reassignments);
  const will = tallies(after, { known: true, value: still ?? [] });
  const racks = new Map(ifKnown(before.cluster)?.brokers.map(({ id, rack }) => [id, rack]));
  const ids = new Set(racks.keys());
  for (const { now } of moves) for (const id of now.replicas) ids.add(id);
  const shown = (part: 'replicas' | 'leaders', id: number): string => {
    const [old, next] = [was[part].of(id), will[part].of(id)];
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
function holdLines(after: State, moves: readonly Move[]): string[] {
  const held = [...byTopic(moves)].filter(([name, own]) => {
    const topic = existingTopic(after, name);
    const minimum = (topic && ifKnown(effectiveMinIsr(after, topic.overrides))) ?? 1;
    return own.some((move) => move.now.replicas.length < minimum && copiesOf(move).length > 0);
  });
  if (held.length === 0) return [];
  const names = listOf(held.map(([name]) => name));
  return [`so that writes go on, ${MIN_ISR} is held at the old replica count during the move of ${names}`];
}

/** What the moves copy, how long the busiest broker takes over it, and what each broker holds afterwards. */
export function moveCost(
  before: State,
  after: State,
  moves: readonly Move[],
  sizes: Known<ReplicaSizes>,
  throttle: number,
): Finding {
  const [sent, received] = [new Tally(), new Tally()];
  let [copies, bytes, busiest] = [0, 0, 0];
  for (const move of moves) {
    const size = sizeOf(ifKnown(sizes), move);
    for (const broker of copiesOf(move)) {
      sent.add(move.now.leader, size);
      received.add(broker, size);
      busiest = Math.max(busiest, sent.of(move.now.leader), received.of(broker));
      copies++;
      bytes += size;
    }
  }
  const details = [...brokerLines(before, after, moves), ...holdLines(after, moves)];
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
