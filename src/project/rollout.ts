// An apply on several clusters. All are judged side by side, with no lock. After one report and one question they take
// turns, and each then takes its own lock and rechecks what was shown.

import { type Audience, type Outcome, type Proposal, unattempted } from '../core/applying/routine.ts';
import type { Cluster } from '../core/backend.ts';
import { changeKey } from '../core/fields.ts';
import { error, findingsOf } from '../core/finding.ts';
import { type Change, type Finding, isRefused, type Plan, type Recheck, succeeded } from '../core/plan.ts';
import { describeSource } from '../core/source.ts';
import { type ConnectionOptions, type Project, refuseIfFaulty, withCluster } from './project.ts';
import { type ApplyChoices, applyProposal } from './run.ts';
import { clashesOf, failedPlan, optionsFor } from './several.ts';

/** One cluster of an apply. */
export interface ApplyTarget {
  readonly project: Project;
  /** Throws if this cluster has nothing that could be applied. It comes before any connection. */
  prepare(): Promise<Prepared>;
}

export interface Prepared {
  propose(cluster: Cluster): Proposal;
  /** Of a saved plan that is applied without its files. */
  readonly saved?: Recheck;
  readonly throttle?: number;
}

export interface RolloutAudience {
  show?(plans: readonly Plan[]): Promise<void>;
  /** `names` are the clusters that would be changed. Without it, they go ahead. */
  approve?(plans: readonly Plan[], names: readonly string[]): Promise<boolean>;
  /** A cluster's turn has come, and only `signal` should end the run from here on. */
  onTurn?(name: string, cluster: Cluster): void;
}

/** A cluster that has been judged. */
interface Turn {
  readonly project: Project;
  plan: Plan;
  /** Set once nothing more will happen on this cluster. */
  report?: Plan;
  /** Lets a waiting apply go on, or ends it. Both give its report once the connection is closed. */
  proceed(): Promise<Plan>;
  cancel(): Promise<unknown>;
}

type Options = ConnectionOptions & ApplyChoices;

/** Runs the usual apply as far as showing its plan, and holds it there. */
function judge({ project, prepare }: ApplyTarget, options: Options, { onTurn }: RolloutAudience): Promise<Turn> {
  return new Promise((judged) => {
    let shown: Plan | undefined;
    const audienceOn = (cluster: Cluster): Audience => ({
      async show(plan) {
        if (shown) return;
        shown = plan;
        if (isRefused(plan)) return;
        await new Promise<void>((go, stop) => {
          const after = (act: () => void) => (): Promise<Plan> => {
            act();
            return ended;
          };
          judged({ project, plan, proceed: after(go), cancel: after(stop) });
        });
      },
      // An apply that has someone to ask takes its lock only afterwards.
      approve: options.dryRun ? undefined : async () => true,
      onCommitted: () => onTurn?.(project.cluster ?? '', cluster),
    });
    const run = async (): Promise<Outcome> => {
      await refuseIfFaulty(project, options);
      const { propose, saved, throttle = options.throttle } = await prepare();
      const apply = (cluster: Cluster): Promise<Outcome> =>
        applyProposal(cluster, propose(cluster), { ...options, throttle }, audienceOn(cluster));
      return withCluster(project, options, apply, saved);
    };
    const ended = run().then(
      ({ report }) => report,
      (cause) => failedPlan(options.dryRun ? 'dry-run' : 'apply', project, findingsOf(cause)),
    );
    const end = (): Promise<Plan> => ended;
    ended.then((report) => judged({ project, plan: shown ?? report, report, proceed: end, cancel: end }));
  });
}

/** A name with a variable differs from cluster to cluster, so the line that declares it counts too. */
export function marksOf(change: Change): string[] {
  return [changeKey(change), ...(change.source ? [`${change.kind} ${describeSource(change.source)}`] : [])];
}

/** Whether an earlier cluster's report keeps this plan from being applied. */
function holdsBack(report: Plan, plan: Plan, { skipBlocked }: Options): boolean {
  if (succeeded(report)) return false;
  const unmade = report.changes.filter(({ status }) => status !== 'applied');
  const isOnlyBlocked =
    report.findings.every(({ level }) => level !== 'error') &&
    isRefused(report) &&
    report.changes.every(({ status }) => status === 'skipped');
  if (!skipBlocked || unmade.length === 0 || !(isOnlyBlocked || unmade.every(({ leftOut }) => leftOut))) return true;
  // What was only left out stops no later cluster, unless that one would get it first.
  const leftOut = new Set(unmade.flatMap(marksOf));
  return plan.changes.flatMap(marksOf).some((mark) => leftOut.has(mark));
}

/** Gives a report for each target, in the order that they were given in. */
export async function rollOut(
  targets: readonly ApplyTarget[],
  given: Options,
  audience: RolloutAudience,
): Promise<Plan[]> {
  const projects = targets.map(({ project }) => project);
  const options = optionsFor(projects, given);
  const turns = await Promise.all(targets.map((target) => judge(target, options, audience)));
  const rank = ({ project: { declaration, cluster = '' } }: Turn): number =>
    [...declaration.order.keys()].indexOf(cluster);
  const inOrder = turns.toSorted((left, right) => rank(left) - rank(right));
  const waiting = (): Turn[] => inOrder.filter(({ report }) => !report);
  const plans = (): Plan[] => turns.map(({ plan }) => plan);

  const stop = async (turn: Turn, reason: string, findings: readonly Finding[] = []): Promise<void> => {
    turn.plan = { ...turn.plan, findings: [...turn.plan.findings, ...findings] };
    turn.report = unattempted(turn.plan, options, reason).report;
    await turn.cancel();
  };
  const stopIfHeldBack = async (turn: Turn): Promise<void> => {
    const { cluster: name = '', declaration } = turn.project;
    const failed = turns.find(
      ({ project: { cluster = '' }, report }) =>
        report && declaration.order.get(name)?.has(cluster) && holdsBack(report, turn.plan, options),
    );
    if (!failed || options.dryRun) return;
    const reason = `it comes after ${failed.project.cluster}, where the apply did not succeed`;
    const hint = `Fix that and run this again, or apply to this cluster alone with --cluster ${name}`;
    const finding = error('held-back', `Nothing is applied to ${name}: ${reason}`, { hint });
    await stop(turn, reason, turn.plan.changes.length > 0 ? [finding] : []);
  };

  try {
    for (const [index, clashes] of (await clashesOf(projects, plans())).entries())
      if (clashes.length > 0) await stop(turns[index] as Turn, 'the plan was refused', clashes);
    for (const turn of waiting()) await stopIfHeldBack(turn);
    await audience.show?.(plans().map((plan) => ({ ...plan, command: 'plan' })));
    const names = waiting().flatMap(({ project, plan }) => (plan.changes.length > 0 ? (project.cluster ?? []) : []));
    const isApproved = names.length === 0 || ((await audience.approve?.(plans(), names)) ?? true);
    for (const turn of waiting()) {
      if (!isApproved) await stop(turn, 'it was not approved');
      else if (options.signal?.aborted) await stop(turn, 'the run was interrupted');
      else await stopIfHeldBack(turn);
      turn.report ??= await turn.proceed();
    }
    return turns.map(({ report }) => report as Plan);
  } finally {
    await Promise.all(waiting().map((turn) => turn.cancel()));
  }
}
