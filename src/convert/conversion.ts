import { valueAt } from '../core/group-by.ts';
import type { Inventory } from '../core/inventory.ts';
import type { Origin, SourceFile } from '../core/source.ts';
import { listOf } from '../core/words.ts';
import type { YamlFile, YamlNode } from '../files/nodes.ts';
import { connectEntries } from './connectors.ts';
import type { InputField } from './field.ts';
import { ConvertReport } from './report.ts';
import { Target } from './target.ts';

/** What converting needs of the file system. */
export interface Paths {
  /** The file that is named at this place. One file always gives the same object. */
  open(path: string, namedAt: Origin): YamlFile;
  /** A path as this file gives it, rewritten to hold from where the converted files go. */
  relocate(path: string, from: SourceFile): string;
}

const UNNAMED = 'default';

/** The fewest leading parts of each identity that tell them all apart, as names for `clusters`. */
function clusterNames(identities: readonly (readonly string[])[]): string[] {
  const longest = Math.max(1, ...identities.map((identity) => identity.length));
  for (let parts = 1; parts <= longest; parts++) {
    const names = identities.map((identity) => {
      const words = identity
        .slice(0, parts)
        .join('-')
        .match(/[\w.]+/g);
      return words?.join('-') ?? UNNAMED;
    });
    if (new Set(names).size === names.length) return names;
  }
  return identities.map((_, index) => `cluster-${index + 1}`);
}

/** Everything read so far, kept apart by the cluster that it is for. */
export class Conversion {
  readonly report = new ConvertReport();
  readonly paths: Paths;
  /** The document of each included file, by the value that names it. */
  readonly includedBy = new Map<YamlNode | undefined, InputField>();
  private readonly targets = new Map<string, { identity: readonly string[]; target: Target }>();

  constructor(paths: Paths) {
    this.paths = paths;
  }

  /** `identity` is what the files know the cluster by, its name first; nothing where they do not say. */
  target(...identity: (string | undefined)[]): Target {
    const parts = identity.filter((part): part is string => Boolean(part));
    return valueAt(this.targets, JSON.stringify(parts), () => ({ identity: parts, target: new Target() })).target;
  }

  /** Where something such as `topic orders` was declared. */
  originOf(what: string): Origin | undefined {
    return this.used()
      .find(({ target }) => target.origins.has(what))
      ?.target.origins.get(what);
  }

  /** One inventory for each cluster. Several clusters are kept apart by `only`, so that none gets another's grants. */
  inventories(): Inventory[] {
    const used = this.used();
    const known = used.filter(({ identity, target }) => identity.length > 0 || target.connection);
    // Among several clusters, nothing tells which one is meant by what names none.
    const named = known.length > 1 ? used : known;
    const names = clusterNames(named.map(({ identity }) => identity));
    const several = named.length > 1;
    const connect = connectEntries(used.map(({ target }) => target.inventory));
    named.forEach(({ target: { inventory, connection } }, index) => {
      const name = names[index] ?? UNNAMED;
      if (several) inventory.only = name;
      if (several || connection) inventory.clusters.set(name, { ...connection, connect });
    });
    for (const { target } of used) {
      this.reportRevoked(target);
      if (several) this.reportClusters(target, listOf(names));
    }
    return used.map(({ target }) => target.inventory);
  }

  private used(): { identity: readonly string[]; target: Target }[] {
    return [...this.targets.values()].filter(({ target }) => target.origins.size > 0);
  }

  private reportRevoked({ inventory, origins }: Target): void {
    for (const [name, { acls }] of inventory.principals) {
      const origin = origins.get(`principal ${name}`);
      if (origin && acls?.length === 0)
        this.report.deletes(origin, `${name} gets "acls: []", which removes all its ACLs`);
    }
  }

  private reportClusters({ origins }: Target, names: string): void {
    const [first] = origins.values();
    const message = `The files are for several clusters, kept apart by "only": ${names}`;
    const hint = 'Give each its address under "clusters", and choose one with --cluster';
    this.report.ownsLess(first as Origin, message, hint);
  }
}
