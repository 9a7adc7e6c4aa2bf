// Fences: a file in a team's folder reaches only what the team owns. Import this only for files that have teams.

import { existsSync } from 'node:fs';
import { basename, dirname, normalize, sep } from 'node:path';
import { warning } from '../../core/finding.ts';
import { listAt } from '../../core/group-by.ts';
import type { Kinds } from '../../core/kinds.ts';
import type { Fences } from '../../core/ownership.ts';
import { at, type SourceFile, type Written } from '../../core/source.ts';
import { listOf } from '../../core/words.ts';
import { readGlobs } from '../../files/manage.ts';
import { child, entriesOf, type YamlEntry, type YamlNode } from '../../files/nodes.ts';
import type { Reader } from '../../files/reader.ts';
import { judgeConsents, judgeLosses } from './consent.ts';
import { Folders, realPath, teamFolder } from './folders.ts';
import { judgeEntries, judgeUnread } from './judge.ts';
import { type Owned, Owners } from './owners.ts';
import { checkSecrets } from './secrets.ts';
import { type OwnersByKey, type Team, Teams } from './teams.ts';

/** Beside the sections of the kinds, and `x-` keys. */
const TEAM_SECTIONS = ['allow', 'only'];

function readTeam({ key, value: node }: YamlEntry, reader: Reader, kinds: Kinds): Team[] {
  const [folder] = reader.names(child(node, 'folder'));
  if (!folder) return reader.report('schema', `Team ${key.text} has no folder`, key, 'Add one, such as teams/a') ?? [];
  const owns = new Map<string, readonly string[]>();
  for (const [part, { value }] of entriesOf(child(node, 'owns')))
    owns.set(part, readGlobs(value, reader, kinds)?.patterns ?? []);
  const path = teamFolder(reader.context.paths.get(key.file) ?? '', folder.value);
  return [{ name: key.text, folder, path, owns }];
}

/** Whoever may edit a folder may edit those in it, so no folder can be in another. */
function foldersOf(teams: readonly Team[], reader: Reader): Folders {
  const folders = new Folders();
  for (const { name, path, folder } of teams.toSorted((left, right) => left.path.length - right.path.length)) {
    const other = folders.holderOf(path);
    const message = `The folder of team ${name} is in that of team ${other}, who could then edit its files`;
    if (other === undefined) folders.set(path, name);
    else reader.report('fence', message, folder.origin, 'Give each team a folder of its own, side by side');
  }
  return folders;
}

/** A file is a team's if it lies in the team's folder, or if a link from there leads to it. */
function teamsOfFiles(folders: Folders, reader: Reader): Map<SourceFile, string> {
  const teams = new Map<SourceFile, string>();
  for (const [file, path] of reader.context.paths) {
    const holder = folders.holderOf(realPath(path));
    const team = folders.onTheWayTo(dirname(path)) ?? holder;
    if (team !== undefined) teams.set(file, team);
    if (team === holder) continue;
    const message = `A link leads out of the folder of team ${team}, to this file`;
    reader.report('fence', message, { file, offset: 0 }, 'Remove the link. To share settings, use a profile');
  }
  return teams;
}

/** A misspelt folder would leave the real one without a fence. One that is only missing may be new, or just removed. */
function checkMissingFolders(teams: Teams, reader: Reader): void {
  const unfenced = [...reader.context.paths].filter(([file]) => !teams.of(file));
  for (const { name, folder, path } of teams.unread().filter((team) => !existsSync(team.path))) {
    const beside = dirname(path) + sep;
    const meant = unfenced.find(([, file]) => {
      const sibling = file.startsWith(beside) ? file.slice(beside.length).split(sep).slice(0, -1).slice(0, 1) : [];
      return file.includes(normalize(`/${folder.value}/`)) || reader.nearest(basename(path), sibling);
    });
    const message = `The folder ${folder.value} of team ${name} does not exist`;
    const hint = "Write its path from the policy's own folder";
    if (meant) reader.report('fence', `${message}, so ${meant[0].name} has no fence`, folder.origin, hint);
    else reader.findings.push(warning('fence', message, { hint: `${hint}, or create it`, ...at(folder.origin) }));
  }
}

/** A document for another cluster counts too, since it could hold `clusters`, and so say which cluster that is. */
function checkSections(documents: readonly YamlNode[], teams: Teams, reader: Reader, kinds: Kinds): void {
  const open = [...kinds.all.flatMap(({ ownership }) => ownership.sections), ...TEAM_SECTIONS];
  const hint = `Move it to a file outside the teams' folders. A team's file may hold ${listOf(open, open.length)}`;
  for (const document of documents) {
    const team = teams.of(document.file);
    for (const [section, { key }] of team ? entriesOf(document) : []) {
      if (open.includes(section) || section.startsWith('x-')) continue;
      reader.report('fence', `Team ${team} may not write \`${section}\`, which holds for the whole cluster`, key, hint);
    }
  }
}

function checkNamedPaths(paths: readonly Written<string>[], folders: Folders, teams: Teams, reader: Reader): void {
  for (const { value, origin } of paths) {
    const team = teams.of(origin.file);
    const holder = team === undefined ? undefined : folders.holderOf(realPath(value));
    if (holder === undefined || holder === team) continue;
    const hint = "Keep a copy in the team's own folder, or share the file from outside the teams' folders";
    reader.report('fence', `Team ${team} may not use a file in the folder of team ${holder}`, origin, hint);
  }
}

function ownersOf(teams: readonly Team[]): OwnersByKey {
  const owned = new Map<string, Owned[]>();
  for (const { name: team, owns } of teams) {
    for (const [key, globs] of owns) for (const glob of globs) listAt(owned, key).push({ team, glob });
  }
  return new Map(Array.from(owned, ([key, globs]) => [key, new Owners(globs)]));
}

interface Fencing {
  readonly fences: Fences;
  /** For when the reader has read every resource, and so knows what they name. */
  checkNamedFilesAndSecrets(): void;
}

/**
 * Reads `policy.teams`, and reports the breaches that the files show by where they lie and which sections they hold.
 * `afterLogin` gives a reader that has a cluster's variables, and has read that cluster's login and nothing else.
 */
export function readFences(
  node: YamlNode,
  documents: readonly YamlNode[],
  reader: Reader,
  kinds: Kinds,
  afterLogin: (cluster: string) => Reader,
): Fencing {
  const readTeams = (seen: Reader): Team[] =>
    [...entriesOf(node).values()].flatMap((entry) => readTeam(entry, seen, kinds));
  const { cluster, clusters } = reader.context;
  const names = clusters.filter((name) => name !== cluster);
  const others = { names, owners: () => names.map((name) => ownersOf(readTeams(afterLogin(name)))) };
  const all = readTeams(reader);
  const folders = foldersOf(all, reader);
  const teams = new Teams(all, teamsOfFiles(folders, reader), ownersOf(all), others);
  checkMissingFolders(teams, reader);
  checkSections(documents, teams, reader, kinds);
  const checkNamedFilesAndSecrets = (): void => {
    checkNamedPaths(reader.namedPaths, folders, teams, reader);
    checkSecrets(teams, folders, reader, afterLogin);
  };
  const fences: Fences = {
    ownerOf: (claim) => teams.ownerOf(claim),
    admits: (origin, claims) => teams.admits(origin, claims),
    firstAdmitted: (origins, claims) => teams.firstAdmitted(origins, claims),
    judge: (context) => [
      ...judgeEntries(teams, context),
      ...judgeConsents(teams, context),
      ...judgeUnread(teams, context),
    ],
    judgeLosses: (context, losses) => judgeLosses(teams, context, losses),
  };
  return { fences, checkNamedFilesAndSecrets };
}
