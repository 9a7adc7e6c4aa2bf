import { foldWarnings } from '../checks/fold.ts';
import { COST_CHECKS, RISK_CHECKS, VALIDITY_CHECKS } from '../checks/index.ts';
import { explainAll, projectAll, stepsOf } from '../kinds/index.ts';
import type { CheckContext } from '../model/check.ts';
import type { ClusterReader } from '../model/cluster.ts';
import { topicChanges } from '../model/fields.ts';
import { error, KplanError } from '../model/finding.ts';
import type { Diff, Step } from '../model/kind.ts';
import type { Finding } from '../model/plan.ts';
import { touchedTopics } from '../model/touched.ts';
import { judgeRisks } from './measure.ts';
import { describeMoves } from './move-cost.ts';

export type Proposal = Omit<CheckContext, 'after'>;

export function contextOf(proposal: Proposal): CheckContext {
  return { ...proposal, after: projectAll(proposal.before, proposal.changes) };
}

export function validityOf(context: CheckContext): Finding[] {
  return VALIDITY_CHECKS.flatMap((check) => check(context));
}

/** An API is required only when a step needs it. */
async function obstacles(reader: ClusterReader, { before, changes, applyAs }: CheckContext): Promise<Finding[]> {
  let steps: Step[];
  try {
    steps = stepsOf({ before, changes, applyAs, secret: () => '' });
  } catch (cause) {
    if (cause instanceof KplanError) return cause.findings;
    throw cause;
  }
  const examples = [...new Map(steps.map((step) => [step.write.op, step])).values()];
  const support = await Promise.all(examples.map(({ write }) => reader.supports(write.op)));
  return examples.flatMap(({ change: { kind, name, source } }, index) => {
    const gap = support[index];
    if (!gap || gap.known) return [];
    const hint = "Make the change with the service's own tools, and declare the result";
    const code = gap.why === 'unsupported' ? 'unsupported' : 'connection';
    return [error(code, `This cluster cannot take the change: ${gap.detail}`, { kind, resource: name, source, hint })];
  });
}

async function costOf(
  context: CheckContext,
  reader: ClusterReader | undefined,
  options: AssessOptions,
): Promise<Finding[]> {
  const { before, after, changes } = context;
  const touched = touchedTopics(context);
  const risks = RISK_CHECKS.flatMap((check) => check(context, touched));
  const measured = await Promise.all([
    judgeRisks(risks, reader, options.now),
    reader ? obstacles(reader, context) : [],
    reader ? describeMoves(reader, before, after, [...changes], options.throttle) : [],
  ]);
  const changed = topicChanges(changes);
  const findings = [...measured.flat(), ...COST_CHECKS.flatMap((check) => check(context))];
  return foldWarnings(findings, ({ resource }) => !changed.has(resource ?? ''));
}

export interface AssessOptions {
  readonly now: number;
  /** Bytes a second, for the time that replica moves would take. */
  readonly throttle?: number;
}

/** Judges a set of changes: whether the result is valid, and what they would cost. Without a reader, nothing is measured. */
export async function assess(
  proposal: Proposal,
  reader: ClusterReader | undefined,
  options: AssessOptions,
): Promise<Diff> {
  const context = contextOf(proposal);
  const cost = context.changes.length > 0 ? await costOf(context, reader, options) : [];
  return {
    changes: explainAll(context.changes, context.before, context.after),
    findings: [...validityOf(context), ...cost],
  };
}
