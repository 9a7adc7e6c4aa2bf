import { layoutLines, moveCost, movesOf, sourcesOf } from '../checks/move-cost.ts';
import type { CheckContext } from '../model/check.ts';
import type { ClusterReader } from '../model/cluster.ts';
import { DEFAULT_THROTTLE } from '../model/move-record.ts';
import type { Finding } from '../model/plan.ts';

/** Tells the reviewer what the plan's replica moves cost. It reads only the sizes of the logs to copy. */
export async function describeMoves(
  reader: ClusterReader,
  { before, changes }: Pick<CheckContext, 'before' | 'changes'>,
  context: Promise<CheckContext>,
  throttle: number = DEFAULT_THROTTLE,
): Promise<Finding[]> {
  const moves = movesOf(before, changes);
  if (moves.length === 0) return [];
  const [sizes, lines] = await Promise.all([
    reader.replicaSizes(sourcesOf(moves)),
    context.then(({ after }) => layoutLines(before, after, moves)),
  ]);
  return [moveCost(moves, sizes, throttle, lines)];
}
