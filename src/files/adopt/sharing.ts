import { clustersMatching } from '../cluster-names.ts';
import { nodeAt, nodesTo, type YamlDocument, type YamlLocation } from '../edit/location.ts';
import { child, itemsOf, type YamlNode } from '../nodes.ts';

/** Why a live value was not written into the files. */
export interface Obstacle {
  readonly reason: string;
  readonly hint: string;
}

export const VARIABLE = /(?<!\$)\$\{/;

const ANCHOR: Obstacle = {
  reason: 'it lies under a YAML anchor, which other entries may share',
  hint: 'Move the shared settings to a profile, or edit the file by hand',
};
const VARIES: Obstacle = {
  reason: 'it is written with a variable',
  hint: 'Edit the variable, or declare `clusters` so that one of them can have an override',
};
const PROFILE: Obstacle = { reason: 'it comes from a shared profile', hint: 'Edit the profile by hand' };
const OTHER_CLUSTERS: Obstacle = {
  reason: 'its entry holds for other clusters too',
  hint: 'Give this cluster an entry of its own with `only`',
};

/** Tells which edits would reach further than one resource on one cluster. */
export class Sharing {
  readonly cluster: string | undefined;
  private readonly clusters: readonly string[];
  /** This cluster, and the others that an edit is meant for. */
  private readonly meant: readonly string[];

  constructor(cluster: string | undefined, clusters: readonly string[], others: readonly string[]) {
    this.meant = [cluster ?? '', ...others];
    this.cluster = cluster;
    this.clusters = clusters;
  }

  /** Whether no `only` on the way to the location leaves this cluster out. */
  holdsHere(location: YamlLocation): boolean {
    return nodesTo(location).every((node) => this.onlyOf(node)?.includes(this.cluster ?? '') ?? true);
  }

  /** What a new entry in this document needs as its `only`, if anything. */
  onlyFor(document: YamlDocument): string[] | undefined {
    return this.cluster !== undefined && this.reachesOthers({ document, path: [] }) ? [...this.meant] : undefined;
  }

  obstacle(location: YamlLocation): Obstacle | undefined {
    const nodes = nodesTo(location);
    // What lies behind an alias or a merge is copied, never edited.
    const copiedFrom = nodes.findIndex(
      (node, depth) => node.alias || isMerged(nodes[depth - 1], location.path[depth - 1]),
    );
    if (nodes.slice(0, copiedFrom < 0 ? undefined : copiedFrom).some((node) => node.anchored)) return ANCHOR;
    if (location.path[0] === 'profiles') return PROFILE;
    const node = nodeAt(location);
    if (node?.kind === 'scalar' && VARIABLE.test(node.text)) return VARIES;
    if (this.isOverride(location)) return undefined;
    if (this.reachesOthers(location)) return OTHER_CLUSTERS;
    // Without clusters, a name with a variable stands for whatever each run passes to --var.
    return this.cluster === undefined && location.path.some((step) => VARIABLE.test(step)) ? VARIES : undefined;
  }

  /** A location in an entry of a section, and then the same one in the entry's override for this cluster. */
  layersAt(location: YamlLocation): YamlLocation[] {
    if (this.cluster === undefined || this.isOverride(location)) return [location];
    const { document, path } = location;
    const inner = path.slice(path[2] === 'overrides' ? 4 : 2);
    return [location, { document, path: [...path.slice(0, 2), 'overrides', this.cluster, ...inner] }];
  }

  private onlyOf(node: YamlNode | undefined): string[] | undefined {
    const only = child(node, 'only');
    const patterns = itemsOf(only).flatMap((item) => (item.kind === 'scalar' ? item.text : []));
    return only && patterns.flatMap((pattern) => clustersMatching(pattern, this.clusters));
  }

  /** `overrides` is a key of the document, or of one entry of a section. */
  private isOverride({ path }: YamlLocation): boolean {
    return [0, 2].some((depth) => path[depth] === 'overrides' && path[depth + 1] === this.cluster);
  }

  private reachesOthers(location: YamlLocation): boolean {
    const isMeant = (names: readonly string[] | undefined): boolean =>
      names?.every((name) => this.meant.includes(name)) === true;
    const [document, , entry] = nodesTo(location);
    return !isMeant(this.clusters) && ![document, entry].some((node) => isMeant(this.onlyOf(node)));
  }
}

function isMerged(parent: YamlNode | undefined, key: string | undefined): boolean {
  return parent?.kind === 'map' && parent.entries.get(key ?? '')?.merged === true;
}
