import type { ClusterReader } from './backend.ts';
import type { Desired } from './desired.ts';
import type { Kinds } from './kinds.ts';
import type { AppliedFiles, Change, Finding, ResourceRef } from './plan.ts';
import type { State } from './state.ts';

export interface CheckContext {
  readonly kinds: Kinds;
  /** Absent when a saved plan is judged again without its files. */
  readonly desired?: Desired;
  /** Without a cluster (`validate`, `diff`), `before.cluster` is unknown and both states are drawn from declarations. */
  readonly before: State;
  readonly after: State;
  readonly changes: readonly Change[];
  /** All changes of a saved plan, those already made too. */
  readonly planned?: readonly Change[];
  /** The declaration before this edit. */
  readonly base?: Desired;
  /** What was protected when a saved plan was made. */
  readonly stillProtected?: readonly ResourceRef[];
  /** What the files of a saved plan declared, as the journal would record it. */
  readonly savedDeclarations?: AppliedFiles['declared'];
  /** The principal that will apply, where it is known. */
  readonly applyAs?: string;
  /** Each name that the cluster may have for the login that applies, where that is not certain. */
  readonly mayApplyAs?: readonly string[];
}

export type Check = (context: CheckContext) => Finding[];

export interface Measuring {
  readonly reader?: ClusterReader;
  readonly now: number;
  /** Whether these changes are about to be made, so that nothing can be left to a later check. */
  readonly applying?: boolean;
  /** Bytes a second, for the time that copying data would take. */
  readonly throttle?: number;
}

export function contextOf(proposal: Omit<CheckContext, 'after'>): CheckContext {
  return { ...proposal, after: proposal.kinds.project(proposal.before, proposal.changes) };
}
