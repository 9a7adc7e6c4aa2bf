import { isRefused, type Plan } from '../core/plan.ts';
import { auditBlocks } from './audit.ts';
import { type Block, changeBlocks } from './blocks.ts';
import { consentLines, howToAllow, standingLines } from './closing.ts';
import { clusterName } from './items.ts';
import { diffLine, indent, type Look, type Paint } from './paint.ts';
import { printable } from './printable.ts';
import { resultParagraphs } from './results.ts';
import { type Naming, totalLines } from './totals.ts';
import { hasResults, isStopped, overallVerdict, verdict } from './verdict.ts';

/** Past this many lines the verdict has scrolled out of a terminal, so it is said again. */
const SCREEN_LINES = 40;

/** Which cluster this is about. `name` marks up the parts that users and brokers chose. */
function heading(plan: Plan, name: Naming): string | undefined {
  const { cluster, command, checked } = plan;
  if (command === 'validate') {
    return checked?.clusters?.length ? `Validated for ${checked.clusters.map(name).join(', ')}` : undefined;
  }
  if (command === 'diff') {
    if (plan.changes.length === 0 && isRefused(plan)) return undefined;
    const chosen = cluster.name === null ? '' : ` for ${name(cluster.name)}`;
    return `Comparing two declarations${chosen}. No cluster was asked, so losses are not measured`;
  }
  if (cluster.id === null && cluster.address === undefined) return undefined;
  const parts = [
    cluster.name !== null && name(cluster.name),
    cluster.address !== undefined && `at ${name(cluster.address)}`,
    cluster.id && `(id ${name(cluster.id)})`,
  ];
  return `Cluster ${parts.filter(Boolean).join(' ')}`;
}

/** The one cluster of a report, or a line for each of several with its own verdict. */
export function clusterLines(plans: readonly Plan[], name: Naming): string[] {
  if (plans.length === 1) return plans.flatMap((plan) => heading(plan, name) ?? []);
  return plans.map((plan) => {
    const { headline, remark = '' } = verdict(plan);
    const cluster = (plan.cluster.id !== null && heading(plan, name)) || `Cluster ${name(clusterName(plan))}`;
    return `${cluster}: ${headline.replace(/^(?:Plan|Drift): /, '')} ${remark}`.trimEnd();
  });
}

export function planBlocks(plans: readonly Plan[], look: Look): Block[] {
  return plans[0]?.command === 'audit' ? auditBlocks(plans, look.paint) : changeBlocks(plans, look);
}

export function patchLines(plans: readonly Plan[], paint: Paint): string[] {
  const lines = plans.flatMap(({ patch }) => (patch ? patch.replace(/\r?\n$/, '').split(/\r?\n/) : []));
  return lines.map((line) => diffLine(line, paint));
}

export function renderText(plans: readonly Plan[], look: Look): string {
  const { paint, unfold } = look;
  const name: Naming = (text) => paint('bold', printable(text));
  const first = plans[0] as Plan;
  const { headline, remark, good } = overallVerdict(plans);
  const outcome = [paint('bold', paint(good ? 'green' : 'red', headline)), ...(remark === undefined ? [] : [remark])];
  const clusters = clusterLines(plans, name);
  const consent = consentLines(plans);
  const paste = consent.length > 0 ? [`${howToAllow(plans)}, or paste this into a file:`, ...consent] : [];
  const join = (paragraphs: readonly (readonly string[])[]): string =>
    `${paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
  // Results follow the plan that kapply printed, which named the cluster.
  if (plans.some(hasResults))
    return `\n${join([...resultParagraphs(plans, look), [...outcome, ...(plans.length > 1 ? clusters : [])], paste])}`;

  const margin = plans.some(({ changes, metadata }) => changes.length > 0 || metadata?.length) ? 2 : 0;
  const body = [
    ...planBlocks(plans, look).map((block) => indent(block.lines, margin)),
    patchLines(plans, paint),
    unfold ? [] : standingLines(plans, printable).map((line) => paint('dim', line)),
  ];
  // A list of faults ends with its count, as a compiler's does.
  const isList = first.command === 'validate' || first.command === 'audit' || isStopped(first);
  if (isList && plans.length === 1) return join([clusters, ...body, outcome, paste]);
  const isLong = body.reduce((lines, paragraph) => lines + paragraph.length + 1, 0) > SCREEN_LINES;
  return join([[...outcome, ...totalLines(plans, name), ...clusters], ...body, isLong ? outcome : [], paste]);
}
