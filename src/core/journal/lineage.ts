// How two applies are related: by their commits, and by the files that they were from.

import { changeKey } from '../fields.ts';
import type { ResourceName } from '../generated/journal.ts';
import type { AppliedFiles } from '../plan.ts';
import { CLAIM } from './declared.ts';
import type { History } from './history.ts';
import type { LastApplied } from './last-applied.ts';
import type { Past } from './past.ts';
import { type Git, normalScope } from './record.ts';

function descendsFrom({ ancestors = [] }: Git, { commit }: Git): boolean {
  return ancestors.some((start) => commit.startsWith(start));
}

/** The dates decide where neither commit is known to come from the other, as in a shallow clone. */
export function isOlder(git: Git, other: Git): boolean {
  if (git.commit === other.commit || descendsFrom(git, other)) return false;
  return descendsFrom(other, git) || (git.time ?? 0) < (other.time ?? 0);
}

/** Whether both come from one commit, and `git` lacks what `other` has added since. */
export function hasForkedFrom(git: Git, other: Git): boolean {
  if (git.commit === other.commit || descendsFrom(git, other)) return false;
  return git.ancestors?.some((commit) => other.ancestors?.includes(commit)) ?? false;
}

function isWithin(path: string, folder: string): boolean {
  return folder === '.' || `${path}/`.startsWith(`${folder}/`);
}

/** The commits show that a fork or a renamed remote is the same repository. */
function isSameRepository({ scope, git }: AppliedFiles, other: LastApplied): boolean {
  if (normalScope(scope).repository === other.scope.repository) return true;
  return Boolean(git && other.git && (descendsFrom(git, other.git) || descendsFrom(other.git, git)));
}

function declaresMostOf({ declared }: AppliedFiles, other: LastApplied): boolean {
  const resources = declared.filter(({ kind }) => kind !== CLAIM);
  return resources.filter((resource) => other.resources.has(changeKey(resource))).length > resources.length / 2;
}

/** The paths show this, and where a folder was renamed, the resources do. */
function sharesFiles(files: AppliedFiles, other: LastApplied): boolean {
  const overlaps = (path: string): boolean =>
    other.scope.paths.some((each) => isWithin(path, each) || isWithin(each, path));
  return isSameRepository(files, other) && (files.scope.paths.some(overlaps) || declaresMostOf(files, other));
}

/** Finds the applies of these files, also those that were recorded under other paths, variables or remotes. */
export function lineageOf(history: History, files: AppliedFiles): Pick<Past, 'last' | 'since' | 'predecessor'> {
  const own = history.lastApplied(files.scope);
  const since = history
    .everyLastApplied()
    .filter((other) => other.time > (own?.time ?? '') && sharesFiles(files, other));
  if (own?.resources.size) return { last: own, since };
  return { last: undefined, since, predecessor: since.findLast((other) => declaresMostOf(files, other)) };
}

/** Whether the journal knows the resource only from another set of files. */
export function belongsToOtherFiles({ history, files }: Past, resource: ResourceName): boolean {
  const declaring = history.everyLastApplied().filter((each) => each.everyValues(resource).some(Boolean));
  const areOurs = (each: LastApplied): boolean =>
    each.scope.variant === files.scope.variant && sharesFiles(files, each);
  return declaring.length > 0 && !declaring.some(areOurs);
}
