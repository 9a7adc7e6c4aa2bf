import { type Desired, seeksUndeclared } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import type { DiffOptions } from '../../core/kind.ts';
import type { Change } from '../../core/plan.ts';
import type { Needs } from '../../core/state.ts';
import { topicOf } from './names.ts';
import { referredTo, type SubjectQuery } from './state.ts';

/** Only its history shows a subject that is soft-deleted. */
function permanentDeletion(name: string): Change {
  return { kind: 'subject', name, action: 'delete', fields: [{ path: 'permanent', before: 'true', after: null }] };
}

export function needs(desired: Desired, options: DiffOptions): Needs {
  const { subjects, manage } = desired;
  const queries = [...subjects.values()].flatMap(
    ({ name, schema, compatibility, references, permanent }): SubjectQuery[] => [
      {
        name,
        text: schema?.value.text,
        level: compatibility !== undefined,
        lift: schema !== undefined,
        change: permanent ? permanentDeletion(name) : undefined,
      },
      ...Array.from(references.values(), ({ subject }) => ({ name: subject })),
    ],
  );
  const scope = seeksUndeclared(desired, 'subjects', options) ? manage.subjects : undefined;
  return { subjects: queries.length > 0 ? queries : undefined, subjectsIn: scope && [scope] };
}

function queryToView(change: Change): SubjectQuery {
  const { name } = change;
  const text = fieldAt(change, 'schema')?.after ?? undefined;
  return {
    name,
    text,
    level: Boolean(fieldAt(change, 'compatibility')),
    change: fieldAt(change, 'permanent') && change,
  };
}

export function needsToView(changes: readonly Change[]): Needs {
  return { subjects: changes.map(queryToView) };
}

export function needsToJudge(changes: readonly Change[], judgesLosses: boolean): Needs {
  if (!judgesLosses) return {};
  const referred = changes.flatMap(({ fields }) => referredTo(fields).map((name) => ({ name })));
  return {
    subjects: [
      ...changes.map((change) => ({ ...queryToView(change), level: change.action !== 'delete', lift: true, change })),
      ...referred,
    ],
    topics: changes.flatMap(({ name, action }) => (action !== 'create' && topicOf(name)) || []),
  };
}
