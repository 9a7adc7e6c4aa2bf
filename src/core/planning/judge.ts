import type { ClusterReader } from '../backend.ts';
import type { CheckContext } from '../check.ts';
import { type GateOptions, gate } from '../consent/gate.ts';
import type { RecordedConsent } from '../journal/record.ts';
import { type Change, type Finding, makePlan, type Plan } from '../plan.ts';
import { assess } from './assess.ts';
import { onTarget } from './compare.ts';
import { checkHistory, spendingIn } from './history-checks.ts';
import type { Planned, PlanOptions } from './plan.ts';

interface Judging extends Pick<GateOptions, 'consents' | 'cluster' | 'provenName' | 'reportsSpent'> {
  readonly reader: ClusterReader;
  readonly options: PlanOptions;
  /** What was found on the way to the changes. */
  readonly found: readonly Finding[];
  /** Adds what only a reviewer needs. */
  annotate?(plan: Plan): Plan;
}

/** A login that applies wins over `declared`, unless its name is only a guess. */
export function whoApplies(
  reader: ClusterReader,
  declared: string | undefined,
  applying: boolean,
): Pick<CheckContext, 'applyAs' | 'mayApplyAs'> {
  if (declared !== undefined && !applying) return { applyAs: declared };
  const mayApplyAs = reader.possiblePrincipals?.();
  return { applyAs: mayApplyAs ? (declared ?? reader.principal()) : (reader.principal() ?? declared), mayApplyAs };
}

/** Puts changes through every check, and their losses through the gate. */
export async function judge(proposal: Omit<CheckContext, 'after'>, judging: Judging): Promise<Planned> {
  const { kinds, before: state, desired, applyAs } = proposal;
  const { reader, options, found, annotate = (plan: Plan): Plan => plan, ...consent } = judging;
  const { changes, findings, steps } = await assess(proposal, { ...options, reader });
  const all = [
    ...found,
    ...onTarget(kinds, findings, changes, options.targets),
    ...checkHistory(kinds, changes, state.past, options.keepDrift),
  ];
  const spends = new Map<string, RecordedConsent[]>();
  const onAllowed = (token: string, consents: RecordedConsent[]): void => void spends.set(token, consents);
  const judged = gate(all, { ...consent, ...spendingIn(state.past), onAllowed, now: options.now });
  const judgeOnly = (keeps: (change: Change) => boolean): Promise<Planned> =>
    judge(
      { ...proposal, changes: proposal.changes.filter(keeps), planned: proposal.planned?.filter(keeps) },
      { ...judging, reportsSpent: false },
    );
  return {
    plan: annotate(makePlan('plan', changes, judged, consent.cluster)),
    state,
    steps,
    desired,
    applyAs,
    spends,
    judgeOnly,
  };
}
