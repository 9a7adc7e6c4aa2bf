import { VALIDITY_CHECKS } from '../checks/validity.ts';
import { explainAll, projectAll } from '../kinds/index.ts';
import type { CheckContext } from '../model/check.ts';
import type { ClusterReader } from '../model/cluster.ts';
import type { Diff } from '../model/kind.ts';
import type { Finding } from '../model/plan.ts';
import type { AssessOptions } from './cost.ts';

export type Proposal = Omit<CheckContext, 'after'>;

export function contextOf(proposal: Proposal): CheckContext {
  return { ...proposal, after: projectAll(proposal.before, proposal.changes) };
}

export function validityOf(context: CheckContext): Finding[] {
  return VALIDITY_CHECKS.flatMap((check) => check(context));
}

/** Judges a set of changes: whether the result is valid, and what they would cost. Without a reader, nothing is measured. */
export async function assess(
  proposal: Proposal,
  reader: ClusterReader | undefined,
  options: AssessOptions,
): Promise<Diff> {
  const context = contextOf(proposal);
  const cost = context.changes.length > 0 ? await (await import('./cost.ts')).costOf(context, reader, options) : [];
  return {
    changes: explainAll(context.changes, context.before, context.after),
    findings: [...validityOf(context), ...cost],
  };
}
