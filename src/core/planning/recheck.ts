import type { ClusterReader } from '../backend.ts';
import type { Desired } from '../desired.ts';
import { about, changeKey, findingKey } from '../fields.ts';
import { error, note, unreadable } from '../finding.ts';
import type { Diff } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import { type Change, type Finding, makePlan, type Plan } from '../plan.ts';
import type { State } from '../state.ts';
import { count } from '../words.ts';
import { statusAgainst } from './change-status.ts';
import { compare } from './compare.ts';
import { judge, whoApplies } from './judge.ts';
import { clusterOf, consentsOf, type Planned, type PlanOptions } from './plan.ts';
import { markStanding, type Situation } from './standing.ts';

const PLAN_AGAIN = 'Make a new plan and review it';

export function stale(change: Change, message: string): Finding {
  return error('stale-plan', message, { ...about(change), hint: PLAN_AGAIN });
}

/** What is left of the changes, given the cluster as it is now. */
function remainder(kinds: Kinds, planned: readonly Change[], state: State): Diff {
  const diff: Diff = { changes: [], findings: [] };
  for (const [change, view] of kinds.views(planned, state)) {
    const { wording, planning } = kinds.of(change);
    const label = `${change.kind} ${change.name}`;
    if (!view.known) {
      diff.findings.push(unreadable(label, view, about(change)));
      continue;
    }
    const status = statusAgainst(wording, change, view.value);
    if (status.is === 'stale') {
      diff.findings.push(stale(change, `Since this plan was made, ${label} has changed: ${status.why}`));
    } else if (change.action !== 'update') {
      if (status.is === 'pending') diff.changes.push(change);
    } else {
      const open = new Set(status.is === 'pending' ? status.fields : []);
      const fields = [
        ...change.fields.filter((field) => open.has(field) || field.secret),
        ...[planning?.unfinished?.(change, state) ?? []].flat(),
      ];
      if (fields.length > 0) diff.changes.push({ ...change, fields });
    }
  }
  return diff;
}

/** What the planner chose depends on the rest of the cluster, so `badlyChosen` judges that instead. */
function outcomeOf(kinds: Kinds, change: Change): string {
  const { planning } = kinds.of(change);
  const outcomes = change.fields.map((field) => (planning?.isChosen?.(field) ? '' : `${field.path}=${field.after}`));
  return JSON.stringify([change.action, [...new Set(outcomes)].sort()]);
}

function badlyChosen(
  kinds: Kinds,
  saved: readonly Change[],
  desired: Desired,
  state: State,
  options: PlanOptions,
): Change[] {
  const after = kinds.project(state, saved);
  return kinds
    .split(saved)
    .flatMap(([{ planning }, own]) => planning?.badlyChosen?.(own, desired, after, options) ?? []);
}

function disagreements(kinds: Kinds, saved: readonly Change[], fromFiles: readonly Change[]): Change[] {
  const unmatched = new Map(saved.map((change) => [changeKey(change), change]));
  const extra = fromFiles.filter((change) => {
    const twin = unmatched.get(changeKey(change));
    unmatched.delete(changeKey(change));
    return !twin || outcomeOf(kinds, twin) !== outcomeOf(kinds, change);
  });
  return [...extra, ...unmatched.values()];
}

/** What a pipeline held back for the sake of an earlier cluster, which this one knows nothing of. */
function stillHeldBack({ findings }: Plan, changes: readonly Change[]): Finding[] {
  const open = new Set(changes.map(changeKey));
  return findings.filter((finding) => finding.code === 'held-back' && open.has(findingKey(finding)));
}

/** Folds what the saved plan folded, and keeps what it said of the resources that are still to change. */
function asReviewed(kinds: Kinds, plan: Plan, saved: Plan, files: Omit<Situation, 'changes'> | undefined): Plan {
  const { changes } = plan;
  const names = new Set(changes.map(({ name, group }) => group ?? name));
  const metadata = saved.metadata?.filter(({ name }) => names.has(name));
  const findings = files ? markStanding(kinds, plan.findings, { ...files, changes }) : plan.findings;
  return { ...plan, findings, ...(metadata?.length ? { metadata } : {}) };
}

/**
 * Judges a plan again against the live cluster: changes already made are dropped, and losses are measured anew. Given the
 * declaration too, that must yield the same changes.
 */
export async function recheck(
  kinds: Kinds,
  reader: ClusterReader,
  saved: Plan,
  desired: Desired | undefined,
  options: PlanOptions,
): Promise<Planned> {
  const fromFiles = desired && (await compare(kinds, reader, desired, { ...options, takeLock: undefined }));
  const identity = await kinds.read(reader, {}, fromFiles?.state);
  const cluster = clusterOf(identity, saved.cluster.name);
  const refuse = (findings: Finding[]): Planned => ({
    plan: makePlan('plan', [], findings, cluster),
    state: identity,
    steps: [],
  });
  if (cluster.id !== saved.cluster.id) {
    const hint = 'Check the address, or make a plan for this cluster';
    return refuse([
      error(
        'stale-plan',
        `This plan is for cluster ${saved.cluster.id}, and ${cluster.address} is cluster ${cluster.id}`,
        { hint },
      ),
    ]);
  }
  const state = await kinds.read(reader, kinds.needsToJudge(saved.changes), identity);
  const left = remainder(kinds, saved.changes, state);
  if (left.changes.length > 0 && (await options.takeLock?.())) return recheck(kinds, reader, saved, desired, options);
  if (left.findings.length > 0) return refuse(left.findings);
  const differing = fromFiles ? disagreements(kinds, left.changes, fromFiles.changes) : [];
  const mismatches =
    desired && differing.length === 0 ? badlyChosen(kinds, left.changes, desired, state, options) : differing;
  const noLongerYielded = (change: Change): Finding =>
    stale(change, `The files no longer yield what this plan holds for ${change.kind} ${change.name}`);
  if (mismatches.length > 0) return refuse(mismatches.map(noLongerYielded));

  const made = saved.changes.length - left.changes.length;
  const remarks =
    made > 0
      ? [note('already-applied', `${count(made, 'change of this plan was', 'changes of this plan were')} already made`)]
      : [];
  const planned = await judge(
    {
      kinds,
      desired,
      before: state,
      changes: left.changes,
      planned: saved.changes,
      ...whoApplies(reader, saved.recheck?.applyAs, true),
      base: options.base,
      stillProtected: saved.recheck?.protected,
      savedDeclarations: saved.recheck?.files?.declared,
    },
    {
      reader,
      options,
      found: [...(fromFiles?.findings ?? []), ...remarks, ...stillHeldBack(saved, left.changes)],
      consents: consentsOf(desired, [saved.recheck?.allow ?? [], saved.recheck?.entries ?? [], options.allow].flat()),
      cluster,
      provenName: saved.recheck?.provenName ?? reader.provenName,
      reportsSpent: false,
      annotate: (plan) => asReviewed(kinds, plan, saved, desired && { state, desired, base: options.base }),
    },
  );
  const replaced = kinds
    .split(planned.plan.changes)
    .flatMap(([{ planning }, own]) => planning?.replacedSince?.(own, saved.findings, planned.plan.findings) ?? []);
  return replaced.length > 0 ? refuse(replaced) : { ...planned, leftOut: saved.recheck?.leftOut };
}
