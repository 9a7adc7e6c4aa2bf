// The jobs that follow a merge. Each cluster gets a saved plan and then its apply. Neither fails for a blocked change, so
// that the other changes reach the later clusters. The report at the end of the run fails for it instead.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { causeFinder } from '../../core/applying/skip-blocked.ts';
import { about, changeKey } from '../../core/fields.ts';
import { error, fail, KplanError } from '../../core/finding.ts';
import { type Change, type Finding, makePlan, type Plan, refuses, succeeded } from '../../core/plan.ts';
import { describeSource } from '../../core/source.ts';
import { readPlans } from '../../project/plan-file.ts';
import { marksOf } from '../../project/rollout.ts';
import { tryGit } from '../../project/try-git.ts';
import { hasResults, isStopped } from '../../render/verdict.ts';
import { shortHash } from '../cluster-id.ts';
import { type Job, type JobCluster, type JobResult, loginFlags, runCommand, runOnFiles } from './job.ts';

const GOES_ON = 'The run goes on without what is left out, and its last job will fail.';

const planFile = (folder: string, id: string): string => join(folder, `${id}.plan.json`);
const read = (file: string): Plan => readPlans(file)[0] as Plan;

/** Named after its plan, so that the result of an earlier attempt is not taken for that of a new plan. */
function resultFile(folder: string, id: string): string {
  return join(folder, `${id}.result.${shortHash(readFileSync(planFile(folder, id), 'utf8'), 12)}.json`);
}

/** The result of a cluster's apply, or its plan where it needed none. */
function latestOf(folder: string, id: string): Plan | undefined {
  if (!existsSync(planFile(folder, id))) return undefined;
  const result = resultFile(folder, id);
  return read(existsSync(result) ? result : planFile(folder, id));
}

export function causesIn({ cause, fields }: Change): Change['cause'][] {
  return cause || fields.length === 0 ? [cause] : fields.map((field) => field.cause);
}

/** Whether `--skip-blocked` can go round this refusal. */
export function isSkippable({ level, code }: Finding): boolean {
  return level === 'blocked' && code !== 'rollback';
}

const isEdit = (change: Change): boolean => causesIn(change).some((cause) => cause !== 'drift');

/** An edit that an earlier cluster left out must not reach this one first. */
function heldBack({ changes }: Plan, { earlier }: JobCluster, folder: string): Finding[] {
  const leftOn = new Map<string, string>();
  for (const [name, id] of earlier) {
    const left = latestOf(folder, id)?.changes.filter((change) => change.status !== 'applied' && isEdit(change));
    for (const mark of left?.flatMap(marksOf) ?? []) if (!leftOn.has(mark)) leftOn.set(mark, name);
  }
  return changes.filter(isEdit).flatMap((change): Finding[] => {
    const name = marksOf(change).flatMap((mark) => leftOn.get(mark) ?? [])[0];
    if (name === undefined) return [];
    const message = `This change waits for ${name}, which comes earlier and has left it out`;
    return [{ code: 'held-back', level: 'blocked', message, hint: `Unblock it on ${name}`, ...about(change) }];
  });
}

export async function savePlan(job: Job, target: JobCluster, folder: string): Promise<JobResult> {
  const file = planFile(folder, target.id);
  mkdirSync(folder, { recursive: true });
  // A run that reverts drift must show it as such, even where no journal tells it from an edit.
  const base = job.base ?? (job.keepDrift ? undefined : 'HEAD');
  const outcome = await runOnFiles({ ...job, base }, target, [`--out=${file}`]);
  if (!outcome.plans.every(({ findings }) => findings.filter(refuses).every(isSkippable))) return outcome;
  const { recheck, ...made } = read(file);
  const plan = { ...made, findings: [...made.findings, ...heldBack(made, target, folder)] };
  writeFileSync(file, JSON.stringify({ ...plan, recheck }));
  const refusals = plan.findings.filter(refuses);
  const blocked = new Set(refusals.flatMap(causeFinder(plan.changes)));
  const needsApply = plan.changes.length > 0 ? blocked.size < plan.changes.length : recheck?.unrecorded === true;
  return { plans: [plan], status: 0, needsApply, remark: refusals.length > 0 ? GOES_ON : undefined };
}

/** The newest commit of a branch of `origin`. */
export function fetchTip(branch: string): string {
  const isFetched = tryGit('fetch', '--no-tags', 'origin', `refs/heads/${branch}`) !== undefined;
  const hint = 'Let the checkout keep its credentials, and run the job again';
  return (isFetched && tryGit('rev-parse', 'FETCH_HEAD')) || fail('git', `Cannot fetch the branch ${branch}`, { hint });
}

/**
 * An approval can come after later merges. If one of them reverted a change of this plan, its own run found nothing to
 * do, so the journal knows of no newer commit and only the branch can tell.
 */
async function refuseIfOvertaken(job: Job, target: JobCluster, saved: Plan): Promise<void> {
  const tip = job.branch && saved.changes.length > 0 ? fetchTip(job.branch) : undefined;
  if (tip === undefined || tip === tryGit('rev-parse', 'HEAD')) return;
  const vars = Object.entries(saved.recheck?.vars ?? {}).map(([name, value]) => `--var=${name}=${value}`);
  const { plans } = await runCommand(job, target, ['kplan', 'diff', ...vars], [tip, ...(saved.recheck?.paths ?? [])]);
  const since = plans[0] as Plan;
  const refused = since.findings.filter(refuses).flatMap(causeFinder(saved.changes));
  if (isStopped(since) && !since.findings.some(({ resource }) => resource)) throw new KplanError(since.findings);
  const edited = new Set([...since.changes, ...refused].map(changeKey));
  const overtaken = saved.changes.filter((change) => edited.has(changeKey(change)));
  const message = `Since this plan was made, ${job.branch} has moved on to ${tip.slice(0, 12)}, which declares this differently`;
  const hint = 'Approve the newest run instead. It has all that is still to be applied';
  if (overtaken.length > 0)
    throw new KplanError(overtaken.map((change) => error('stale-plan', message, { ...about(change), hint })));
}

/** Whether an apply that did not succeed only left out what is blocked or lacks its secret. */
function onlyLeftOut(report: Plan, saved: Plan): boolean {
  const secretLines = new Set(
    saved.changes.flatMap((change) =>
      change.fields.flatMap(({ secret, source = change.source }) => (secret && source ? describeSource(source) : [])),
    ),
  );
  // A login's secret is missing at another line.
  const lacksSecret = ({ code, source }: Finding): boolean =>
    code === 'secret' && source !== undefined && secretLines.has(describeSource(source));
  const refusals = report.findings.filter(refuses);
  return (
    refusals.length > 0 &&
    refusals.every((finding) => isSkippable(finding) || lacksSecret(finding)) &&
    (!hasResults(report) || report.changes.every(({ status, leftOut }) => status === 'applied' || leftOut))
  );
}

export async function applySaved(job: Job, target: JobCluster, folder: string): Promise<JobResult> {
  const file = planFile(folder, target.id);
  const saved = read(file);
  await refuseIfOvertaken(job, target, saved);
  const words = ['kapply', `--plan=${file}`, '--skip-blocked', ...loginFlags(job, target), ...job.args];
  const outcome = await runCommand(job, target, words, []);
  const printed = outcome.plans[0] as Plan;
  // A run that stops before its first write lists no changes.
  const report = isStopped(printed) ? makePlan('apply', saved.changes, printed.findings, saved.cluster) : printed;
  writeFileSync(resultFile(folder, target.id), JSON.stringify(report));
  return outcome.status === 1 && onlyLeftOut(report, saved) ? { plans: [report], status: 0, remark: GOES_ON } : outcome;
}

export function reportOn({ id, name }: JobCluster, folder: string): JobResult {
  const hint = 'Delete the workflow and run "kplan init" again, to give every cluster its jobs';
  const { recheck, ...plan } =
    latestOf(folder, id) ?? fail('cluster', `This run made no plan for ${name ?? 'the cluster'}`, { hint });
  const report: Plan = { ...plan, command: 'apply' };
  return { plans: [report], status: succeeded(report) ? 0 : 1 };
}
