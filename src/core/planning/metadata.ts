import type { Desired } from '../desired.ts';
import { changeKey } from '../fields.ts';
import { groupBy } from '../group-by.ts';
import type { Kind, MetadataPath } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import type { Declared } from '../ownership.ts';
import type { Change, Field, Plan } from '../plan.ts';
import { sourceOf } from '../source.ts';

function valuesOf(entry: Declared | undefined): Map<MetadataPath, string> {
  const { owner, description, labels = [], protect } = entry ?? {};
  const values = new Map<MetadataPath, string>();
  if (owner !== undefined) values.set('owner', owner);
  if (description !== undefined) values.set('description', description);
  for (const [key, value] of labels) values.set(`labels.${key}`, value);
  if (protect) values.set('protect', 'true');
  return values;
}

function fieldsBetween(old: Declared | undefined, now: Declared | undefined): Field[] {
  const [before, after] = [valuesOf(old), valuesOf(now)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, before: before.get(path) ?? null, after: after.get(path) ?? null }));
}

/** A grant comes and goes while its principal stays, so a group counts as new only if the older files lack it. */
function actionOf(changes: readonly Change[], old: Declared | undefined, now: Declared | undefined): Change['action'] {
  const [first] = changes;
  if (!first) return 'update';
  if (first.group === undefined) return first.action;
  if (now?.deleted) return 'delete';
  return !old && changes.every(({ action }) => action === 'create') ? 'create' : 'update';
}

function metadataOf(
  { name: kind, ownership }: Kind,
  plan: Plan,
  desired: Desired,
  base: Desired | undefined,
): Change[] {
  const byName = (files: Desired | undefined): Map<string, Declared> =>
    new Map(Array.from(files ? ownership.declared(files) : [], (entry) => [entry.name, entry]));
  const changed = groupBy(
    plan.changes.filter((change) => change.kind === kind),
    ({ group, name }) => group ?? name,
  );
  if (changed.size === 0 && !base) return [];
  const [older, newer] = [byName(base), byName(desired)];
  return [...new Set([...changed.keys(), ...(base ? newer.keys() : [])])].flatMap((name) => {
    const [old, now] = [older.get(name), newer.get(name)];
    const action = actionOf(changed.get(name) ?? [], old, now);
    if (action === 'update' && (!base || !now || now.deleted)) return [];
    const fields =
      action === 'delete'
        ? fieldsBetween(old ?? now, undefined)
        : fieldsBetween(action === 'create' ? undefined : old, now);
    return fields.length > 0 ? [{ kind, name, action, fields, sentence: now?.what, ...sourceOf(now?.origin) }] : [];
  });
}

/** Adds what only the files hold: all of it for what is created or deleted, and for the rest what differs from `base`. */
export function withMetadata(kinds: Kinds, plan: Plan, desired: Desired, base: Desired | undefined): Plan {
  const all = kinds.all.flatMap((kind) => metadataOf(kind, plan, desired, base));
  // One entry of the files can declare resources of several kinds, as a principal's does.
  const entries = groupBy(all, (change) => (change.sentence === undefined ? changeKey(change) : change.name));
  const metadata = Array.from(entries.values(), ([first]) => first as Change);
  return metadata.length > 0 ? { ...plan, metadata } : plan;
}
