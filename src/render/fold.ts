// Items fold when a reviewer would learn nothing from the second that the first has not said, apart from its measurements.

import { groupBy } from '../core/group-by.ts';
import type { Change, Field, Finding } from '../core/plan.ts';
import { listOf } from '../core/words.ts';
import { KINDS } from '../resources/index.ts';
import { seriesOf } from './fields.ts';
import { type Item, isAlone } from './items.ts';
import { measurementLines } from './totals.ts';

/** Items that are shown as one. */
export type Fold = readonly [Item, ...Item[]];

/** Without its measurements, and without the resource's name where the message opens with it. */
function gistOf({ gist, kind, resource, message, details = [] }: Finding): string[] {
  if (gist?.length) return gist;
  const openings = kind && resource !== undefined ? KINDS.of({ kind }).wording.openings?.(resource) : undefined;
  const opening = openings?.find((each) => message.startsWith(each));
  const lead = opening?.slice(0, opening.lastIndexOf(`${resource} `));
  return [opening ? lead + message.slice(opening.length) : message, ...details];
}

export function takesUnread({ impact }: Finding): boolean {
  return Boolean(impact?.records && impact.groups?.length);
}

function findingShape(finding: Finding): unknown[] {
  const { code, level, allowed, reason, hint } = finding;
  return [code, level, allowed, reason, hint, gistOf(finding), takesUnread(finding)];
}

function fieldKey({ path, before, after, inherited, secret, cause, base }: Field): unknown[] {
  return [path, before, after, inherited, secret !== undefined, cause, base === undefined ? [] : base];
}

export function seriesKey(change: Change): string {
  return JSON.stringify(change.fields.filter((field) => seriesOf(change, field)).map(fieldKey));
}

/** The values of a series are left out, since the planner picks other ones for each resource. */
function changeShape(change: Change): unknown[] {
  const { action, sentence, notes, undeclared, cause, status, error } = change;
  const fields = sentence ?? change.fields.filter((field) => !seriesOf(change, field)).map(fieldKey);
  const series = [...new Set(change.fields.flatMap((field) => (seriesOf(change, field) ? [field.cause] : [])))];
  return [action, fields, series, notes, undeclared, cause, status, error];
}

function itemKey(item: Item, keepsPlaces: boolean): string {
  const { kind, name, changes, metadata, findings } = item;
  // A deletion keeps its own block, which only its twins on other clusters share.
  const isApart = name === undefined || changes.some(({ action, undeclared }) => action === 'delete' || undeclared);
  const places = findings.map(
    ({ level, source }) => (keepsPlaces || level === 'error' || (isAlone(item) && isApart)) && source,
  );
  const shapes = [changes.map(changeShape), metadata && changeShape(metadata), findings.map(findingShape)];
  return JSON.stringify([kind, isApart && [name], shapes, places]);
}

/** Keeps the order of first appearance. With `keepsPlaces`, findings at different lines stay apart. */
export function foldItems(items: readonly Item[], unfold: boolean, keepsPlaces = false): Fold[] {
  if (unfold) return items.map((item) => [item]);
  return [...groupBy(items, (item) => itemKey(item, keepsPlaces)).values()] as [Item, ...Item[]][];
}

export function namesIn(fold: readonly Item[]): string[] {
  return [...new Set(fold.flatMap(({ name }) => name ?? []))];
}

/** Such as " on dev and prod". Empty in the report of one cluster. */
export function clustersPhrase(items: readonly Pick<Item, 'cluster'>[]): string {
  const clusters = [...new Set(items.flatMap(({ cluster }) => cluster ?? []))];
  return clusters.length === 0 ? '' : ` on ${listOf(clusters, Infinity)}`;
}

/** The findings that the items share, each with the measurements of them all. */
export function sharedFindings(fold: Fold): Finding[] {
  const [first] = fold;
  if (fold.length === 1) return first.findings;
  const isOneResource = namesIn(fold).length <= 1;
  return first.findings.map((finding, index) => {
    if (isOneResource && !finding.gist) return { ...finding, token: undefined };
    const [message = '', ...rest] = gistOf(finding);
    const measured = fold.map(({ cluster, findings }) => ({ cluster, finding: findings[index] as Finding }));
    const details = [...(finding.gist ? measurementLines(measured) : []), ...rest];
    return { ...finding, message, details, token: undefined, resource: isOneResource ? finding.resource : undefined };
  });
}
