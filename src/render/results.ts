import { groupBy } from '../core/group-by.ts';
import { type Change, type Plan, refuses, succeeded } from '../core/plan.ts';
import { count } from '../core/words.ts';
import { foldBlock } from './blocks.ts';
import { clustersPhrase, foldItems } from './fold.ts';
import { clusterAmong, findingItem, isAlone, reportItems } from './items.ts';
import { indent, type Look, type Style } from './paint.ts';
import { printable, printableLine } from './printable.ts';
import { changeTitle, sign } from './titles.ts';
import { type Ending, hasResults, outcomeOf } from './verdict.ts';

/** The worst comes last, next to the closing count. */
const RESULTS: readonly (readonly [Ending, string, Style])[] = [
  ['applied', 'Applied', 'green'],
  ['accepted', 'Accepted', 'green'],
  ['skipped', 'Skipped', 'yellow'],
  ['not checked', 'Not checked', 'yellow'],
  ['failed', 'Failed', 'red'],
  ['rejected', 'Rejected', 'red'],
];

/** A reason that more changes share is given once. */
const MOST_REPEATS = 3;

function endedWell(plan: Plan): boolean {
  return succeeded(plan) && plan.changes.every(({ status, error }) => status !== 'failed' && error === undefined);
}

function withReason(titles: string[], error: string | undefined, unfold: boolean): string[] {
  if (error === undefined) return titles;
  const reason = `    ${printableLine(error)}`;
  if (unfold || titles.length <= MOST_REPEATS) return titles.flatMap((title) => [title, reason]);
  return [...titles, reason, `    This holds for the ${count(titles.length, 'change')} above`];
}

/** kapply has shown the plan already, so this says only how each change ended, and only where some did not end well. */
export function resultParagraphs(plans: readonly Plan[], look: Look): string[][] {
  const { paint, unfold } = look;
  const { command } = plans[0] as Plan;
  const ended = plans
    .filter((plan) => hasResults(plan) && !endedWell(plan))
    .flatMap((plan) => plan.changes.map((change) => ({ change, cluster: clusterAmong(plan, plans) })));
  const lists = RESULTS.flatMap(([outcome, title, style]) => {
    const own = ended.filter(({ change }) => outcomeOf(change, command) === outcome);
    const twins = groupBy(own, ({ change }) => JSON.stringify([change.kind, change.name, change.action, change.error]));
    const rows = [...twins.values()].map((alike) => {
      const change = alike[0]?.change as Change;
      const title = `${sign(change.action, false, paint)} ${printable(changeTitle(change) + clustersPhrase(alike))}`;
      return { title, error: change.error };
    });
    const lines = [...groupBy(rows, ({ error }) => error)].flatMap(([error, alike]) =>
      withReason(
        alike.map(({ title }) => title),
        error,
        unfold,
      ),
    );
    return lines.length === 0 ? [] : [[paint(style, `${title}:`), ...indent(lines, 2)]];
  });
  const findings = reportItems(plans, unfold).flatMap((item) =>
    isAlone(item) ? [item] : item.findings.filter(refuses).map((finding) => findingItem(finding, item.cluster)),
  );
  return [...lists, ...foldItems(findings, unfold).map((fold) => indent(foldBlock(fold, command, look).lines, 2))];
}
