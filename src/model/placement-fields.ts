import { REPLICAS } from './fields.ts';
import type { Change, Field } from './plan.ts';

/** A `replicas.N` field, read. Its `before` is null for a partition that is being created. */
export interface Placed {
  readonly field: Field;
  readonly partition: number;
  readonly replicas: readonly number[];
}

export function brokerIds(list: string | null): number[] {
  return list ? list.split(',').map(Number) : [];
}

/** A rebalance has tens of thousands of these fields, and projection, steps and cost all read them. */
const placedByChange = new WeakMap<Change, readonly Placed[]>();

export function placedBy(change: Change): readonly Placed[] {
  let placed = placedByChange.get(change);
  if (!placed) {
    const lists = new Map<string | null, readonly number[]>();
    placed = change.fields
      .filter(({ path }) => path.startsWith(REPLICAS))
      .map((field) => {
        if (!lists.has(field.after)) lists.set(field.after, brokerIds(field.after));
        const replicas = lists.get(field.after) as readonly number[];
        return { field, partition: Number(field.path.slice(REPLICAS.length)), replicas };
      });
    placedByChange.set(change, placed);
  }
  return placed;
}
