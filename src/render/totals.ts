// Adds up what findings measured, for the top of a plan and for a block that stands for many resources.

import { groupBy } from '../core/group-by.ts';
import type { Plan } from '../core/plan.ts';
import { roughBytes } from '../core/units.ts';
import { byText, count, digits, listOf, sum } from '../core/words.ts';
import { nounOf } from './findings.ts';
import { type Located, locatedFindings } from './items.ts';

/** Marks up a name that a user or a broker chose. */
export type Naming = (name: string) => string;

const GROUPS_SHOWN = 5;
const RESOURCES_SHOWN = 3;

const recordsOf = ({ finding }: Located): number => finding.impact?.records ?? 0;
const on = (cluster: string | undefined, name: Naming): string => (cluster === undefined ? '' : ` on ${name(cluster)}`);

/** Two losses on one resource take largely the same records, so only the larger counts. */
function largestEach<T extends Located>(all: readonly T[], size: (one: T) => number): T[] {
  const byResource = groupBy(all, ({ cluster, finding }) => JSON.stringify([cluster, finding.kind, finding.resource]));
  return Array.from(byResource.values(), (own) => own.reduce((most, one) => (size(one) > size(most) ? one : most)));
}

function amountOf(all: readonly Located[]): string {
  const sizes = all.flatMap(({ finding }) => finding.impact?.bytes ?? []);
  const size = sizes.length === 0 ? '' : ` (${sizes.length < all.length ? 'over' : 'about'} ${roughBytes(sum(sizes))})`;
  return `up to ${count(sum(all.map(recordsOf)), 'record')}${size}`;
}

/** A line for each group that has not read some of the records, the furthest behind first. */
function unreadLines(all: readonly Located[], name: Naming): string[] {
  const lags = all.flatMap((one) => {
    const { groups = [], unread = [] } = one.finding.impact ?? {};
    // A plan that 0.1.0 saved names the groups, and has no numbers for them.
    return groups.map((group, index) => ({ ...one, group, unread: unread[index] ?? 0 }));
  });
  const groups = Array.from(groupBy(lags, ({ cluster, group }) => JSON.stringify([cluster, group])).values(), (own) => {
    const each = largestEach(own, ({ unread }) => unread).sort((left, right) => right.unread - left.unread);
    const { group, cluster } = own[0] as (typeof own)[number];
    const unread = sum(each.map((one) => one.unread));
    const where = listOf(
      each.map(({ finding }) => name(finding.resource ?? '')),
      RESOURCES_SHOWN,
    );
    const line = `Group ${name(group)}${on(cluster, name)} has not read ${unread > 0 ? digits(unread) : 'some'} of them, in ${where}`;
    return { unread, line, who: name(group) + on(cluster, name) };
  }).sort((left, right) => right.unread - left.unread);
  const [shown, rest] = [groups.slice(0, GROUPS_SHOWN), groups.slice(GROUPS_SHOWN)];
  const others = `${count(rest.length, 'more group has', 'more groups have')} not read some of them: ${listOf(
    rest.map(({ who }) => who),
    20,
  )}`;
  return [...shown.map(({ line }) => line), ...(rest.length > 0 ? [others] : [])];
}

/** The details of a finding that stands for all of these. */
export function measurementLines(all: readonly Located[]): string[] {
  const most = all.reduce((largest, one) => (recordsOf(one) > recordsOf(largest) ? one : largest));
  if (recordsOf(most) === 0) return [];
  const where = `${most.finding.resource}${on(most.cluster, String)}`;
  const isEven = all.every((one) => recordsOf(one) === recordsOf(most));
  const spread = isEven
    ? `${digits(recordsOf(most))} in each`
    : `with the most in ${where} (${digits(recordsOf(most))})`;
  const onsets = all.flatMap(({ finding }) => finding.impact?.onset ?? []).sort(byText);
  const among = onsets.length < all.length ? `In ${digits(onsets.length)} of them, the` : 'The';
  return [
    `That is ${amountOf(all)} in all, ${spread}`,
    ...(onsets.length > 0 ? [`${among} first records go ${onsets[0]}`] : []),
    ...unreadLines(all, String),
  ];
}

/** The records that a plan puts at risk, whether that is blocked or allowed, and who has not read them. */
export function totalLines(plans: readonly Plan[], name: Naming): string[] {
  const losses = locatedFindings(plans).filter(
    ({ finding: { code, level, allowed } }) => code === 'data-loss' && (level === 'blocked' || allowed),
  );
  const measured = losses.filter((one) => recordsOf(one) > 0);
  const largest = largestEach(measured, recordsOf);
  const unmeasured = losses.filter(({ finding }) => finding.impact?.records === undefined).length;
  const kinds = [...new Set(largest.map(({ finding }) => finding.kind))];
  const resources = count(
    new Set(largest.map(({ finding }) => finding.resource)).size,
    nounOf(kinds.length === 1 ? kinds[0] : undefined),
  );
  const more = largest.length > 0 ? 'further ' : '';
  return [
    ...(largest.length > 0 ? [`This puts ${amountOf(largest)} at risk, in ${resources}`] : []),
    ...unreadLines(measured, name),
    ...(unmeasured > 0
      ? [`${count(unmeasured, `${more}loss of records has`, `${more}losses of records have`)} no known size`]
      : []),
  ].map((line) => `${line}.`);
}
