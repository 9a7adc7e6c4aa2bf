import { FieldFamily } from '../../core/fields.ts';
import { assuming, type Known, known } from '../../core/known.ts';
import type { Declared } from '../../core/ownership.ts';
import type { Change, Field } from '../../core/plan.ts';
import type { Origin, SourceFile, Written } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import type { Compatibility } from './levels.ts';

export const SCHEMA_TYPES = ['avro', 'json', 'protobuf'] as const;
export type SchemaType = (typeof SCHEMA_TYPES)[number];

export const REFERENCES: FieldFamily<'references'> = new FieldFamily('references');

export interface Reference {
  readonly subject: string;
  readonly version: number;
}

export interface SchemaText {
  readonly type: SchemaType;
  readonly text: string;
}

export interface Schema extends SchemaText {
  /** By the name that the text calls them. */
  readonly references: ReadonlyMap<string, Reference>;
}

export interface Version extends Schema {
  readonly version: number;
  readonly id?: number;
  /** Its `metadata` and `ruleSet`. A new version inherits them, and a lookup misses without them. */
  readonly contract?: { readonly metadata?: unknown; readonly ruleSet?: unknown };
}

export interface SchemaFile extends SchemaText {
  readonly file: SourceFile;
  readonly path: string;
}

/** Without a version, it follows the subject's latest. */
export interface DeclaredReference {
  readonly subject: string;
  readonly version?: number;
  readonly origin: Origin;
}

export interface DesiredSubject extends Declared {
  /** Absent only if the subject is deleted, or its file could not be read. */
  readonly schema?: Written<SchemaFile>;
  readonly references: ReadonlyMap<string, DeclaredReference>;
  readonly compatibility?: Written<Compatibility>;
  readonly deleted: boolean;
  readonly permanent: boolean;
  /** The key of its entry, and then that of the entry's override for this cluster. */
  readonly layers: readonly Origin[];
}

/** What the registry said of a new schema. No reasons come with a refusal from some registries. */
export interface RegistryVerdict {
  readonly is: 'compatible' | 'incompatible' | 'invalid';
  readonly reasons: readonly string[];
}

/** What it takes to judge one change. Only the parts that this change needs are there. */
export interface Evidence {
  /** The change that it was read for. */
  readonly asked: string;
  /** Soft-deleted ones too, in order. */
  readonly versions: Known<readonly number[]>;
  /** Such as READWRITE. Only a registry that has modes is known to keep the ids of a deleted subject. */
  readonly mode: Known<string>;
  /** The versions that a new schema is compared with, the latest first. */
  readonly earlier?: Known<readonly Version[]>;
  readonly verdict?: Known<RegistryVerdict>;
  /** The subjects with a version that refers to this one. */
  readonly referrers?: Known<readonly string[]>;
}

export interface SubjectsState {
  /** The latest version; null for a subject known not to exist. A name that is missing here was not asked for. */
  readonly subjects: ReadonlyMap<string, Known<Version | null>>;
  /** Null where the cluster has no registry. */
  readonly subjectNames: Known<readonly string[] | null>;
  /** Other Kafka clusters use the registry too. Their records, locks and journals cannot be seen from this one. */
  readonly isRegistryShared?: boolean;
  /** The level in force, by subject. That of the whole registry is under the empty name. */
  readonly subjectLevels: ReadonlyMap<string, Known<Compatibility>>;
  /** The level from before, where an apply may have left it lifted. Absent until the journal has been asked. */
  readonly openLifts?: ReadonlyMap<string, Compatibility>;
  /** Whether the registry takes a text for the subject's latest version, by `lookupKey`. */
  readonly schemaLookups: ReadonlyMap<string, Known<boolean>>;
  /** The versions that references name, by `referenceText`. */
  readonly referredVersions: ReadonlyMap<string, Known<Version | null>>;
  readonly subjectEvidence: ReadonlyMap<string, Evidence>;
}

/** What to read of one subject beside its latest version. */
export interface SubjectQuery {
  readonly name: string;
  /** A text to compare with that version. */
  readonly text?: string;
  readonly level?: boolean;
  /** Whether an earlier apply may have left its level lifted. */
  readonly lift?: boolean;
  /** A change to judge. */
  readonly change?: Change;
}

export function latestOf({ subjects, subjectNames }: State, name: string): Known<Version | null> {
  return subjects.get(name) ?? (subjectNames.known ? known(null) : subjectNames);
}

/** The latest version, if the subject is known to exist. */
export function existing(state: State, name: string): Version | undefined {
  return assuming(latestOf(state, name), null) ?? undefined;
}

/** The number that the subject's next version gets. Numbers go on after a soft deletion. */
export function nextVersion(state: State, name: string): number {
  const last = assuming(state.subjectEvidence.get(name)?.versions, []).at(-1);
  return Math.max(last ?? 0, existing(state, name)?.version ?? 0) + 1;
}

export function lookupKey(name: string, text: string): string {
  return `${name}\n${text}`;
}

export function referenceText({ subject, version }: Reference): string {
  return `${subject}@${version}`;
}

export function parseReference(text: string): Reference {
  const at = text.lastIndexOf('@');
  return { subject: text.slice(0, at), version: Number(text.slice(at + 1)) };
}

export function subjectChanges(changes: readonly Change[]): Map<string, Change> {
  return new Map(changes.filter(({ kind }) => kind === 'subject').map((change) => [change.name, change]));
}

/** The subjects that these fields make references to. */
export function referredTo(fields: readonly Field[]): string[] {
  return fields.flatMap((field) => (REFERENCES.has(field) && field.after ? parseReference(field.after).subject : []));
}
