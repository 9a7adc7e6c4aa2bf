import type { CheckContext } from '../../core/check.ts';
import type { Desired } from '../../core/desired.ts';
import { error } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Kind } from '../../core/kind.ts';
import type { Declared, UsedProfile } from '../../core/ownership.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { at, type Origin } from '../../core/source.ts';
import { count, listOf } from '../../core/words.ts';
import { holdsYaml } from '../../files/sources.ts';
import type { Teams } from './teams.ts';

function judgeKind(teams: Teams, { name: kind, ownership, wording }: Kind, desired: Desired): Finding[] {
  // One line can stand for several grants, and one profile reach many topics. Each is reported once.
  const breaches = new Map<Origin, Finding>();
  const isOpen = (origin: Origin): boolean => teams.of(origin.file) === undefined || breaches.has(origin);
  const judge = (entry: Declared): void => {
    const { origin } = entry;
    if (entry.isMention || isOpen(origin)) return;
    const claims = entry.claims ?? ownership.claimsOf(entry.name);
    if (teams.admits(origin, claims)) return;
    const deed = `${entry.deleted ? 'delete' : 'declare'} ${entry.what ?? wording.title(entry.name)}`;
    breaches.set(origin, teams.breach(origin, deed, claims[0], { kind, resource: entry.group ?? entry.name }));
  };
  const judgeProfile = (name: string, { value, origin, isDefault }: UsedProfile): void => {
    if (isOpen(origin)) return;
    const claims = isDefault ? [] : ownership.claimsOf(name);
    if (teams.admits(origin, claims)) return;
    const deed = `keep the profile ${value}, which reaches ${isDefault ? `every ${kind}` : wording.title(name)}`;
    const hint = "A profile that is shared belongs in a file outside the teams' folders";
    breaches.set(origin, teams.breach(origin, deed, claims[0], { hint }));
  };
  for (const entry of ownership.declared(desired)) {
    judge(entry);
    for (const profile of entry.profiles ?? []) judgeProfile(entry.name, profile);
  }
  for (const { deed, claim, origin } of ownership.uses?.(desired) ?? []) {
    const hint = "Ask for this entry in a file outside the teams' folders";
    if (!isOpen(origin) && !teams.admits(origin, claim ? [claim] : []))
      breaches.set(origin, teams.breach(origin, deed, claim, { hint }));
  }
  // A name for another cluster need not fit the globs that hold on this one.
  for (const [name, origin] of ownership.elsewhere?.(desired) ?? []) {
    if (ownership.claimsOf(name).some((claim) => teams.ownerOf(claim))) judge({ name, origin });
  }
  return [...breaches.values()];
}

/** What teams' files declare, delete and grant, and where their profiles reach. */
export function judgeEntries(teams: Teams, { kinds, desired }: CheckContext): Finding[] {
  return desired ? kinds.all.flatMap((kind) => judgeKind(teams, kind, desired)) : [];
}

/** A run on some folders cannot take what the others may declare for undeclared. */
export function judgeUnread(teams: Teams, { kinds, desired, changes }: CheckContext): Finding[] {
  const unread = teams.unread();
  if (!desired || unread.length === 0) return [];
  const inferred = kinds.split(changes.filter(({ action }) => action === 'delete')).flatMap(([{ ownership }, own]) => {
    const deleted = new Set(Array.from(ownership.declared(desired), (entry) => entry.deleted && entry.name));
    return own.filter(({ name }) => !deleted.has(name));
  });
  const byOwner = groupBy(inferred, (change: Change) => {
    const [claim] = kinds.of(change).ownership.claimsOf(change.name, change);
    return claim && teams.ownerOf(claim);
  });
  return unread.flatMap(({ name, folder, path }) => {
    const removed = byOwner.get(name);
    if (!removed || !holdsYaml(path)) return [];
    const message = `This run has not read the folder of team ${name}, and would remove ${count(removed.length, 'resource')} that it may declare`;
    const hint = `Pass ${folder.value} too. To plan a part of the files, pass them all with --target owner:TEAM`;
    return error('fence', message, {
      details: [listOf(removed.map((change) => change.name))],
      hint,
      ...at(folder.origin),
    });
  });
}
