import { groupBy } from '../core/group-by.ts';
import {
  type Change,
  type Command,
  type Finding,
  isRefused,
  type Level,
  type Plan,
  type Status,
  succeeded,
} from '../core/plan.ts';
import { count, digits, listOf } from '../core/words.ts';
import { LEVELS } from './findings.ts';

/** What a run comes to. It holds only counts and fixed words, so it is safe in any format. */
export interface RunVerdict {
  readonly headline: string;
  readonly remark?: string;
  readonly good: boolean;
}

export type Ending = Status | 'accepted' | 'rejected' | 'not checked';

export function tallyFindings(findings: readonly Finding[], levels: readonly Level[] = LEVELS): string {
  const nouns = { error: 'error', blocked: 'blocking finding', warning: 'warning', note: 'note' };
  return levels
    .map((level) => ({ level, n: findings.filter((finding) => finding.level === level).length }))
    .filter(({ n }) => n > 0)
    .map(({ level, n }) => count(n, nouns[level]))
    .join(', ');
}

function refusals(plan: Plan): string {
  return tallyFindings(plan.findings, ['error', 'blocked']);
}

/** Whether errors left the run without a result. */
export function isStopped(plan: Plan): boolean {
  return plan.changes.length === 0 && !plan.checked && isRefused(plan);
}

function stopped(plan: Plan): RunVerdict {
  return { headline: `Stopped by ${refusals(plan)}.`, good: false };
}

/** Whether kapply got as far as sending changes. When it refuses a plan, it marks every change as skipped. */
export function hasResults(plan: Plan): boolean {
  const refused = isRefused(plan);
  return plan.changes.some(
    ({ status, leftOut }) => leftOut || (status !== undefined && !(refused && status === 'skipped')),
  );
}

/** How a change ended. A dry run applies nothing, so there one that is skipped for no reason was accepted. */
export function outcomeOf({ status, error, leftOut }: Change, command: Command): Ending | undefined {
  if (command !== 'dry-run' || status === undefined || leftOut) return status;
  return status === 'failed' ? 'rejected' : error === undefined ? 'accepted' : 'not checked';
}

function planned(plan: Plan): RunVerdict {
  const { add, change, destroy } = plan.summary;
  const good = !isRefused(plan);
  if (plan.changes.length === 0) {
    if (!good) return stopped(plan);
    const edited = plan.metadata?.length;
    if (edited)
      return { headline: `No changes to apply. The files describe ${count(edited, 'resource')} differently.`, good };
    const headline = plan.command === 'diff' ? 'No changes between the two declarations.' : 'No changes.';
    return { headline, good };
  }
  const headline = `Plan: ${digits(add)} to add, ${digits(change)} to change, ${digits(destroy)} to destroy.`;
  if (good) return { headline, good };
  const outcome = plan.command === 'apply' ? 'Nothing was applied' : 'This plan cannot be applied';
  return { headline, remark: `${outcome}: ${refusals(plan)}.`, good };
}

function applied(plan: Plan): RunVerdict {
  if (!hasResults(plan)) return planned(plan);
  const outcomes = plan.changes.map((change) => outcomeOf(change, plan.command));
  const counts = (...kinds: Ending[]): string =>
    kinds.map((kind) => `${digits(outcomes.filter((outcome) => outcome === kind).length)} ${kind}`).join(', ');
  if (plan.command === 'dry-run') {
    const skipped = outcomes.filter((outcome) => outcome === 'skipped').slice(0, 1);
    const headline = `Dry run: ${counts('accepted', 'rejected', 'not checked', ...skipped)}.`;
    return { headline, remark: 'Nothing was changed.', good: succeeded(plan) };
  }
  if (!succeeded(plan)) {
    const headline = `Apply incomplete: ${counts('applied', 'failed', 'skipped')}.`;
    return { headline, remark: 'Run kplan to see what is left.', good: false };
  }
  const { add, change, destroy } = plan.summary;
  const headline = `Apply complete: ${digits(add)} added, ${digits(change)} changed, ${digits(destroy)} destroyed.`;
  return { headline, good: true };
}

function drifted(plan: Plan): RunVerdict {
  if (plan.changes.length === 0) return isRefused(plan) ? stopped(plan) : { headline: 'No drift.', good: true };
  const { add, change, destroy } = plan.summary;
  const headline = `Drift: ${digits(change)} changed, ${digits(add)} missing, ${digits(destroy)} not declared.`;
  if (isRefused(plan)) return { headline, remark: stopped(plan).headline, good: false };
  if (plan.patch === undefined) {
    return { headline, remark: '`kplan drift --adopt` writes the live values into the files.', good: false };
  }
  const remark = plan.patch === '' ? 'No file was changed.' : 'The patch was written to the files.';
  return { headline, remark, good: false };
}

function checkedScope({ checked }: Plan): string {
  if (!checked) return '';
  const { files, clusters = [], ...resources } = checked;
  return [
    listOf(Object.entries(resources).map(([plural, number]) => count(number, plural.replace(/s$/, '')))),
    files === undefined ? '' : ` in ${count(files, 'file')}`,
    clusters.length > 0 ? `, for ${count(clusters.length, 'cluster')}` : '',
  ].join('');
}

function validated(plan: Plan): RunVerdict {
  const scope = checkedScope(plan);
  if (isRefused(plan)) {
    return { headline: `Not valid: ${refusals(plan)}.`, remark: scope ? `Checked ${scope}.` : undefined, good: false };
  }
  const warnings = tallyFindings(plan.findings, ['warning']);
  return { headline: `Valid${scope && `: ${scope}`}${warnings && `, with ${warnings}`}.`, good: true };
}

function audited(plan: Plan): RunVerdict {
  if (isStopped(plan)) return stopped(plan);
  const scope = checkedScope(plan);
  const found = tallyFindings(plan.findings) || 'no findings';
  const good = plan.findings.every((finding) => finding.level === 'note');
  return { headline: `Audit${scope && ` of ${scope}`}: ${found}.`, good };
}

const VERDICTS: Record<Command, (plan: Plan) => RunVerdict> = {
  plan: planned,
  diff: planned,
  apply: applied,
  'dry-run': applied,
  drift: drifted,
  validate: validated,
  audit: audited,
};

export function verdict(plan: Plan): RunVerdict {
  return VERDICTS[plan.command](plan);
}

const TITLES: Record<Command, string> = {
  plan: 'Plan for',
  diff: 'Plan for',
  apply: 'Apply on',
  'dry-run': 'Dry run on',
  drift: 'Drift check of',
  validate: 'Validation for',
  audit: 'Audit of',
};

/** Worst first. A cluster counts under the first that fits it. */
const STATES: readonly (readonly [string, (plan: Plan) => boolean])[] = [
  ['failed', isStopped],
  ['incomplete', (plan) => hasResults(plan) && !succeeded(plan)],
  ['with findings', (plan) => plan.checked !== undefined && !verdict(plan).good],
  ['refused', isRefused],
  ['accepted', (plan) => hasResults(plan) && plan.command === 'dry-run'],
  ['applied', hasResults],
  ['in order', (plan) => plan.checked !== undefined],
  ['with drift', (plan) => plan.command === 'drift' && plan.changes.length > 0],
  ['with changes', (plan) => plan.changes.length > 0],
  ['unchanged', () => true],
];

/** The verdict on a whole run, which for several clusters counts them by how they fared. */
export function overallVerdict(plans: readonly Plan[]): RunVerdict {
  const first = plans[0] as Plan;
  if (plans.length === 1) return verdict(first);
  const byState = groupBy(plans, (plan) => STATES.find(([, fits]) => fits(plan)));
  const counts = STATES.flatMap((state) => (byState.has(state) ? `${byState.get(state)?.length} ${state[0]}` : []));
  const headline = `${TITLES[first.command]} ${count(plans.length, 'cluster')}: ${counts.join(', ')}.`;
  return { headline, good: plans.every((plan) => verdict(plan).good) };
}
