import { listAt } from '../../core/group-by.ts';
import type { Change } from '../../core/plan.ts';
import { referredTo, subjectChanges } from './state.ts';

/** A subject is left out with one that it refers to. A chain of references is followed to its end in one pass. */
export function subjectDependency(
  leftOut: readonly Change[],
  own: readonly Change[],
): (change: Change) => Change | undefined {
  const referrers = new Map<string, Change[]>();
  for (const change of own) for (const name of referredTo(change.fields)) listAt(referrers, name).push(change);
  const needed = new Map<Change, Change>();
  const gone = [...subjectChanges(leftOut).values()];
  for (const change of gone) {
    for (const referrer of referrers.get(change.name) ?? []) {
      if (needed.has(referrer)) continue;
      needed.set(referrer, change);
      gone.push(referrer);
    }
  }
  return (change) => needed.get(change);
}
