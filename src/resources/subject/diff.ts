import { type Desired, inScope, seeksUndeclared } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import { error, targetHint, unreadable } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Diff, DiffOptions, View } from '../../core/kind.ts';
import { assuming, type Known, known, mapKnown, UNREAD, type Unknown } from '../../core/known.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import { at, type Origin, sourceOf } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { byText, count } from '../../core/words.ts';
import type { Compatibility } from './levels.ts';
import { liftedFrom } from './lift.ts';
import { finderOf, levelAfter, referredTexts, schemaAfter } from './proposal.ts';
import { NO_REGISTRY } from './read.ts';
import {
  type DesiredSubject,
  existing,
  latestOf,
  lookupKey,
  nextVersion,
  REFERENCES,
  type Reference,
  referenceText,
  type SchemaFile,
  type SubjectsState,
  type Version,
} from './state.ts';
import { faultIn } from './syntax.ts';
import { isPlainlySame } from './text.ts';

/** A login that may not look a schema up still gets a plan, in which only the layout is ignored. */
function isLatest(state: State, name: string, live: Version, text: string): Known<boolean> {
  const asked = state.schemaLookups.get(lookupKey(name, text));
  return asked && (asked.known || asked.why === 'no-answer') ? asked : known(isPlainlySame(live, text));
}

function field(path: Field['path'], before: string | undefined, after: string | undefined, origin?: Origin): Field[] {
  return before === after ? [] : [{ path, before: before ?? null, after: after ?? null, ...sourceOf(origin) }];
}

/** A subject that is soft-deleted still has versions to delete for good. */
function deletion(state: State, name: string, permanent: boolean): Change | undefined {
  const last = permanent ? nextVersion(state, name) - 1 : existing(state, name)?.version;
  if (!last) return undefined;
  const fields = [
    ...field('version', String(last), undefined),
    ...field('permanent', permanent ? 'true' : undefined, undefined),
  ];
  return { kind: 'subject', name, action: 'delete', fields };
}

class Differ {
  readonly changes = new Map<string, Change>();
  readonly findings: Finding[] = [];
  readonly gaps: [DesiredSubject, Unknown][] = [];
  private readonly state: State;

  constructor(state: State) {
    this.state = state;
  }

  /** Takes a subject after those that it refers to. */
  add(subject: DesiredSubject): void {
    const { name, origin, schema, permanent } = subject;
    const { state } = this;
    const read = latestOf(state, name);
    const history = permanent ? state.subjectEvidence.get(name)?.versions : undefined;
    // With no cluster at all, each subject is taken for a new one, so that its file is checked.
    const gap = [read, history].find((one): one is Unknown => one?.known === false && one.why !== 'offline');
    if (gap) this.gaps.push([subject, gap]);
    const change = gap
      ? undefined
      : schema
        ? this.update(subject, schema.value)
        : subject.deleted && deletion(state, name, permanent);
    if (change) this.changes.set(name, { ...change, ...sourceOf(origin) });
  }

  private versionAfter(name: string): number {
    const change = this.changes.get(name);
    return (
      (!(change && schemaAfter(change, this.state)) && existing(this.state, name)?.version) ||
      nextVersion(this.state, name)
    );
  }

  private referenceFields({ references, schema }: DesiredSubject, live: Version | undefined): Field[] {
    return [...new Set([...references.keys(), ...(live?.references.keys() ?? [])])].flatMap((name) => {
      const [was, wanted] = [live?.references.get(name), references.get(name)];
      // Version -1 follows the latest by itself.
      if (wanted && wanted.version === undefined && was?.subject === wanted.subject && was.version < 0) return [];
      const will = wanted && { subject: wanted.subject, version: wanted.version ?? this.versionAfter(wanted.subject) };
      const [before, after] = [was, will].map((one: Reference | undefined) => one && referenceText(one));
      return field(REFERENCES.path(name), before, after, wanted?.origin ?? schema?.origin);
    });
  }

  private update(subject: DesiredSubject, file: SchemaFile): Change | undefined {
    const { name, compatibility, schema } = subject;
    const { state } = this;
    const live = existing(state, name);
    const same = live?.type === file.type ? isLatest(state, name, live, file.text) : known(false);
    const wanted = compatibility?.value ?? (live && liftedFrom(state, name));
    const level = live && wanted ? (state.subjectLevels.get(name) ?? UNREAD) : undefined;
    const gap = [same, level].find((one): one is Unknown => one?.known === false);
    if (gap) return void this.gaps.push([subject, gap]);
    const fields = [
      ...field('type', live?.type, file.type, schema?.origin),
      ...field('compatibility', assuming(level, null) ?? undefined, wanted, compatibility?.origin ?? subject.origin),
      ...this.referenceFields(subject, live),
      ...(assuming(same, false) ? [] : field('schema', live?.text, file.text, { file: file.file, offset: 0 })),
    ];
    if (fields.length === 0) return undefined;
    const change: Change = { kind: 'subject', name, action: live ? 'update' : 'create', fields };
    return this.isSound(change, file) ? change : undefined;
  }

  /** Only a schema that would be registered is parsed, since a registry may hold one that kplan would refuse. */
  private isSound(change: Change, { file }: SchemaFile): boolean {
    const schema = schemaAfter(change, this.state);
    if (!schema) return true;
    const fault = faultIn(
      schema,
      assuming(referredTexts(schema, finderOf(this.state, this.changes)), null) ?? undefined,
    );
    if (!fault) return true;
    const message = `${file.name} is no valid schema: ${fault.problem}`;
    this.findings.push(
      error('invalid-schema', message, {
        kind: 'subject',
        resource: change.name,
        ...at({ file, offset: fault.offset }),
      }),
    );
    return false;
  }
}

const ADD_REGISTRY =
  'Add `registry: {url: …}` under the cluster, or keep the subject off it with `only` or `overrides`';

/** A registry that is down is one error, and not one for each subject. */
function gapFindings(gaps: readonly [DesiredSubject, Unknown][], isNarrowed: boolean): Finding[] {
  return [...groupBy(gaps, ([, { detail }]) => detail).values()].flatMap((alike) => {
    const [{ name, origin }, gap] = alike[0] as [DesiredSubject, Unknown];
    const hint = gap === NO_REGISTRY ? ADD_REGISTRY : isNarrowed ? undefined : targetHint(gap);
    if (alike.length === 1 || isNarrowed || gap.why === 'unauthorized')
      return alike.map(([one]) =>
        unreadable(`subject ${one.name}`, gap, { kind: 'subject', resource: one.name, hint, ...at(one.origin) }),
      );
    return unreadable(`subject ${name} and ${count(alike.length - 1, 'other')}`, gap, { hint, ...at(origin) });
  });
}

export function isUndeclared({ manage, subjects, subjectsElsewhere }: Desired, name: string): boolean {
  return inScope(manage, 'subjects', name) && !subjects.has(name) && !subjectsElsewhere.has(name);
}

function undeclared(desired: Desired, state: State): Diff {
  const names = state.subjectNames.known && !state.subjectNames.value ? NO_REGISTRY : state.subjectNames;
  const gapAt = (what: string, gap: Unknown): Finding[] =>
    gap.why === 'offline' ? [] : [unreadable(what, gap, at(desired.manage.origin))];
  if (!names.known) return { changes: [], findings: gapAt('the list of subjects', names) };
  const diff: Diff = { changes: [], findings: [] };
  for (const name of names.value?.filter((one) => isUndeclared(desired, one)) ?? []) {
    const [latest, change] = [latestOf(state, name), deletion(state, name, false)];
    if (!latest.known) diff.findings.push(...gapAt(`subject ${name}`, latest));
    if (change) diff.changes.push({ ...change, undeclared: true });
  }
  return diff;
}

export function diff(desired: Desired, state: State, options: DiffOptions): Diff {
  const differ = new Differ(state);
  for (const subject of desired.subjects.values()) differ.add(subject);
  const rest = seeksUndeclared(desired, 'subjects', options) ? undeclared(desired, state) : undefined;
  return {
    changes: [...differ.changes.values(), ...(rest?.changes ?? [])].sort((a, b) => byText(a.name, b.name)),
    findings: [
      ...differ.findings,
      ...gapFindings(differ.gaps, options.targets !== undefined),
      ...(rest?.findings ?? []),
    ],
  };
}

/** The schema shows as the change spells it, wherever the registry takes the two for the same. */
export function view(state: State, change: Change): View {
  const { name, fields } = change;
  const latest = latestOf(state, name);
  if (!latest.known) return latest;
  if (change.action === 'delete') {
    const permanent = fieldAt(change, 'permanent') !== undefined;
    const now = deletion(state, name, permanent);
    const history = permanent ? (state.subjectEvidence.get(name)?.versions ?? UNREAD) : latest;
    return mapKnown<unknown, Map<string, string> | null>(history, () =>
      now ? new Map(now.fields.map(({ path, before }) => [path, String(before)])) : null,
    );
  }
  const live = latest.value;
  if (!live) return known(null);
  const values = new Map([
    ['type', live.type],
    ['schema', live.text],
  ]);
  for (const [key, reference] of live.references) values.set(REFERENCES.path(key), referenceText(reference));
  for (const { path, after } of fields) {
    const read =
      path === 'compatibility'
        ? (state.subjectLevels.get(name) ?? UNREAD)
        : path === 'schema'
          ? mapKnown(isLatest(state, name, live, after as string), (same) => (same ? (after as string) : live.text))
          : undefined;
    if (read && !read.known) return read;
    if (read) values.set(path, read.value);
  }
  return known(values);
}

export function project(state: State, changes: readonly Change[]): Partial<SubjectsState> {
  const [subjects, subjectLevels] = [new Map(state.subjects), new Map(state.subjectLevels)];
  for (const change of changes) {
    const { name, action } = change;
    const schema = schemaAfter(change, state);
    if (action === 'delete') subjects.set(name, known(null));
    if (schema) subjects.set(name, known({ ...schema, version: nextVersion(state, name) }));
    subjectLevels.set(name, levelAfter(change, state));
  }
  return { subjects, subjectLevels };
}

/** Each subject has one version. One without a level of its own has `backward`, as on a new registry of Confluent's. */
export function declare({ subjects: declared }: Desired): Partial<SubjectsState> {
  const [subjects, subjectLevels] = [new Map<string, Known<Version>>(), new Map<string, Known<Compatibility>>()];
  for (const { name, schema, references, compatibility } of declared.values()) {
    if (!schema) continue;
    const pinned = Array.from(references, ([key, { subject, version = 1 }]) => [key, { subject, version }] as const);
    subjects.set(name, known({ ...schema.value, references: new Map(pinned), version: 1 }));
    subjectLevels.set(name, known(compatibility?.value ?? 'backward'));
  }
  return { subjects, subjectLevels, subjectNames: known([...subjects.keys()]) };
}
