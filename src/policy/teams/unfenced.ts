import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Origin } from '../../core/source.ts';
import type { Declaration } from '../../files/declaration.ts';
import { MAX_FILE_BYTES } from '../../files/limits.ts';
import { child, entriesOf, type YamlFile, type YamlNode } from '../../files/nodes.ts';
import { shownPath } from '../../files/paths.ts';
import { readYaml } from '../../files/read-yaml.ts';
import type { Reader } from '../../files/reader.ts';
import { isYamlFile } from '../../files/sources.ts';
import { Folders, realPath, teamFolder } from './folders.ts';

/** The folders above those of these files, up to the root of their repository. */
function foldersAbove(paths: Iterable<string>): Set<string> {
  const above = new Set<string>();
  for (let folder of new Set(Array.from(paths, (path) => dirname(path)))) {
    while (!above.has(dirname(folder)) && !existsSync(join(folder, '.git'))) {
      folder = dirname(folder);
      above.add(folder);
    }
  }
  return above;
}

/** These files were not asked for, so one that cannot be read is no error. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function documentsIn(path: string): YamlNode[] {
  const stats = statSync(path);
  const text = stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path, 'utf8') : '';
  return text.includes('teams') ? [...readYaml(path, text).documents] : [];
}

function foldersIn(documents: readonly YamlNode[], path: string): Folders {
  const teams = documents.flatMap((root) => [...entriesOf(child(child(root, 'policy'), 'teams'))]);
  const folders = new Folders();
  for (const [team, { value }] of teams) {
    const folder = child(value, 'folder');
    if (folder?.kind === 'scalar' && folder.text) folders.set(teamFolder(path, folder.text), team);
  }
  return folders;
}

/** A run on a team's folder alone would have no fence. Its policy is looked for in the folders above it. */
function checkUnreadPolicy({ sources, files }: Declaration, reader: Reader): void {
  // The others come from git, from standard input or from a converter.
  const onDisk = sources.filter(({ from }) => from !== undefined);
  const read = new Set(onDisk.map(({ path }) => path));
  const candidates = [...foldersAbove(read)]
    .flatMap((folder) => orNothing(() => readdirSync(folder).filter(isYamlFile)).map((name) => join(folder, name)))
    .filter((path) => !read.has(path));
  for (const policy of candidates) {
    const folders = foldersIn(
      orNothing(() => documentsIn(policy)),
      policy,
    );
    const fenced = folders.size > 0 && onDisk.find(({ path }) => folders.onTheWayTo(dirname(path)));
    if (!fenced || onDisk.some(({ path }) => realPath(path) === realPath(policy))) continue;
    const [team, name] = [folders.onTheWayTo(dirname(fenced.path)), shownPath('', policy)];
    const message = `This file is in the folder of team ${team}, and this run does not read its fence in ${name}`;
    const hint = `Pass all the files. To plan only this team's part, add --target owner:${team}`;
    reader.report('fence', message, { file: (files[sources.indexOf(fenced)] as YamlFile).file, offset: 0 }, hint);
  }
}

/** A team could give a fenced cluster a second name, for which no policy holds. */
function checkClusterEntry({ documents, paths }: Declaration, cluster: Origin, reader: Reader): void {
  for (const document of documents.filter((each) => child(each, 'policy'))) {
    const folders = foldersIn([document], paths.get(document.file) as string);
    const team = folders.size > 0 && folders.onTheWayTo(dirname(paths.get(cluster.file) as string));
    if (team)
      reader.report(
        'fence',
        `Team ${team} may not declare a cluster`,
        cluster,
        "Move it to a file outside the teams' folders",
      );
  }
}

/** For a cluster that has no fences: refuses the ways in which it could have lost them. */
export function checkUnfenced(declaration: Declaration, cluster: Origin | undefined, reader: Reader): void {
  checkUnreadPolicy(declaration, reader);
  if (cluster) checkClusterEntry(declaration, cluster, reader);
}
