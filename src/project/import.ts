import type { Cluster } from '../core/backend.ts';
import type { Globs } from '../core/desired.ts';
import { KplanError, note, unseen, withDetail } from '../core/finding.ts';
import { groupBy, listAt } from '../core/group-by.ts';
import { countIfAny, type Importer, type Inventory } from '../core/inventory.ts';
import { type Finding, refuses } from '../core/plan.ts';
import { mergeNeeds, type State } from '../core/state.ts';
import { byText, listOf } from '../core/words.ts';
import { KINDS } from '../resources/index.ts';
import type { ConnectionOptions, Project } from './project.ts';
import { withClusters } from './several.ts';

interface Imported {
  readonly inventory: Inventory;
  /** What was left unmanaged, and why. */
  readonly findings: Finding[];
}

/** The kinds that can be imported by name are what users come for, so they are reported first. */
const ALL = KINDS.all.map((kind) => kind.importing);
const SELECTABLE = ALL.filter((kind) => kind.readSelected);
const IN_ORDER = [...new Set([...SELECTABLE, ...ALL])];

/** With a selection, only those resources: owning any other kind would reach past it. */
export function describeState(state: State, selection?: Globs, journal?: string): Imported {
  const omitted = new Map<string, string[]>();
  const gaps: Finding[] = [];
  const importer: Importer = {
    state,
    journal,
    gaps,
    inventory: KINDS.emptyInventory(),
    omit(reason, name) {
      listAt(omitted, reason).push(name);
    },
    readable(what, read) {
      if (read.known) return read.value;
      const finding = unseen(what, read, { hint: 'It is left out, and so stays unmanaged' });
      // A cluster that lacks a feature, such as an authorizer, has nothing to miss.
      gaps.push(read.why === 'unsupported' ? { ...finding, level: 'note', hint: undefined } : finding);
      return undefined;
    },
  };
  for (const kind of selection ? SELECTABLE : IN_ORDER) kind.describe(importer, selection);
  const omissions = [...omitted].map(([reason, names]) =>
    note('not-imported', `${reason}: ${listOf([...new Set(names)].sort(byText), 10)}`),
  );
  return { inventory: importer.inventory, findings: [...gaps, ...omissions] };
}

async function importCluster(reader: Cluster, { desired }: Project, selection?: Globs): Promise<Imported> {
  const needs = ALL.flatMap((kind) => [kind.needs, kind.needsOfFiles?.(desired) ?? {}]);
  const selected = selection && SELECTABLE[0]?.readSelected?.(KINDS, reader, selection);
  const state = await (selected ?? KINDS.read(reader, mergeNeeds(needs)));
  return describeState(state, selection, reader.safeguards?.journal?.name);
}

/** Each finding once, with the clusters that it holds on. */
function findingsByName(results: readonly Imported[], projects: readonly Project[]): Finding[] {
  const all = results.flatMap(({ findings }, index) => findings.map((finding) => ({ finding, index })));
  return Array.from(groupBy(all, ({ finding }) => JSON.stringify(finding)).values(), (alike) => {
    const names = listOf(
      alike.map(({ index }) => projects[index]?.cluster ?? ''),
      9,
    );
    return withDetail(alike[0]?.finding as Finding, projects.length > 1 ? `This applies on ${names}` : undefined);
  });
}

/** An inventory of each cluster. If one cannot be read there is none, since its resources would pass for absent. */
export async function importClusters(
  projects: readonly Project[],
  options: ConnectionOptions,
  selection?: Globs,
): Promise<{ inventories: Inventory[]; findings: Finding[] }> {
  const results = await withClusters(
    projects,
    options,
    (cluster, project) => importCluster(cluster, project, selection),
    (_, findings) => ({ inventory: KINDS.emptyInventory(), findings }),
  );
  // A selection need not match on every cluster.
  const isMatched = results.some(({ findings }) => !findings.some(refuses));
  const findings = findingsByName(results, projects).map(
    (finding): Finding => (isMatched && finding.code === 'usage' ? { ...finding, level: 'note' } : finding),
  );
  if (findings.some(refuses)) throw new KplanError(findings.filter(refuses));
  const onlyOf = (index: number): string | undefined => (projects.length > 1 ? projects[index]?.cluster : undefined);
  return { inventories: results.map(({ inventory }, index) => ({ ...inventory, only: onlyOf(index) })), findings };
}

export function tallyResources(inventories: readonly Inventory[]): string {
  const clusters = countIfAny(
    inventories.map((inventory) => inventory.clusters.size),
    'cluster',
  );
  const counts = [...IN_ORDER.map((kind) => kind.tally(inventories)), clusters].flatMap((words) => words ?? []);
  return listOf(counts, counts.length);
}
