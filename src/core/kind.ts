import type { Adopting } from '../files/adopt/adoption.ts';
import type { YamlNode } from '../files/nodes.ts';
import type { Reader } from '../files/reader.ts';
import type { Auditing } from './audit.ts';
import type { Backend, ClusterReader } from './backend.ts';
import type { ChangeForm } from './change-form.ts';
import type { Check, CheckContext, Measuring } from './check.ts';
import type { Desired, Globs } from './desired.ts';
import type { ApplyingHooks, PlanningHooks } from './hooks.ts';
import type { Importing } from './inventory.ts';
import type { Recording } from './journal/declared.ts';
import type { Known, Unknown } from './known.ts';
import type { Ownership } from './ownership.ts';
import type { Change, Field, Finding } from './plan.ts';
import type { Scope } from './scope.ts';
import type { Showing } from './showing.ts';
import type { Needs, PartialRead, State } from './state.ts';
import type { Step } from './step.ts';
// core/ plans, judges and applies changes to any kind of resource, and knows nothing of Kafka. `Kind` is all it sees.

/**
 * Each kind adds an entry here from its own folder, with the types of its parts: `desired`, `state`, `needs`,
 * `inventory`, `write`, and `path` for the paths of its fields.
 * `Desired`, `State` and `Needs` are put together from them, so one kind looks up another's by name and type.
 */
// biome-ignore lint/suspicious/noEmptyInterface: the kinds fill it in
export interface KindTypes {}

export type KindName = keyof KindTypes;
type Parts = 'desired' | 'state' | 'needs' | 'write' | 'inventory' | 'path';
export type PartOf<Name extends KindName, Part extends Parts> = KindTypes[Name][Part];
export type MetadataPath = 'owner' | 'description' | `labels.${string}` | 'protect';
export type FieldPath = PartOf<KindName, 'path'> | MetadataPath;
/** The intersection of that part of all kinds. */
export type OfEveryKind<Part extends Parts> = {
  [Name in KindName]: (part: PartOf<Name, Part>) => void;
}[KindName] extends (all: infer All) => void
  ? All
  : never;

export interface ParseContext {
  /** Every document, and those of them that are for the chosen cluster. */
  readonly documents: readonly YamlNode[];
  readonly here: ReadonlySet<YamlNode>;
  readonly reader: Reader;
  /** The chosen entry under `clusters`. */
  readonly cluster: YamlNode | undefined;
  /** Holds only the parts of the kinds that are listed before this one. */
  readonly earlier: Desired;
}

export interface DiffOptions {
  /** Also list what is inside `manage` and undeclared, as `undeclared` deletions, even without `prune`. For drift. */
  readonly listUndeclared: boolean;
  readonly rebalance: boolean;
  /** Names whose secret is sent again. */
  readonly rotate: readonly string[];
  /** What the plan is narrowed to afterwards. An error goes with the resource that it names, so each needs its own. */
  readonly targets?: Globs;
}

export const PLAIN_DIFF: DiffOptions = { listUndeclared: false, rebalance: false, rotate: [] };

export interface Diff {
  readonly changes: Change[];
  readonly findings: Finding[];
}

/** A resource's current values by field path; null if it does not exist. */
export type View = Known<ReadonlyMap<string, string> | null>;

/** How a kind's fields are spelled for people. */
export interface FieldWording {
  field(path: string): string;
  value(path: string, value: string): string;
}

/** All that a plan needs to know of a kind to show it. */
export interface Wording extends FieldWording {
  /** A resource by its name, such as "topic orders". */
  title(name: string): string;
  /** What one of several folded resources is called, if not by the name of the kind. An "s" makes it plural. */
  readonly noun?: string;
  /** Splits a change's sentence, as into "may read topics" and "orders", so that sentences with one lead can fold. */
  splitSentence?(change: Change): { lead: string; name: string } | undefined;
  /** Whether a field holds a text of many lines, which a plan shows as a diff. */
  isText?(path: string): boolean;
  /** Such a text as its diff shows it. `value` is then for naming it in a sentence. */
  layOut?(text: string): string;
  /** Whether two spellings of a field's value mean the same. */
  isSame(path: string, left: string, right: string): boolean;
  /** How a message opens that names its resource, for a kind whose names could be any word or number in one. */
  openings?(name: string): string[];
  /** For a field that is one of a long series, what each is called, such as "partition". A plan cuts the series short. */
  seriesOf?(path: string): string | undefined;
  /** The words of a field that tells of work in progress, and so has no two values. */
  noticeOf?(field: Field): string | undefined;
  /** How the fields of a series are spelled in the rows of a plan. */
  readonly series?: FieldWording;
  /** Whether a deletion is written in the files. Others follow from what the files leave out. */
  isDeclaredDeleted?(change: Change): boolean;
}

/** One kind of resource. A method that takes changes gets only those of its own kind, and at least one. */
export interface Kind<Name extends KindName = KindName> {
  readonly name: Name;
  readonly wording: Wording;
  /** What `--target` and `--rotate` may call a change, beside its name and its group. */
  aliasesOf?(change: Change): string[];

  readonly scope?: Scope;
  readonly ownership: Ownership;
  parse(context: ParseContext): PartOf<Name, 'desired'> | Promise<PartOf<Name, 'desired'>>;
  /** Its part of the state, as a cluster that matched this declaration would have it. */
  declare(desired: Desired): Partial<PartOf<Name, 'state'>>;

  /** Its part of a state of which nothing was read. */
  unread(gap: Unknown): PartOf<Name, 'state'>;
  /** What `diff` must see first. */
  needs(desired: Desired, options: DiffOptions): Needs;
  /** What it takes to judge these changes. The core reads it, and diffs again. Drift judges no losses. */
  needsToJudge(changes: readonly Change[], judgesLosses: boolean): Needs;
  /** What `viewer` must see of these changes. */
  needsToView(changes: readonly Change[]): Needs;
  /** Reads what `needs` asks of this kind and `previous` lacks. All kinds read side by side. */
  read(reader: ClusterReader, needs: Needs, previous: PartialRead): Promise<Partial<State> | undefined>;
  /** Adds what follows from the reads of several kinds. */
  completeRead?(reader: ClusterReader, state: State, previous: State): Promise<State>;

  diff(desired: Desired, state: State, options: DiffOptions): Diff;
  /** Looks up the resource of a change, in the terms of its fields. Rechecks and the read-back compare with it. */
  viewer(state: State): (change: Change) => View;
  /** The parts of the state that these changes replace. */
  project(state: State, changes: readonly Change[]): Partial<State>;
  /** Adds to a change what only the whole plan tells, such as the value that takes over. */
  explain?(change: Change, before: State, after: State): Change;
  /** What `old` managed and `now` neither manages nor deletes, each with how to delete it instead. */
  abandoned(old: Desired, now: Desired): Finding[];
  /** Whether the result is valid. `validate` runs these too. They see the changes of all kinds. */
  readonly validity: readonly Check[];
  /** What the changes of all kinds would cost resources of this one. Without a reader, nothing is measured. */
  cost(context: CheckContext, measuring: Measuring): Finding[] | Promise<Finding[]>;

  readonly form: ChangeForm;
  readonly backend: Backend<PartOf<Name, 'write'>>;
  steps(changes: readonly Change[], context: CheckContext): Step<PartOf<Name, 'write'>>[];

  readonly recording: Recording;
  readonly importing: Importing<PartOf<Name, 'inventory'>>;
  readonly adopting: Adopting;
  readonly auditing: Auditing;
  /** Loads what it tells `show` and `catalog`. */
  showing(): Promise<Showing>;

  readonly planning?: PlanningHooks;
  readonly applying?: ApplyingHooks<PartOf<Name, 'write'>>;
}
