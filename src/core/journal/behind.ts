import { changeKey } from '../fields.ts';
import { rollbackIn } from '../planning/history-checks.ts';
import type { Planned } from '../planning/plan.ts';
import { CLAIM } from './declared.ts';
import type { Past } from './past.ts';
import { changesProtection, keptProtections } from './protections.ts';
import type { ResourceName } from './record.ts';

/** Whether the journal may take a resource's declared values for applied, once this plan is. */
export function coverOf({ plan, leftOut = [] }: Planned, { files, last }: Past): (resource: ResourceName) => boolean {
  // A saved plan knows nothing of what was applied after it was made.
  const changed = last && last.time > files.time && files.isSaved ? new Set(plan.changes.map(changeKey)) : undefined;
  const uncovered = new Set(leftOut.map(changeKey));
  for (const key of keptProtections(files.declared, leftOut)) uncovered.add(key);
  // A new claim would make the deletions that are left out look like drift.
  return (resource) =>
    changed?.has(changeKey(resource)) ??
    (resource.kind === CLAIM ? uncovered.size === 0 : !uncovered.has(changeKey(resource)));
}

/**
 * Whether the files have changed in a way that the cluster already shows, as after an adoption. Unless that is
 * recorded, undoing it in the files would pass for drift.
 */
export function isBehind(planned: Planned, past: Past): boolean {
  const { last, predecessor, files } = past;
  if (!last && changesProtection(past)) return true;
  const covers = coverOf(planned, past);
  // What only the predecessor declares may belong to other files by now.
  const own = new Set(files.declared.map(changeKey));
  const isCompared = (resource: ResourceName): boolean =>
    covers(resource) && (last !== undefined || own.has(changeKey(resource)));
  return Boolean((last ?? predecessor)?.differences(files.declared, isCompared).length) && !rollbackIn(past);
}
