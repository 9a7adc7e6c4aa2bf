// Writes a deletion for each resource that older files declared and these no longer do.

import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Desired } from '../core/desired.ts';
import { fail, KplanError } from '../core/finding.ts';
import { groupBy, listAt, valueAt } from '../core/group-by.ts';
import type { Kind, KindName } from '../core/kind.ts';
import type { Declared, Tombstone } from '../core/ownership.ts';
import { type Finding, refuses } from '../core/plan.ts';
import { describeSource } from '../core/source.ts';
import { type Declaration, parseDeclaration, patternsOf, readerFor } from '../files/declaration.ts';
import { Editor } from '../files/edit/index.ts';
import { nodeAt, type YamlDocument } from '../files/edit/location.ts';
import { edited, type Saved, saveEdits } from '../files/edit/save.ts';
import { child, type YamlFile, type YamlScalar } from '../files/nodes.ts';
import { shownPath } from '../files/paths.ts';
import type { SourceText } from '../files/sources.ts';
import type { Value } from '../files/write-yaml.ts';
import { upwards } from '../policy/teams/folders.ts';
import { KINDS } from '../resources/index.ts';
import { chooseAll, type Selection } from './project.ts';
import { resolve } from './resolve.ts';

const NEW_FILE = 'retired.yaml';
const HEADING = '# Remove each entry once its deletion has been applied to every cluster.\n';

export interface Retirement extends Saved {
  /** `clusters` is left out where it is all of them. */
  readonly retired: { kind: KindName; section: string; name: string; clusters?: string[] }[];
  /** What stays on the cluster with no file to manage it. */
  readonly findings: Finding[];
}

/** Both declarations, as one cluster sees them. */
interface Versions {
  readonly cluster: string | undefined;
  readonly old: Desired;
  readonly now: Desired;
}

interface Deletion extends Tombstone {
  readonly name: string;
  readonly cluster: string | undefined;
  /** The key as it is to be written, with its variables. */
  readonly written?: string;
  /** The file that declared it. */
  readonly path: string;
}

/** What a fault left out would look gone, so faulty files are refused. A breach of a fence leaves nothing out. */
async function resolveOrRefuse(
  declaration: Declaration,
  cluster: string | undefined,
  selection: Selection,
  isOld = false,
): Promise<Desired> {
  const { desired, findings } = await resolve(declaration, { cluster, vars: { ...selection.vars } });
  const faults = [...declaration.findings, ...findings].filter(
    (finding) => refuses(finding) && !(isOld && finding.code === 'fence'),
  );
  if (faults.length === 0) return desired;
  if (!isOld) throw new KplanError(faults);
  const details = faults
    .slice(0, 1)
    .map(({ source, message }) => `${source ? `${describeSource(source)}: ` : ''}${message}`);
  return fail('base', 'The older files have errors, so nothing was retired', {
    details,
    hint: 'Choose a --base whose files are valid',
  });
}

function goneFrom({ ownership }: Kind, { old, now }: Versions): Declared[] {
  const kept = new Set(Array.from(ownership.declared(now), ({ name }) => name));
  // A team that only granted something to a principal never declared it.
  const wasDeclared = ({ name, origin, isMention }: Declared): boolean =>
    !isMention || (old.fences?.admits(origin, ownership.claimsOf(name)) ?? true);
  const gone = [...ownership.declared(old)].filter(
    (entry) => !entry.deleted && !kept.has(entry.name) && wasDeclared(entry),
  );
  return [...new Map(gone.map((entry) => [entry.name, entry])).values()];
}

function deletionsOf(
  kind: Kind,
  both: Versions,
  older: Declaration,
  current: Declaration,
  selection: Selection,
): Deletion[] {
  const { cluster } = both;
  const reader = readerFor(current, { cluster, vars: { ...selection.vars } });
  return goneFrom(kind, both).flatMap((entry) => {
    const tombstone = kind.ownership.tombstone(entry, both.old, both.now);
    if (!tombstone) return [];
    const { key } = tombstone;
    const node = key?.origin as YamlScalar | undefined;
    // A variable may have another value by now.
    const written = key && (reader.text(node) === key.value ? node?.text : key.value.replaceAll('${', '$$${'));
    return {
      ...tombstone,
      name: entry.name,
      cluster,
      written,
      path: older.paths.get(entry.origin.file) as string,
    };
  });
}

/** The file that declared it, or else a new one in the nearest folder that is left, so that the same team keeps it. */
function homeOf(path: string, sources: readonly SourceText[], byPath: ReadonlyMap<string, SourceText>): SourceText {
  const same = byPath.get(path);
  if (same) return same;
  const home = join(upwards(dirname(path)).find((folder) => existsSync(folder)) ?? '', NEW_FILE);
  const from = sources.find((source) => home.startsWith(source.from + sep))?.from;
  const fresh = { name: shownPath('', home), path: home, text: HEADING, from };
  return byPath.get(home) ?? (from && !existsSync(home) ? fresh : (sources[0] as SourceText));
}

/** The documents for every cluster that can take entries in this section. Those that have it come first. */
function openDocuments(editor: Editor, file: YamlFile, section: string): YamlDocument[] {
  const open = editor.documentsOf(file).filter((document) => {
    const node = nodeAt({ document, path: [section] });
    const isOwn = !node || (!node.anchored && editor.isWritten({ document, path: [section] }));
    return document.root?.kind === 'map' && !child(document.root, 'only') && isOwn;
  });
  return [...open.filter(({ root }) => child(root, section)), ...open.filter(({ root }) => !child(root, section))];
}

function write(editor: Editor, document: YamlDocument, deletion: Deletion, only: string[] | undefined): void {
  const { section, written } = deletion;
  const fields = new Map<string, Value>([...deletion.fields, ...(only ? [['only', only] as const] : [])]);
  if (written === undefined) editor.append({ document, path: [section] }, [fields]);
  else editor.addEntry({ document, path: [section] }, written, fields);
}

/** The same entry, once for each cluster that needs it. */
type Alike = [Deletion, ...Deletion[]];

/** A key that needs different entries on different clusters is written once in each pass, to a document of its own. */
function passesOf(deletions: readonly Deletion[]): Alike[][] {
  const passes = new Map<number, Alike[]>();
  for (const ofKey of groupBy(deletions, ({ written, name }) => written ?? name).values()) {
    const forms = [...groupBy(ofKey, ({ fields }) => JSON.stringify([...fields])).values()];
    for (const [pass, alike] of forms.entries()) listAt(passes, pass).push(alike as Alike);
  }
  return [...passes.values()];
}

function withEntries(
  files: Declaration,
  entries: readonly Alike[],
  only: (alike: Alike) => string[] | undefined,
): Declaration {
  const byPath = new Map(files.sources.map((source) => [source.path, source]));
  const byHome = Array.from(
    groupBy(entries, ([{ path }]) => path),
    ([path, own]) => [homeOf(path, files.sources, byPath), own] as const,
  );
  const sources = new Map([...files.sources, ...byHome.map(([home]) => home)].map((source) => [source.path, source]));
  const widened = parseDeclaration([...sources.values()]);
  const editor = new Editor(widened.files);
  const filesByPath = new Map(widened.files.map((file) => [widened.paths.get(file.file), file]));
  for (const [home, own] of byHome) {
    const file = filesByPath.get(home.path) as YamlFile;
    const open = new Map<string, YamlDocument[]>();
    for (const alike of own) {
      const { section, written } = alike[0];
      const document = valueAt(open, section, () => openDocuments(editor, file, section)).find(
        ({ root }) => written === undefined || !child(child(root, section), written),
      );
      write(editor, document ?? editor.newDocument(file), alike[0], only(alike));
    }
  }
  return edited(widened, editor);
}

/** Edits the files, and saves nothing unless all of them are still sound. */
export async function retire(
  declaration: Declaration,
  olderSources: readonly SourceText[],
  selection: Selection,
): Promise<Retirement> {
  const older = parseDeclaration(olderSources);
  const all = declaration.clusters.length > 0 ? declaration.clusters : [undefined];
  const chosen = patternsOf(selection.cluster).length > 0 ? chooseAll(declaration, selection.cluster) : all;
  const isKnown = (cluster: string | undefined): boolean =>
    older.clusters.length === 0 || older.clusters.includes(cluster ?? '');
  const olds = await Promise.all(
    chosen.filter(isKnown).map(async (cluster) => ({
      cluster,
      old: await resolveOrRefuse(older, older.clusters.length > 0 ? cluster : undefined, selection, true),
    })),
  );
  const versionsOf = (files: Declaration): Promise<Versions[]> =>
    Promise.all(olds.map(async (each) => ({ ...each, now: await resolveOrRefuse(files, each.cluster, selection) })));

  const retired: Retirement['retired'] = [];
  let current = declaration;
  let versions = await versionsOf(current);
  // A deleted principal takes its quota with it, so each kind sees what those before it wrote.
  for (const kind of KINDS.all) {
    const deletions = versions.flatMap((both) => deletionsOf(kind, both, older, current, selection));
    for (const entries of passesOf(deletions)) {
      const only = (alike: Alike): string[] | undefined =>
        alike.length < all.length ? alike.map(({ cluster }) => cluster as string) : undefined;
      current = withEntries(current, entries, only);
      retired.push(
        ...entries.map((alike) => ({
          kind: kind.name,
          section: alike[0].section,
          name: alike[0].written ?? alike[0].name,
          clusters: only(alike),
        })),
      );
    }
    if (deletions.length > 0) versions = await versionsOf(current);
  }
  const left = versions.flatMap(({ old, now }) => KINDS.abandoned(old, now));
  const findings = [...new Map(left.map((finding) => [finding.message, finding])).values()];
  return { retired, findings, ...saveEdits(declaration, current) };
}
