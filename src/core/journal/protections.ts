// The journal keeps what is protected, so that one edit cannot both lift `protect` and lose data.

import type { Desired } from '../desired.ts';
import { changeKey } from '../fields.ts';
import type { KindName } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import { protectedBy } from '../ownership.ts';
import type { ResourceRef } from '../plan.ts';
import type { History } from './history.ts';
import type { Past } from './past.ts';
import type { RecordedResource, ResourceName } from './record.ts';

/** A protection is recorded like a resource of this kind. */
export const PROTECTION = 'protection';

export function protectionsIn(kinds: Kinds, desired: Desired): RecordedResource[] {
  return protectedBy(kinds, desired).map((resource) => ({ kind: PROTECTION, name: changeKey(resource), values: {} }));
}

/** What any files protected when they were last applied, unless others have been applied since that declare it without. */
export function protectedIn(history: History): ResourceRef[] {
  const inForce = new Map<string, ResourceRef>();
  for (const { resources } of history.everyLastApplied()) {
    for (const key of inForce.keys()) if (resources.get(key)?.values) inForce.delete(key);
    for (const { kind, name: key } of resources.values()) {
      const space = kind === PROTECTION ? key.indexOf(' ') : -1;
      if (space > 0) inForce.set(key, { kind: key.slice(0, space) as KindName, name: key.slice(space + 1) });
    }
  }
  return [...inForce.values()];
}

function wantedBy(declared: readonly RecordedResource[]): Set<string> {
  return new Set(declared.filter(({ kind }) => kind === PROTECTION).map(({ name }) => name));
}

/** The keys of the protections that an apply does not lift, because it leaves out a change of their resource. */
export function keptProtections(declared: readonly RecordedResource[], leftOut: readonly ResourceName[]): string[] {
  const wanted = wantedBy(declared);
  const lifted = leftOut.map(changeKey).filter((key) => !wanted.has(key));
  return lifted.map((name) => changeKey({ kind: PROTECTION, name }));
}

/** Whether the files protect something that the journal does not, or lift a protection that it has. */
export function changesProtection({ history, files }: Past): boolean {
  const inForce = new Set(protectedIn(history).map(changeKey));
  const wanted = wantedBy(files.declared);
  return [...wanted, ...files.declared.map(changeKey)].some((key) => wanted.has(key) !== inForce.has(key));
}
