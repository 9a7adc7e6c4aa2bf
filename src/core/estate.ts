// What `show` and `catalog` both do with the rows that kinds give them.

import type { ClusterReader } from './backend.ts';
import type { Desired } from './desired.ts';
import { groupBy } from './group-by.ts';
import type { Kind } from './kind.ts';
import type { Kinds } from './kinds.ts';
import { UNREAD } from './known.ts';
import {
  type About,
  type Amounts,
  type Row,
  type ShowContext,
  type Showing,
  shownNumber,
  shownSize,
} from './showing.ts';
import { byText, capitalized, sum } from './words.ts';

export function showContext(kinds: Kinds, reader: ClusterReader, desired: Desired): ShowContext {
  let state = Promise.resolve(kinds.unread(UNREAD));
  return {
    desired,
    reader,
    read(needs) {
      state = state.then((previous) => kinds.read(reader, needs, previous));
      return state;
    },
  };
}

/** A kind's part in `show` and `catalog`, loaded. */
export interface KindShowing extends Showing {
  readonly kind: Kind;
}

export function loadShowings(kinds: Kinds): Promise<KindShowing[]> {
  return Promise.all(kinds.all.map(async (kind) => ({ ...(await kind.showing()), kind })));
}

const UNDESCRIBED: About = { owner: null, description: null, labels: {} };

/** Looks up what the files say of a resource of this kind. Without an `owner`, it is the team's that owns its name. */
export function aboutFinder({ ownership }: Kind, desired: Desired): (name: string) => About {
  const byName = new Map<string, About>();
  for (const entry of ownership.declared(desired)) {
    const { owner = null, description = null, labels } = entry;
    if (owner || description || labels)
      byName.set(entry.name, { owner, description, labels: Object.fromEntries(labels ?? []) });
  }
  const { fences } = desired;
  return (name) => {
    const about = byName.get(name) ?? UNDESCRIBED;
    if (about.owner !== null || !fences) return about;
    const teams = ownership.claimsOf(name).map((claim) => fences.ownerOf(claim));
    return { ...about, owner: teams.find(Boolean) ?? null };
  };
}

export function labelsText({ labels }: About): string {
  const pairs = Object.entries(labels).sort(([left], [right]) => byText(left, right));
  return pairs.map(([key, value]) => `${key}=${value}`).join(', ');
}

/** A sum with an unknown part is unknown. */
export function addUp(rows: readonly Pick<Row, 'amounts'>[]): Amounts {
  const byName = groupBy(
    rows.flatMap(({ amounts = {} }) => Object.entries(amounts)),
    ([name]) => name,
  );
  return Object.fromEntries(
    Array.from(byName, ([name, entries]) => {
      const parts = entries.flatMap(([, amount]) => amount ?? []);
      return [name, parts.length < entries.length ? null : sum(parts)];
    }),
  );
}

export const amountHeading = (name: string): string => (name === 'bytes' ? 'Size' : capitalized(name));
export const amountText = (name: string, amount: number | null): string =>
  (name === 'bytes' ? shownSize : shownNumber)(amount);

/** In order of their values, with those that have none last. */
export function sortedGroups<T>(items: Iterable<T>, valueIn: (item: T) => string | null): [string | null, T[]][] {
  return [...groupBy(items, valueIn)].sort(([left], [right]) =>
    left === null ? 1 : right === null ? -1 : byText(left, right),
  );
}

/** The headings that some row has a value under. */
export function usedHeadings<Cell extends { readonly length: number }>(
  rows: readonly Readonly<Record<string, Cell>>[],
): string[] {
  const used = new Map<string, boolean>();
  for (const row of rows) {
    for (const heading in row) if (!used.get(heading)) used.set(heading, (row[heading] as Cell).length > 0);
  }
  return [...used.keys()].filter((heading) => used.get(heading));
}
