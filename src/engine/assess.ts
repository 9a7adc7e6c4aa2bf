import { setImmediate as letRequestsOut } from 'node:timers/promises';
import { VALIDITY_CHECKS } from '../checks/validity.ts';
import { explainAll, projectAll } from '../kinds/index.ts';
import type { CheckContext } from '../model/check.ts';
import type { ClusterReader } from '../model/cluster.ts';
import type { Diff } from '../model/kind.ts';
import type { Finding } from '../model/plan.ts';

export interface AssessOptions {
  readonly now: number;
  /** Bytes a second, for the time that replica moves would take. */
  readonly throttle?: number;
}

export type Proposal = Omit<CheckContext, 'after'>;

export function contextOf(proposal: Proposal): CheckContext {
  return { ...proposal, after: projectAll(proposal.before, proposal.changes) };
}

export function validityOf(context: CheckContext): Finding[] {
  return VALIDITY_CHECKS.flatMap((check) => check(context));
}

async function judge(context: CheckContext, reader: ClusterReader | undefined, now: number): Promise<Diff> {
  const { before, after, changes } = context;
  const cost = changes.length > 0 ? await (await import('./cost.ts')).costOf(context, reader, now) : [];
  return { changes: explainAll(changes, before, after), findings: [...validityOf(context), ...cost] };
}

/** Judges a set of changes: whether the result is valid, and what they would cost. Without a reader, nothing is measured. */
export async function assess(
  proposal: Proposal,
  reader: ClusterReader | undefined,
  { now, throttle }: AssessOptions,
): Promise<Diff> {
  if (!reader || proposal.changes.length === 0) return judge(contextOf(proposal), reader, now);
  const { describeMoves } = await import('./move-cost.ts');
  // A broker goes through all of its logs to tell the size of any, so it is asked before the rest is worked out.
  const context = letRequestsOut().then(() => contextOf(proposal));
  const [{ changes, findings }, moves] = await Promise.all([
    context.then((ready) => judge(ready, reader, now)),
    describeMoves(reader, proposal, context, throttle),
  ]);
  return { changes, findings: [...findings, ...moves] };
}
