import { formatConfigValue } from '../model/config-values.ts';
import type { Desired } from '../model/desired.ts';
import type { Change } from '../model/plan.ts';
import type { State } from '../model/state.ts';
import { child } from '../model/yaml.ts';
import { REMOVE } from './adopt-edit.ts';
import { below, type Draft, type Editor, nodeAt, type Place } from './adopt-editor.ts';
import type { Obstacle, Sharing } from './adopt-sharing.ts';
import { writeInline } from './yaml.ts';

export interface Adoption {
  readonly editor: Editor;
  readonly sharing: Sharing;
  readonly desired: Desired;
  readonly state: State;
  /** Records why a change, or a part of it, stays as it is. */
  leave(change: Change, obstacle: Obstacle): void;
}

export const NOT_A_FILE: Obstacle = { reason: 'it is not declared in a file', hint: 'Pass files, not standard input' };

/**
 * Writes a live value, or its absence, at `path` in one of an entry's layers, which are given weakest first. That is
 * the layer that sets it already, or else the weakest that nothing else shares.
 */
export function writeValue(
  { editor, sharing }: Adoption,
  layers: readonly Place[],
  path: readonly string[],
  live: string | null,
): Obstacle | undefined {
  const places = layers.map((layer) => below(layer, ...path));
  const setAt = places.findLastIndex((place) => nodeAt(place) !== undefined);
  const candidates = places.slice(Math.max(0, setAt));
  const place = candidates.find((candidate) => !sharing.obstacle(candidate));
  if (!place) return candidates.map((candidate) => sharing.obstacle(candidate)).at(-1) ?? NOT_A_FILE;
  // If a removal uncovers an inherited value, the next round finds that and writes the null.
  if (live === null) editor.edit(place, editor.isWritten(place) ? REMOVE : 'null');
  else editor.edit(place, writeInline(formatConfigValue(path.at(-1) ?? '', live)));
  return undefined;
}

/** The documents that a new entry could join: first those with its section, then the one with `manage`. */
export function homesFor({ editor, sharing }: Adoption, section: string): Draft[] {
  const open = editor.drafts.filter(
    (draft) => draft.root?.anchored === false && sharing.holdsHere({ draft, path: [] }),
  );
  const having = (key: string): Draft[] =>
    open.filter(({ root }) => child(root, key) && !child(root, section)?.anchored);
  return [...having(section), ...having('manage')];
}
