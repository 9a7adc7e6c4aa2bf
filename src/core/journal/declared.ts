// What the journal keeps of a declaration, so that a later plan can tell an edit from drift.

import type { Desired } from '../desired.ts';
import { changeKey } from '../fields.ts';
import type { DiffOptions } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import type { Change, Field } from '../plan.ts';
import type { Deed } from './deeds.ts';
import { protectionsIn } from './protections.ts';
import type { RecordedResource, ResourceName } from './record.ts';

/** A kind's part in the journal. */
export interface Recording {
  /** Each declared resource by name, with its values by field path. It may add further keys, and no secret. */
  declared(desired: Desired): [name: string, values: Record<string, string>][];
  /** Names for what makes the files delete a resource that they do not declare, such as a principal whose ACLs they own. */
  claims?(desired: Desired): string[];
  /** The claims that would delete this resource, beside its name and its group. */
  claimsOn?(change: Change): string[];
  /** Whether leaving this field out of the files leaves it unmanaged, and not unset. */
  isOptional?(field: Field): boolean;
  /** For a field that no file spells out, the declared key that it follows from. Undefined if a flag may have asked for it. */
  followsFrom?(field: Field, options: DiffOptions): string | undefined;
  /** What the journal keeps in place of a long value. The kind's `isSame` must take it for that value. */
  abridge?(path: string, value: string): string;
  /** The parts of a change that must be made only once. An apply that cannot record them is refused. */
  deedsOf?(change: Change): Deed[];
  /** A change of this kind can cause a loss on resources of others. */
  readonly reachesOthers?: true;
}

/** A claim is recorded like a resource of this kind. */
export const CLAIM = 'claim';

export function claimNamed(kind: string, name: string): ResourceName {
  return { kind: CLAIM, name: changeKey({ kind, name }) };
}

/** The claim on all that is pruned. It is another whenever the scope is. */
export function scopeClaim(kinds: Kinds, { manage }: Desired): ResourceName {
  const scopes = kinds.all.flatMap(({ scope }) => (scope && manage[scope.key] ? [scope.key] : []));
  const patterns = Object.fromEntries(scopes.map((key) => [key, manage[key]?.patterns]));
  return claimNamed('manage', JSON.stringify({ ...patterns, except: manage.except?.patterns, prune: manage.prune }));
}

export function declaredIn(kinds: Kinds, desired: Desired): RecordedResource[] {
  const claims = kinds.all.flatMap(({ name: kind, recording }) =>
    (recording.claims?.(desired) ?? []).map((name) => claimNamed(kind, name)),
  );
  return [
    ...kinds.all.flatMap(({ name: kind, recording }) =>
      recording.declared(desired).map(([name, values]) => ({ kind, name, values })),
    ),
    ...[scopeClaim(kinds, desired), ...claims].map((claim) => ({ ...claim, values: {} })),
    ...protectionsIn(kinds, desired),
  ];
}

export function abridged(kinds: Kinds, change: Change): Change {
  const { abridge } = kinds.of(change).recording;
  if (!abridge) return change;
  const fields = change.fields.map(({ path, before, after, ...rest }) => ({
    ...rest,
    path,
    before: before && abridge(path, before),
    after: after && abridge(path, after),
  }));
  return { ...change, fields };
}
