// Which differences between the files and the cluster were made by hand, going by what was last applied.
import { isDeepStrictEqual } from 'node:util';
import type { Desired } from '../desired.ts';
import { changeKey } from '../fields.ts';
import type { DiffOptions } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import type { Change, Field } from '../plan.ts';
import { claimNamed, declaredIn, scopeClaim } from './declared.ts';
import { declaredValue, type LastApplied } from './last-applied.ts';
import type { RecordedResource, ResourceName, Values } from './record.ts';

function lookUpIn(declared: readonly RecordedResource[]): (resource: ResourceName) => Values {
  const byKey = new Map(declared.map((each) => [changeKey(each), each.values]));
  return (resource) => byKey.get(changeKey(resource)) ?? null;
}

/**
 * The part of the changes that the files last applied would make too. Where the cluster is as `base` declares it,
 * that is no drift: an apply that left no record may have made it so. Nor is what the applies `since` have made.
 */
export function changesOfLastApplied(
  kinds: Kinds,
  changes: readonly Change[],
  {
    last,
    since,
    declared,
  }: { last: LastApplied; since: readonly LastApplied[]; declared: readonly RecordedResource[] },
  desired: Desired,
  options: DiffOptions & { readonly base?: Desired },
): Change[] {
  const declaredAtBase = options.base ? declaredIn(kinds, options.base) : [];
  const [now, atBase] = [lookUpIn(declared), lookUpIn(declaredAtBase)];
  // The claim of `manage` is there even without files.
  const baseHasFiles = declaredAtBase.length > 1;
  const pruning = scopeClaim(kinds, desired);

  const wasClaimed = (change: Change, by: LastApplied): boolean => {
    const { kind, name, group, undeclared } = change;
    const names = [name, group ?? name, ...(kinds.of(change).recording.claimsOn?.(change) ?? [])];
    const claims = undeclared ? [pruning] : names.map((each) => claimNamed(kind, each));
    return claims.some((claim) => by.resources.get(changeKey(claim))?.values);
  };

  // Other paths say nothing of a resource that they neither declare nor would delete.
  const everyValues = (change: Change): Values[] =>
    [last, ...since.filter((other) => other.resources.has(changeKey(change)) || wasClaimed(change, other))].flatMap(
      (applied) => applied.everyValues(change),
    );

  const isUnedited = (change: Change, part: (values: Values) => unknown = (values) => values): boolean =>
    everyValues(change).every((values) => isDeepStrictEqual(part(values), part(now(change))));

  const restoring = (change: Change, field: Field): Field[] => {
    const { recording, wording } = kinds.of(change);
    const { path, before, after } = field;
    const source = recording.followsFrom?.(field, options);
    // The field's own path is recorded only where a first apply found another value there, and then failed.
    if (source !== undefined)
      return isUnedited(change, (values) => [declaredValue(values, source), declaredValue(values, path)])
        ? [field]
        : [];
    const isSame = (left: string | null, right: string | null): boolean =>
      left === null || right === null ? left === right : wording.isSame(path, left, right);
    const candidates = everyValues(change);
    if ([...candidates, atBase(change)].some((values) => values && isSame(declaredValue(values, path), before)))
      return [];
    const applied = declaredValue(candidates.find(Boolean) ?? null, path);
    if (applied === null && recording.isOptional?.(field)) return [];
    return [{ ...field, after: isSame(applied, after) ? after : applied }];
  };

  return changes.flatMap((change) => {
    if (change.action === 'create') return isUnedited(change) && (atBase(change) || !baseHasFiles) ? change : [];
    const wasDeclared = everyValues(change).some(Boolean);
    if (change.action === 'delete') return !wasDeclared && !atBase(change) && wasClaimed(change, last) ? change : [];
    return wasDeclared ? { ...change, fields: change.fields.flatMap((field) => restoring(change, field)) } : [];
  });
}
