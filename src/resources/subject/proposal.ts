// What a change would register, put together from its fields and the latest version.
import { fieldAt } from '../../core/fields.ts';
import { assuming, type Known, known, mapKnown, UNREAD, unknown } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import type { Compatibility } from './levels.ts';
import {
  existing,
  nextVersion,
  parseReference,
  REFERENCES,
  type Reference,
  referenceText,
  type Schema,
  type SchemaType,
} from './state.ts';

/** Undefined if the change makes no new version. */
export function schemaAfter(change: Change, state: State): Schema | undefined {
  if (change.action === 'delete' || change.fields.every(({ path }) => path === 'compatibility')) return undefined;
  const live = existing(state, change.name);
  const references = new Map(live?.references);
  for (const [name, { after }] of REFERENCES.among(change.fields)) {
    if (after === null) references.delete(name);
    else references.set(name, parseReference(after));
  }
  const type = (fieldAt(change, 'type')?.after ?? live?.type ?? 'avro') as SchemaType;
  return { type, text: fieldAt(change, 'schema')?.after ?? live?.text ?? '', references };
}

/** The level that a new schema is held to: the declared one, or else the one in force. */
export function levelAfter(change: Change, state: State): Known<Compatibility> {
  const declared = fieldAt(change, 'compatibility')?.after;
  return declared ? known(declared as Compatibility) : (state.subjectLevels.get(change.name) ?? UNREAD);
}

/** Whether the reference is to a version that has yet to be registered. */
export function isAhead(state: State, { subject, version }: Reference): boolean {
  return version > (existing(state, subject)?.version ?? 0);
}

/** Finds the schema that a reference names. Null means that there is no such version. */
export type Finder = (reference: Reference) => Known<Schema | null>;

/** Looks in the registry, and among the versions that these changes make. */
export function finderOf(state: State, changes: ReadonlyMap<string, Change>): Finder {
  return (reference) => {
    const { subject, version } = reference;
    const change = changes.get(subject);
    const coming = change && version === nextVersion(state, subject) && schemaAfter(change, state);
    if (coming) return known(coming);
    const latest = state.subjects.get(subject) ?? UNREAD;
    // Version -1 stands for the latest.
    if (version < 0 || assuming(latest, null)?.version === version) return latest;
    return isAhead(state, reference)
      ? mapKnown(latest, () => null)
      : (state.referredVersions.get(referenceText(reference)) ?? UNREAD);
  };
}

/** The texts that a schema refers to, directly or not, each after those that it needs. */
export function referredTexts({ references }: Pick<Schema, 'references'>, find: Finder): Known<string[]> {
  const [seen, texts] = [new Set<string>(), [] as string[]];
  const collect = (from: Schema['references']): Known<string[]> => {
    for (const reference of from.values()) {
      // Two versions of one subject would define its types twice.
      if (seen.has(reference.subject)) continue;
      seen.add(reference.subject);
      const found = find(reference);
      if (!found.known) return found;
      if (!found.value) return unknown('unread', `there is no ${referenceText(reference)}`);
      const below = collect(found.value.references);
      if (!below.known) return below;
      texts.push(found.value.text);
    }
    return known(texts);
  };
  return collect(references);
}
