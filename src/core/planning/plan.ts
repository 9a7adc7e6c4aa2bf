import type { ClusterReader } from '../backend.ts';
import { contextOf, type Measuring } from '../check.ts';
import type { Consent } from '../consent/consents.ts';
import { gate } from '../consent/gate.ts';
import type { Desired } from '../desired.ts';
import type { RecordedConsent } from '../journal/record.ts';
import { PLAIN_DIFF } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import { assuming, OFFLINE } from '../known.ts';
import { type Change, type Finding, type LeftOut, makePlan, type Plan } from '../plan.ts';
import { withProtection } from '../protect.ts';
import type { State } from '../state.ts';
import type { Step } from '../step.ts';
import { assess } from './assess.ts';
import { type CompareOptions, compare } from './compare.ts';
import { judge, whoApplies } from './judge.ts';
import { withMetadata } from './metadata.ts';
import { markStanding } from './standing.ts';

export interface PlanOptions extends CompareOptions, Omit<Measuring, 'reader'> {
  /** Tokens, codes or `code:resource`, beside those in the files. */
  readonly allow: readonly string[];
  /** Whether the principal that is logged in will apply, whatever `applyAs` says. */
  readonly applying: boolean;
}

/** A plan with what it was drawn from, which is what an apply starts from. */
export interface Planned {
  readonly plan: Plan;
  readonly state: State;
  readonly steps: readonly Step[];
  readonly desired?: Desired;
  readonly applyAs?: string;
  readonly provenName?: string;
  /** What still differs after this plan, beside drift that is kept. The journal does not take it for applied. */
  readonly leftOut?: LeftOut;
  /** By the token of each allowed loss, every consent that allows it. One that was left over would allow it again. */
  readonly spends?: ReadonlyMap<string, readonly RecordedConsent[]>;
  /** Judges some of the changes afresh, as if the others were not planned. */
  judgeOnly?(keeps: (change: Change) => boolean): Promise<Planned>;
}

export function clusterOf(state: State, name: string | null | undefined): Plan['cluster'] {
  const info = assuming(state.cluster, null);
  return { name: name ?? null, id: info?.id ?? null, address: info?.address };
}

export function consentsOf(desired: Desired | undefined, allow: readonly Consent['value'][]): Consent[] {
  return [...(desired?.allow ?? []), ...allow.map((value) => ({ value }))];
}

export async function planCluster(
  kinds: Kinds,
  reader: ClusterReader,
  desired: Desired,
  options: PlanOptions,
): Promise<Planned> {
  let compared = await compare(kinds, reader, desired, options);
  const { leftOut } = compared;
  // The search costs requests that a plan does not make.
  for (const { planning } of options.applying ? kinds.all : []) {
    compared = (await planning?.addLeftovers?.(kinds, reader, desired, compared, options.targets)) ?? compared;
  }
  const { state, ...diff } = compared;
  const applier = whoApplies(reader, desired.cluster?.applyAs, options.applying);
  const { provenName } = reader;
  const { base, targets } = options;
  const annotate = (plan: Plan): Plan => {
    const findings = markStanding(kinds, plan.findings, { changes: plan.changes, state, desired, base });
    // A plan that is narrowed says nothing of the edits to other resources.
    return withMetadata(kinds, { ...plan, findings }, desired, targets ? undefined : base);
  };
  const planned = await judge(
    { kinds, desired, before: state, changes: diff.changes, ...applier, base },
    {
      reader,
      options,
      found: diff.findings,
      consents: consentsOf(desired, options.allow),
      cluster: clusterOf(state, desired.cluster?.name),
      provenName,
      reportsSpent: !targets,
      annotate,
    },
  );
  return { ...planned, provenName, leftOut };
}

/** What is wrong with a declaration, against the live cluster if there is a reader. Nothing is measured. */
export async function faultsOf(
  kinds: Kinds,
  desired: Desired,
  now: number,
  reader?: ClusterReader,
): Promise<Finding[]> {
  const blank = kinds.unread(OFFLINE);
  const { state, changes, findings } = reader
    ? await compare(kinds, reader, desired, PLAIN_DIFF)
    : { state: blank, ...kinds.diff(desired, blank, PLAIN_DIFF) };
  const context = contextOf({ kinds, desired, before: state, changes });
  const validity = withProtection(context, kinds.validity(context));
  return gate([...findings, ...validity], {
    consents: desired.allow,
    cluster: clusterOf(blank, undefined),
    now,
    reportsSpent: false,
  });
}

/** The plan for a cluster that matches the older declaration. */
export async function planOffline(kinds: Kinds, old: Desired, desired: Desired, now: number): Promise<Plan> {
  const before = kinds.declare(old);
  const diff = kinds.diff(desired, before, PLAIN_DIFF);
  const { changes, findings } = await assess(
    { kinds, desired, base: old, before, changes: diff.changes, applyAs: desired.cluster?.applyAs },
    { now },
  );
  const cluster = clusterOf(before, desired.cluster?.name);
  const all = [...diff.findings, ...findings, ...kinds.abandoned(old, desired)];
  const judged = gate(all, { consents: desired.allow, cluster, now, reportsSpent: false });
  const shown = kinds.all.reduce((so, { planning }) => planning?.addOfflineEdits?.(so, old, desired) ?? so, changes);
  const marked = markStanding(kinds, judged, { changes: shown, state: before, desired, base: old });
  return withMetadata(kinds, makePlan('diff', shown, marked, cluster), desired, old);
}

const UNREADABLE = new Set(['unauthorized', 'unsupported', 'connection', 'empty-prune']);

/** What differs. That a difference could not be applied is no error here; that something could not be read is. */
export async function findDrift(
  kinds: Kinds,
  reader: ClusterReader,
  desired: Desired,
  options: Pick<CompareOptions, 'targets'>,
): Promise<Pick<Planned, 'plan' | 'state'>> {
  const compared = await compare(kinds, reader, desired, { ...PLAIN_DIFF, ...options, listUndeclared: true });
  const { state } = compared;
  const findings = compared.findings.map(
    (finding): Finding =>
      finding.level === 'error' && !UNREADABLE.has(finding.code) ? { ...finding, level: 'warning' } : finding,
  );
  const changes = kinds.explain(contextOf({ kinds, before: state, changes: compared.changes }));
  return { plan: makePlan('drift', changes, findings, clusterOf(state, desired.cluster?.name)), state };
}
