import { groupBy, listAt } from '../../core/group-by.ts';
import type { Action, Change } from '../../core/plan.ts';
import type { Origin } from '../../core/source.ts';
import { type Adoption, admitting, homesFor, NOT_A_FILE } from '../../files/adopt/adoption.ts';
import type { Obstacle } from '../../files/adopt/sharing.ts';
import { below, nodeAt, nodesTo, type YamlDocument, type YamlLocation } from '../../files/edit/location.ts';
import type { Value } from '../../files/write-yaml.ts';
import { type Acl, aclKey } from './binding.ts';
import { aclOf } from './change.ts';
import { resourceClaims } from './claims.ts';
import { foldGrants } from './grants.ts';

export const PRINCIPAL_DELETED: Obstacle = {
  reason: 'its principal is declared deleted',
  hint: 'Apply, or remove `deleted: true`',
};
const NOT_OWN_ITEM: Obstacle = {
  reason: 'it is not a list item of its own',
  hint: 'Take it out of its entry by hand, or apply to restore it',
};

/** A grant that was revoked by hand goes from the files, if its list items grant nothing else. */
function removeGrants(adoption: Adoption, changes: readonly Change[]): void {
  const { editor, sharing, desired } = adoption;
  const missing = new Set(changes.map((change) => aclKey(aclOf(change))));
  const originsOf = new Map<string, Origin[]>();
  const stillNeeded = new Set<Origin>();
  for (const { value, origin } of desired.access.grants) {
    if (missing.has(aclKey(value))) listAt(originsOf, aclKey(value)).push(origin);
    else stillNeeded.add(origin);
  }
  for (const change of changes) {
    for (const origin of originsOf.get(aclKey(aclOf(change))) ?? []) {
      const location = editor.locationOf(origin);
      const alone = location && !stillNeeded.has(origin) && nodesTo(location).at(-2)?.kind === 'list';
      const obstacle = alone ? sharing.obstacle(location) : NOT_OWN_ITEM;
      if (obstacle) adoption.leave(change, obstacle);
      else if (location) editor.remove(location);
    }
  }
}

/** The principal's own entry if only this cluster sees it. Else a new one, since grants add up across documents. */
function entryFor(
  adoption: Adoption,
  principal: string,
  acls: readonly Acl[],
  candidates: readonly YamlDocument[],
): YamlLocation | undefined {
  const { editor, sharing, desired } = adoption;
  const tests = acls.map((acl) => admitting(adoption, resourceClaims(acl)));
  const admits = (document: YamlDocument): boolean => tests.every((test) => test(document));
  const homes = candidates.filter(admits);
  const locations = homes.map((document) => ({ document, path: ['principals', principal] }));
  const first = editor.locationOf(desired.access.principals.get(principal)?.origin);
  const declared = first && admits(first.document) ? first : undefined;
  const own = [...(declared ? [declared] : []), ...locations].find(
    (location) => nodeAt(location) && sharing.holdsHere(location) && !sharing.obstacle(location),
  );
  if (own) return own;
  const file = (declared?.document ?? homes[0] ?? editor.documents.find(admits))?.file;
  const free = locations.find((location) => !nodeAt(location) && (!declared || location.document.file === file));
  const entry = free ?? (file && { document: editor.newDocument(file), path: ['principals', principal] });
  const only = entry && sharing.onlyFor(entry.document);
  if (entry && only) editor.set(below(entry, 'only'), only);
  return entry;
}

function addGrants(adoption: Adoption, entry: YamlLocation, acls: readonly Acl[]): Obstacle | undefined {
  const lists: [string, readonly Value[]][] = Object.entries(foldGrants(acls));
  const obstacle = lists
    .map(([key]) => below(entry, key))
    .find((list) => nodeAt(list)?.anchored && !nodeAt(list)?.alias);
  if (obstacle) return adoption.sharing.obstacle(obstacle);
  for (const [key, items] of lists) adoption.editor.append(below(entry, key), items);
  return undefined;
}

export function adoptAcls(adoption: Adoption, changes: readonly Change[]): void {
  const having = (action: Action): Change[] => changes.filter((change) => change.action === action);
  removeGrants(adoption, having('create'));
  const homes = homesFor(adoption, 'principals');
  for (const [principal, extra] of groupBy(having('delete'), (change) => aclOf(change).principal)) {
    const deleted = adoption.desired.access.principals.get(principal)?.deleted;
    const entry = deleted ? undefined : entryFor(adoption, principal, extra.map(aclOf), homes);
    const obstacle = entry ? addGrants(adoption, entry, extra.map(aclOf)) : deleted ? PRINCIPAL_DELETED : NOT_A_FILE;
    for (const change of extra) adoption.leave(change, obstacle);
  }
}
