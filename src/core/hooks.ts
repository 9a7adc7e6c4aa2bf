// What only some kinds need beyond `Kind`. Most of it is for changes that take hours, or that the planner chooses.

import type { ApplyOptions, Count } from './applying/apply.ts';
import type { Cluster, ClusterReader, WriteResult } from './backend.ts';
import type { Desired, Globs } from './desired.ts';
import type { DiffOptions, ParseContext } from './kind.ts';
import type { Kinds } from './kinds.ts';
import type { Change, Field, Finding } from './plan.ts';
import type { CompareOptions, Comparison } from './planning/compare.ts';
import type { Planned } from './planning/plan.ts';
import type { Needs, State } from './state.ts';
import type { Step } from './step.ts';

export interface PlanningHooks {
  /** The part of `needs` that follows from the names in the files. It is read while their settings are resolved. */
  needsByName?(context: ParseContext, outline: Pick<Desired, 'manage'>, options: DiffOptions): Needs;
  /** The declaration with only a few of this kind's resources, where it has many. What differs in it differs in the whole. */
  sample?(desired: Desired): Desired | undefined;
  /** Adds changes for what an interrupted apply left on resources that no file declares. Only an apply looks. */
  addLeftovers?(
    kinds: Kinds,
    reader: ClusterReader,
    desired: Desired,
    found: Comparison,
    targets?: Globs,
  ): Promise<Comparison>;
  /** Work that an interrupted apply of this change left behind, as a further field of it. */
  unfinished?(change: Change, state: State): Field | undefined;
  /** Adds the edits between two declarations that only a live cluster could turn into changes. */
  addOfflineEdits?(changes: Change[], old: Desired, now: Desired): Change[];
  /** Gives one cause to the fields that cannot be applied apart. `drifted` is what the older files would change. */
  alignCauses?(fields: Field[], drifted: ReadonlyMap<string, Field>): Field[];
  /** Whether this field is applied even under `--keep-drift`. */
  isNeverKept?(field: Field, change: Change, state?: State): boolean;
  /** Whether the planner chose this value, so that another plan of the same files may choose another. */
  isChosen?(field: Field): boolean;
  /** The saved changes whose chosen values no longer satisfy the files. */
  badlyChosen?(saved: readonly Change[], desired: Desired, after: State, options: CompareOptions): Change[];
  /** For `--skip-blocked`: finds, among the changes of all kinds that are left out, one that a change in `own` needs. */
  dependency?(leftOut: readonly Change[], own: readonly Change[]): (change: Change) => Change | undefined;
  /** Refuses saved changes whose resource may be another one by now, by what was measured then and now. */
  replacedSince?(changes: readonly Change[], then: readonly Finding[], now: readonly Finding[]): Finding[];
}

/** An apply in progress, as a kind sees it. */
export interface Applying {
  readonly kinds: Kinds;
  readonly cluster: Cluster;
  readonly planned: Planned;
  readonly options: ApplyOptions;
  /** When the apply began, in milliseconds since the epoch. */
  readonly started: number;
}

/** Why each of some changes has failed. */
export type Failures = ReadonlyMap<Change, string>;

/** The steps that these get are the kind's own, and all of one phase. */
export interface ApplyingHooks<W> {
  /** Writes of the same shape stand or fall together, so one of each is validated before the first is made. */
  shapeOf?(write: W, state: State): string | undefined;
  /** Runs just before the steps are sent, and can hold them back. */
  prepare?(steps: readonly Step<W>[], applying: Applying): Promise<Failures>;
  /** Makes steps that take more than one write each, or leaves them to the backend. A result for each. */
  send?(
    steps: readonly Step<W>[],
    applying: Applying,
    report: (count: Count) => void,
  ): Promise<WriteResult[]> | undefined;
  /** Of the steps that were refused as repeats and show as planned, those whose resource has more than was planned. */
  overfulfilled?(steps: readonly Step<W>[], reader: ClusterReader): Promise<Step<W>[]>;
  /** The one server that shows this change, if not all do. */
  serverOf?(change: Change): string;
  /** Ends the sentence about a change that a server does not show. `isBack` is for a deleted resource that returned. */
  adviceOn?(change: Change, isBack: boolean): string;
  /** Whether the read-back leaves this field to `verify`, since waiting would not make it show. */
  verifiesItself?(field: Field): boolean;
  /** Runs once every server shows the steps, and can still fail them. */
  verify?(steps: readonly Step<W>[], applying: Applying): Promise<Failures>;
}
