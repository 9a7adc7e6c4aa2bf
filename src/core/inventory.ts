import type { Fields } from '../files/write-yaml.ts';
import type { ClusterReader } from './backend.ts';
import type { Desired, Globs, SecretRef } from './desired.ts';
import type { OfEveryKind } from './kind.ts';
import type { Kinds } from './kinds.ts';
import type { Known } from './known.ts';
import type { Finding } from './plan.ts';
import type { Needs, State } from './state.ts';
import { count, sum } from './words.ts';

/** An entry under `clusters`. */
export interface InventoryCluster {
  readonly bootstrap?: readonly string[];
  readonly id?: string;
  readonly connect?: ReadonlyMap<string, { url: SecretRef }>;
  readonly tls?: true | { ca?: string; cert?: string; key?: string; serverName?: string };
  readonly sasl?: { mechanism: string; username?: string | SecretRef; password?: SecretRef };
}

/** Resources on their way into kplan files, from a live cluster or from another tool's files. */
export type Inventory = {
  /** The one cluster that all of it is for, where there are several. */
  only?: string;
  readonly clusters: Map<string, InventoryCluster>;
  readonly ignoreConfig: Set<string>;
} & OfEveryKind<'inventory'>;

/** Some sections of a document, and the file that they go to when the output is split. */
export interface FilePart {
  readonly file: string;
  readonly only?: string;
  readonly sections: Fields;
  /** The text of other files that these sections name, by their paths from the folder. */
  readonly companions?: ReadonlyMap<string, string>;
}

/** An import in progress. */
export interface Importer {
  readonly state: State;
  /** The journal's name, which is never imported. */
  readonly journal?: string;
  readonly inventory: Inventory;
  readonly gaps: Finding[];
  /** Notes that something is left out. The names are listed after the reason. */
  omit(reason: string, name: string): undefined;
  /** The value, or nothing, with a finding that says why it stays unmanaged. */
  readable<T>(what: string, read: Known<T>): T | undefined;
}

/** How the resources of a kind get into new files. */
export interface Importing<Part> {
  empty(): Part;
  readonly needs: Needs;
  /** What the files that name the cluster add to the read, such as which values are secret. */
  needsOfFiles?(desired: Desired): Needs;
  /** Its resources take files of their own, so they cannot go to standard output. */
  readonly needsFolder?: true;
  /** Loads what `write` needs, for an inventory that no cluster was read for. */
  load?(): Promise<unknown>;
  /** Reads only the resources with these names. A kind without this is left out of an import by name. */
  readSelected?(kinds: Kinds, reader: ClusterReader, selection: Globs): Promise<State>;
  /** Fills the inventory so that a plan of it is empty. Whatever a plan would change or refuse is left out. */
  describe(importer: Importer, selection?: Globs): void;
  /** `split` is for a folder of files. Sections of the same name are joined, entry by entry. */
  write(inventories: readonly Inventory[], split: boolean): FilePart[];
  /** Its sections that have settings in place of entries. They differ by cluster under the document's `overrides`. */
  readonly clusterWide?: readonly string[];
  /** Where its section is a list: the keys that say which resource an item is. */
  readonly namingKeys?: readonly string[];
  /** Such as "3 topics"; nothing if it is not worth saying. */
  tally(inventories: readonly Inventory[]): string | undefined;
}

export function partOfEach(
  inventories: readonly Inventory[],
  file: string,
  write: (one: Inventory) => Fields,
): FilePart[] {
  return inventories.map((inventory) => ({ file, only: inventory.only, sections: write(inventory) }));
}

export function countIfAny(sizes: readonly number[], noun: string): string | undefined {
  return sum(sizes) > 0 ? count(sum(sizes), noun) : undefined;
}

/** The `tally` of a kind whose part of an inventory has one entry for each resource. */
export function tallyOf(noun: string, sizeOf: (inventory: Inventory) => number): Importing<unknown>['tally'] {
  return (inventories) => countIfAny(inventories.map(sizeOf), noun);
}
