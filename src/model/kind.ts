import type { Write } from './cluster.ts';
import type { Desired } from './desired.ts';
import type { Known } from './known.ts';
import type { Change, Field, Finding, KindName } from './plan.ts';
import type { Needs, State } from './state.ts';

export interface DiffOptions {
  /** Also list what is inside `manage` and undeclared, as `undeclared` deletions, even without `prune`. For drift. */
  readonly listUndeclared: boolean;
  readonly rebalance: boolean;
  /** Names whose secret is sent again. */
  readonly rotate: readonly string[];
}

export interface Diff {
  readonly changes: Change[];
  readonly findings: Finding[];
}

/**
 * Steps run in this order, and a phase is visible on every broker before the next starts. Access is given before and
 * taken after everything else: the applier's own first and last, and a deny around the allow that it narrows.
 * Configs go from the strongest layer to the weakest and back, so that each effective value
 * changes once, straight from the old to the new.
 */
export const PHASES = [
  'admit',
  'fence',
  'grant',
  'pin-topics',
  'set-brokers',
  'defaults',
  'unset-brokers',
  'topics',
  'move',
  'grow',
  'delete',
  'deny',
  'revoke',
  'lift',
  'resign',
] as const;
export type Phase = (typeof PHASES)[number];

export interface Step {
  readonly phase: Phase;
  readonly write: Write;
  /** The part of the change that this step makes, which read-back then waits for. */
  readonly change: Change;
  /** The paths of those fields; all of them if absent. */
  readonly paths?: readonly string[];
}

export interface StepContext {
  readonly before: State;
  /** Every change of the plan. */
  readonly changes: readonly Change[];
  /** The principal that applies, where it is known. */
  readonly applyAs?: string;
  /** Reads a `${env:…}` or `${file:…}` reference. */
  secret(reference: string): string;
}

/** A resource's current values by field path; null if it does not exist. */
export type View = Known<ReadonlyMap<string, string> | null>;

/** One kind of resource. Every method is pure, and each takes only changes of its own kind. */
export interface Kind {
  readonly name: KindName;
  /** What `diff` must see first. */
  needs(desired: Desired, options: DiffOptions): Needs;
  /** What to read to judge or recheck these changes. The engine reads it, then diffs again. */
  needsFor(changes: readonly Change[]): Needs;
  /** What `viewer` must see of these changes, where that is less than `needsFor`. */
  needsToView?(changes: readonly Change[]): Needs;
  diff(desired: Desired, state: State, options: DiffOptions): Diff;
  /**
   * Looks up the resource of a change, in the terms of its fields. Saved plans, read-back and `--base` compare with it.
   * Fields that carry a `secret` are never compared.
   */
  viewer(state: State): (change: Change) => View;
  /** Work that an interrupted apply of this change left behind, as a further field of it. */
  unfinished?(change: Change, state: State): Field | undefined;
  /** The parts of the state that these changes replace. */
  project(state: State, changes: readonly Change[]): Partial<State>;
  /** Adds to the changes what only the whole plan tells, such as the value that takes over. */
  explain?(changes: readonly Change[], before: State, after: State): Change[];
  steps(changes: readonly Change[], context: StepContext): Step[];
  /** The parts of the state as a cluster that matched this declaration would have them. */
  declare(desired: Desired): Partial<State>;
  /** What `old` managed and `now` neither manages nor deletes, each with how to delete it instead. */
  abandoned(old: Desired, now: Desired): Finding[];
}
