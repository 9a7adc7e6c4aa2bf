import { CONFIG, changeKey, inWords, REPLICAS } from '../model/fields.ts';
import { note } from '../model/finding.ts';
import type { Diff } from '../model/kind.ts';
import type { Change, Field, Finding } from '../model/plan.ts';
import { listOf } from '../model/words.ts';

function withCause(field: Field, drifted: Field | undefined): Field {
  if (!drifted) return { ...field, cause: 'edit' };
  return drifted.after === field.after
    ? { ...field, cause: 'drift' }
    : { ...field, cause: 'edit', base: drifted.after };
}

/**
 * Replicas are never judged one by one, or half of a change could be kept as drift. New ones go with the partition count
 * and moves with the factor. Other moves are drift only if the older files would make them all.
 */
function withOneReplicaCause(fields: readonly Field[], drifted: ReadonlyMap<string, Field>): Field[] {
  const causeOf = (wanted: string): Field['cause'] => fields.find(({ path }) => path === wanted)?.cause;
  const replicas = fields.filter(({ path }) => path.startsWith(REPLICAS));
  if (replicas.length === 0) return [...fields];
  const factor = causeOf('replicationFactor');
  const moves = replicas.filter(({ before }) => before !== null);
  const moved = factor ?? (moves.every(({ cause }) => cause === 'drift') ? 'drift' : 'edit');
  const added = causeOf('partitions') ?? (drifted.size > 0 ? 'drift' : 'edit');
  return fields.map((field) =>
    field.path.startsWith(REPLICAS)
      ? { ...field, base: undefined, cause: field.before === null ? added : moved }
      : field,
  );
}

/** Whatever the older files would change too is drift. The rest is this edit. */
export function markCauses(changes: readonly Change[], baseChanges: readonly Change[]): Change[] {
  const atBase = new Map(baseChanges.map((change) => [changeKey(change), change]));
  return changes.map((change) => {
    const twin = atBase.get(changeKey(change));
    const drifted = new Map(twin?.action === change.action ? twin.fields.map((field) => [field.path, field]) : []);
    const marked = change.fields.map((field) => withCause(field, drifted.get(field.path)));
    const fields = withOneReplicaCause(marked, drifted);
    if (change.action === 'update') return { ...change, fields };
    const same =
      twin?.action === change.action &&
      drifted.size === fields.length &&
      fields.every(({ cause }) => cause === 'drift');
    return { ...change, fields, cause: same ? 'drift' : 'edit' };
  });
}

function describeKept({ path, before, after }: Field): string {
  const [key, live, declared] = inWords(path, before, after);
  return `${key} is ${live} (declared: ${declared})`;
}

function keptNote({ kind, name, action, source, sentence }: Change, fields: readonly Field[]): Finding {
  const what =
    action === 'update'
      ? listOf(fields.map(describeKept))
      : `${sentence ?? name} is ${action === 'create' ? 'missing from the cluster' : 'not declared'}`;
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

/** Takes the drift out of changes whose causes are marked, and reports it. A move that kapply began is still finished. */
export function withoutDrift(changes: readonly Change[]): Diff {
  const diff: Diff = { changes: [], findings: [] };
  for (const change of changes) {
    const resumes = change.fields.some(({ path }) => path === 'move');
    const isKept = ({ cause, path }: Field): boolean => cause === 'drift' && (!resumes || path.startsWith(CONFIG));
    const kept = change.action === 'update' ? change.fields.filter(isKept) : [];
    if (kept.length > 0 || change.cause === 'drift') diff.findings.push(keptNote(change, kept));
    if (change.action !== 'update') {
      if (change.cause !== 'drift') diff.changes.push(change);
    } else if (kept.length < change.fields.length) {
      diff.changes.push({ ...change, fields: change.fields.filter((field) => !isKept(field)) });
    }
  }
  return diff;
}
