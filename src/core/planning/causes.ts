import type { Desired } from '../desired.ts';
import { changeKey, inWords } from '../fields.ts';
import { fail, note, warning } from '../finding.ts';
import type { LastApplied } from '../journal/last-applied.ts';
import type { Past } from '../journal/past.ts';
import type { Diff, Wording } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import { assuming, type Known, known, unknown } from '../known.ts';
import type { Change, Field, Finding } from '../plan.ts';
import type { State } from '../state.ts';
import { listOf } from '../words.ts';
import type { CompareOptions, Comparison } from './compare.ts';

function withCause(field: Field, drifted: Field | undefined): Field {
  if (!drifted) return { ...field, cause: 'edit' };
  return drifted.after === field.after
    ? { ...field, cause: 'drift' }
    : { ...field, cause: 'edit', base: drifted.after };
}

/** Whatever the older files would change too is drift. The rest is this edit. */
export function markCauses(kinds: Kinds, changes: readonly Change[], baseChanges: readonly Change[]): Change[] {
  const atBase = new Map(baseChanges.map((change) => [changeKey(change), change]));
  return changes.map((change) => {
    const twin = atBase.get(changeKey(change));
    const drifted = new Map(twin?.action === change.action ? twin.fields.map((field) => [field.path, field]) : []);
    const marked = change.fields.map((field) => withCause(field, drifted.get(field.path)));
    const fields = kinds.of(change).planning?.alignCauses?.(marked, drifted) ?? marked;
    if (change.action === 'update') return { ...change, fields };
    const same =
      twin?.action === change.action &&
      drifted.size === fields.length &&
      fields.every(({ cause }) => cause === 'drift');
    return { ...change, fields, cause: same ? 'drift' : 'edit' };
  });
}

/** An edit that the older files would make too was merged earlier, and is not yet applied. */
function withPending(change: Change, atBase: Change): Change {
  const mark = <T extends Change | Field>(own: T, older: T | undefined): T =>
    own.cause === 'edit' && older?.cause && older.cause !== 'edit' ? { ...own, cause: 'pending' } : own;
  return { ...mark(change, atBase), fields: change.fields.map((field, index) => mark(field, atBase.fields[index])) };
}

/** What the journal has as last applied from these files, or why it has nothing. */
function lastAppliedIn({ past }: State): Known<LastApplied> {
  if (!past.known) return past;
  const last = past.value.last ?? past.value.predecessor;
  return last ? known(last) : unknown('unread', 'the journal has no apply of these files');
}

/** The older files say what was declared, and not whether this cluster ever got it. */
export function doubtAboutDrift(state: State): Finding[] {
  const last = lastAppliedIn(state);
  if (last.known) return [];
  const message = `What is left alone as drift may be an earlier edit that never reached this cluster: ${last.detail}`;
  return [warning('base', message, { hint: 'If so, apply once without --keep-drift, as a pipeline run by hand does' })];
}

/** Tells each change's cause: by what was last applied if the journal knows that, or else by the older files. */
export async function withCauses(
  kinds: Kinds,
  { changes, state }: Pick<Comparison, 'changes' | 'state'>,
  baseChanges: readonly Change[] | undefined,
  desired: Desired,
  options: CompareOptions,
): Promise<Change[]> {
  const last = lastAppliedIn(state);
  const byBase = baseChanges && markCauses(kinds, changes, baseChanges);
  if (!last.known) {
    if (options.keepDrift && options.baseHasErrors) {
      const hint = 'Choose a --base whose files are valid';
      fail('base', 'The older files have errors, so drift cannot be told from this edit', { hint });
    }
    if (byBase || !options.keepDrift) return byBase ?? changes;
    const hint = 'Add --base with the commit that was last applied, or apply a change once without --keep-drift';
    fail('usage', `--keep-drift needs a journal or --base to tell drift from an edit, and ${last.detail}`, { hint });
  }
  const { changesOfLastApplied } = await import('../journal/drift.ts');
  const { since, files } = assuming(state.past, null) as Past;
  const later = since.filter(({ time }) => time > last.value.time);
  const applied = { last: last.value, since: later, declared: files.declared };
  const drift = changesOfLastApplied(kinds, changes, applied, desired, options);
  const marked = markCauses(kinds, changes, drift);
  if (byBase) return marked.map((change, index) => withPending(change, byBase[index] as Change));
  // Without drift every line would be marked as an edit, which tells the reviewer nothing.
  return options.keepDrift || drift.some(({ action, fields }) => action !== 'update' || fields.length > 0)
    ? marked
    : changes;
}

function describeKept(wording: Wording, { path, before, after }: Field): string {
  const [key, live, declared] = inWords(wording, path, before, after);
  return `${key} is ${live} (declared: ${declared})`;
}

function keptNote(
  wording: Wording,
  { kind, name, action, source, sentence, group }: Change,
  fields: readonly Field[],
): Finding {
  const subject = sentence === undefined ? wording.title(name) : `the entry "${group ?? name} ${sentence}"`;
  const what =
    action === 'update'
      ? listOf(fields.map((field) => describeKept(wording, field)))
      : `${subject} is ${action === 'create' ? 'declared, but missing from the cluster' : 'on the cluster, but not declared'}`;
  return note('drift', `Drift is left alone: ${what}`, {
    kind,
    resource: name,
    source,
    hint:
      action === 'create'
        ? 'Apply without --keep-drift to bring it back, or take it out of the files'
        : 'Run "kplan drift --adopt" to keep it for good',
  });
}

/** Takes the drift out of changes whose causes are marked, and reports it. */
export function withoutDrift(kinds: Kinds, changes: readonly Change[], state?: State): Diff {
  const diff: Diff = { changes: [], findings: [] };
  for (const change of changes) {
    const { wording, planning } = kinds.of(change);
    const isKept = (field: Field): boolean => field.cause === 'drift' && !planning?.isNeverKept?.(field, change, state);
    const kept = change.action === 'update' ? change.fields.filter(isKept) : [];
    if (kept.length > 0 || change.cause === 'drift') diff.findings.push(keptNote(wording, change, kept));
    if (change.action !== 'update') {
      if (change.cause !== 'drift') diff.changes.push(change);
    } else if (kept.length < change.fields.length) {
      diff.changes.push({ ...change, fields: change.fields.filter((field) => !isKept(field)) });
    }
  }
  return diff;
}
