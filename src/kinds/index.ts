import type { Desired } from '../model/desired.ts';
import type { Diff, DiffOptions, Kind, Step, StepContext, View } from '../model/kind.ts';
import { OFFLINE } from '../model/known.ts';
import type { Change, Field, Finding } from '../model/plan.ts';
import { blankState, mergeNeeds, type Needs, type State } from '../model/state.ts';
import { aclKind } from './acl.ts';
import { brokerDefaultsKind, brokerKind } from './broker.ts';
import { quotaKind } from './quota.ts';
import { scramKind } from './scram.ts';
import { topicKind } from './topic.ts';

/** In the order that a plan shows them. */
const KINDS: readonly Kind[] = [brokerDefaultsKind, brokerKind, topicKind, aclKind, quotaKind, scramKind];

export const PLAIN_DIFF: DiffOptions = { listUndeclared: false, rebalance: false, rotate: [] };

function byKind(changes: readonly Change[]): [Kind, Change[]][] {
  const split = KINDS.map((kind): [Kind, Change[]] => [kind, changes.filter((change) => change.kind === kind.name)]);
  return split.filter(([, own]) => own.length > 0);
}

export function needsOf(desired: Desired, options: DiffOptions): Needs {
  return mergeNeeds(KINDS.map((kind) => kind.needs(desired, options)));
}

export function needsToJudge(changes: readonly Change[]): Needs {
  return mergeNeeds(byKind(changes).map(([kind, own]) => kind.needsFor(own)));
}

export function needsToView(changes: readonly Change[]): Needs {
  return mergeNeeds(byKind(changes).map(([kind, own]) => (kind.needsToView ?? kind.needsFor)(own)));
}

export function diffAll(desired: Desired, state: State, options: DiffOptions): Diff {
  const diffs = KINDS.map((kind) => kind.diff(desired, state, options));
  return { changes: diffs.flatMap(({ changes }) => changes), findings: diffs.flatMap(({ findings }) => findings) };
}

export function viewsOf(changes: readonly Change[], state: State): Map<Change, View> {
  const views = new Map<Change, View>();
  for (const [kind, own] of byKind(changes)) {
    const view = kind.viewer(state);
    for (const change of own) views.set(change, view(change));
  }
  return views;
}

export function unfinishedOf(change: Change, state: State): Field | undefined {
  return KINDS.find((kind) => kind.name === change.kind)?.unfinished?.(change, state);
}

export function projectAll(state: State, changes: readonly Change[]): State {
  let projected = state;
  for (const [kind, own] of byKind(changes)) projected = { ...projected, ...kind.project(projected, own) };
  return projected;
}

export function explainAll(changes: readonly Change[], before: State, after: State): Change[] {
  return byKind(changes).flatMap(([kind, own]) => kind.explain?.(own, before, after) ?? own);
}

export function stepsOf(context: StepContext): Step[] {
  return byKind(context.changes).flatMap(([kind, own]) => kind.steps(own, context));
}

/** A declaration as the state of a cluster that matches it. */
export function declareAll(desired: Desired): State {
  return Object.assign(blankState(OFFLINE), ...KINDS.map((kind) => kind.declare(desired)));
}

export function abandonedBy(old: Desired, now: Desired): Finding[] {
  return KINDS.flatMap((kind) => kind.abandoned(old, now));
}
