// adopt/ is what the kinds share for `--adopt`: where a live value may be written into the files, and where not.

import type { Desired } from '../../core/desired.ts';
import type { Claim } from '../../core/ownership.ts';
import type { Change } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import type { Editor } from '../edit/index.ts';
import { below, nodeAt, type YamlDocument, type YamlLocation } from '../edit/location.ts';
import { child } from '../nodes.ts';
import type { Value } from '../write-yaml.ts';
import type { CompanionEdits } from './companions.ts';
import type { Obstacle, Sharing } from './sharing.ts';

export interface Adoption {
  readonly editor: Editor;
  readonly sharing: Sharing;
  readonly files: CompanionEdits;
  readonly desired: Desired;
  readonly state: State;
  /** Records why a change, or a part of it, stays as it is, if it does. */
  leave(change: Change, obstacle: Obstacle | undefined): void;
}

/** How a kind writes its live values into the user's files. */
export interface Adopting {
  /** One round of edits that bring the files closer to the cluster. What they uncover takes a further round. */
  edit(adoption: Adoption, changes: readonly Change[]): void;
  /** Changes of the same subject are adopted together or not at all. It is the change's name unless given. */
  subjectOf?(change: Change): string | undefined;
  /** The path of a field that shows once its resource is declared, and that no edit causes. */
  readonly uneditable?: string;
}

export const DECLARED_DELETED: Obstacle = {
  reason: 'it is declared deleted',
  hint: 'Apply to delete it, or remove `deleted: true`',
};
export const NOT_A_FILE: Obstacle = { reason: 'it is not declared in a file', hint: 'Pass files, not standard input' };

/**
 * Writes a live value, or its absence, at `path` in one of an entry's layers, which are given weakest first. That is
 * the layer that sets it already, or else the weakest that nothing else shares.
 */
export function writeValue(
  { editor, sharing }: Adoption,
  layers: readonly YamlLocation[],
  path: readonly string[],
  live: Value | null,
): Obstacle | undefined {
  const locations = layers.map((layer) => below(layer, ...path));
  const setAt = locations.findLastIndex((location) => nodeAt(location) !== undefined);
  const candidates = locations.slice(Math.max(0, setAt));
  const location = candidates.find((candidate) => !sharing.obstacle(candidate));
  if (!location) return candidates.map((candidate) => sharing.obstacle(candidate)).at(-1) ?? NOT_A_FILE;
  // If a removal uncovers an inherited value, the next round finds that and writes the null.
  if (live === null && editor.isWritten(location)) editor.remove(location);
  else editor.set(location, live);
  return undefined;
}

/** The documents that a new entry could join: first those with its section, then the one with `manage`. */
export function homesFor({ editor, sharing }: Adoption, section: string): YamlDocument[] {
  const open = editor.documents.filter(
    (document) => document.root && !document.root.anchored && sharing.holdsHere({ document, path: [] }),
  );
  const having = (key: string): YamlDocument[] =>
    open.filter(({ root }) => child(root, key) && !child(root, section)?.anchored);
  return [...having(section), ...having('manage')];
}

/** A test for whether a document may hold what has these claims: a team's file holds only what the team owns. */
export function admitting({ desired }: Adoption, claims: readonly Claim[]): (document: YamlDocument) => boolean {
  return ({ root }) => !root || (desired.fences?.admits(root, claims) ?? true);
}
