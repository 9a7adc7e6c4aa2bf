import { moveCost, movesOf } from '../checks/move-cost.ts';
import type { ClusterReader } from '../model/cluster.ts';
import { DEFAULT_THROTTLE } from '../model/move-record.ts';
import type { Change, Finding } from '../model/plan.ts';
import type { State } from '../model/state.ts';

/** Tells the reviewer what the plan's replica moves cost. It reads only the sizes of the logs to copy. */
export async function describeMoves(
  reader: ClusterReader,
  before: State,
  after: State,
  changes: readonly Change[],
  throttle: number = DEFAULT_THROTTLE,
): Promise<Finding[]> {
  const moves = movesOf(before, changes);
  if (moves.length === 0) return [];
  const sources = moves
    .filter((move) => move.copies.length > 0)
    .map(({ topic, partition, now }) => ({ topic, partition, broker: now.leader }));
  return [moveCost(before, after, moves, await reader.replicaSizes(sources), throttle)];
}
