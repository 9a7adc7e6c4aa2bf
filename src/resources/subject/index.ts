// Schema Registry subjects: the latest schema of each, its references and its compatibility level. This file holds
// only what every plan needs. The rest is loaded when the files, a saved plan or a command first touch a subject.

import { overHttp } from '../../backends/http/index.ts';
import { EVERY_ACTION } from '../../core/change-form.ts';
import type { Globs } from '../../core/desired.ts';
import { warning } from '../../core/finding.ts';
import { tallyOf } from '../../core/inventory.ts';
import type { Kind, ParseContext } from '../../core/kind.ts';
import { isUnread, known } from '../../core/known.ts';
import { lazyCode } from '../../core/lazy.ts';
import type { Change, Field } from '../../core/plan.ts';
import type { Origin } from '../../core/source.ts';
import { child, entriesOf, type YamlNode } from '../../files/nodes.ts';
import { subjectDependency } from './dependency.ts';
import type { InventorySubject } from './import.ts';
import { COMPATIBILITY_LEVELS } from './levels.ts';
import { fullName, subjectNameProblem, topicOf } from './names.ts';
import { needs, needsToJudge, needsToView } from './needs.ts';
import { SUBJECT_OWNERSHIP } from './ownership.ts';
import { type DesiredSubject, REFERENCES, SCHEMA_TYPES, type SubjectQuery, type SubjectsState } from './state.ts';
import type { SubjectWrite } from './write.ts';

export { COMPATIBILITY_LEVELS } from './levels.ts';
export { fullName, subjectNameProblem } from './names.ts';

declare module '../../core/desired.ts' {
  interface Scopes {
    readonly subjects?: Globs;
  }
}

declare module '../../core/kind.ts' {
  interface KindTypes {
    subject: {
      desired: {
        /** Each comes after those whose latest version it refers to. */
        readonly subjects: ReadonlyMap<string, DesiredSubject>;
        /** Subjects that `only` leaves out here. They are never pruned. */
        readonly subjectsElsewhere: ReadonlyMap<string, Origin>;
      };
      state: SubjectsState;
      needs: {
        subjects: readonly SubjectQuery[];
        /** The names of all subjects, and the latest version of those that match. */
        subjectsIn: readonly Globs[];
        /** The latest version and the level of each, if the cluster has a registry. */
        everySubject: boolean;
      };
      path: 'type' | 'schema' | 'compatibility' | `references.${string}` | 'version' | 'permanent';
      inventory: { readonly subjects: Map<string, InventorySubject> };
      write: SubjectWrite;
    };
  }
}

const { load, code, ifLoaded } = lazyCode(() => import('./loaded.ts'));

function mentionsSubjects({ documents }: ParseContext): boolean {
  const hasSchema = (node: YamlNode): boolean => entriesOf(node).has('schema') || entriesOf(node).has('keySchema');
  const anyIn = (node: YamlNode | undefined, test: (value: YamlNode) => boolean): boolean => {
    for (const { value } of entriesOf(node).values()) if (test(value)) return true;
    return false;
  };
  return documents.some(
    (document) =>
      child(document, 'subjects') ??
      child(child(document, 'manage'), 'subjects') ??
      anyIn(child(document, 'topics'), (topic) => hasSchema(topic) || anyIn(child(topic, 'overrides'), hasSchema)),
  );
}

function makes({ path, before, after, secret }: Field, { action, fields }: Change): boolean {
  if (secret !== undefined) return false;
  const has = (wanted: string): boolean => fields.some((field) => field.path === wanted);
  if (action === 'delete') return has('version') && (path === 'version' || (path === 'permanent' && before === 'true'));
  if (action === 'create' && !(has('type') && has('schema'))) return false;
  if (path === 'type') return SCHEMA_TYPES.some((type) => type === after);
  if (path === 'compatibility') return COMPATIBILITY_LEVELS.some((level) => level === after);
  return path === 'schema' ? Boolean(after) : path.startsWith('references.') && /^(?:.+@\d+)?$/.test(after ?? '');
}

const isOfVersion = ({ path }: Field): boolean => path !== 'compatibility';

const SIDE_BY_SIDE = overHttp<SubjectWrite>({
  name: 'Schema Registry',
  // A forced version is refused so where a server that lags had hidden the success of the first attempt.
  meaningOf: (error) => (error === '42201' ? 'repeat' : undefined),
  write: (cluster, write, options) => code().send(cluster, write, options),
});

export const subjectKind: Kind<'subject'> = {
  name: 'subject',
  wording: {
    title: (name) => `subject ${name}`,
    field: (path) => path.replace(/^references\./, 'reference '),
    value: (path, value) => (path === 'schema' && ifLoaded()?.fingerprint(value)) || value,
    isText: (path) => path === 'schema',
    layOut: (text) => ifLoaded()?.readable(text) ?? text,
    isSame: (path, left, right) =>
      left === right || (path === 'schema' && code().fingerprint(left) === code().fingerprint(right)),
  },
  aliasesOf: ({ name }) => [topicOf(name) ?? []].flat(),
  scope: { key: 'subjects', namesSeen: ({ subjects }) => [...subjects.keys()] },
  ownership: SUBJECT_OWNERSHIP,
  parse: async (context) =>
    mentionsSubjects(context)
      ? (await load()).parseSubjects(context)
      : { subjects: new Map(), subjectsElsewhere: new Map() },
  declare: (desired) => (desired.subjects.size > 0 ? code().declare(desired) : { subjectNames: known([]) }),
  unread: (gap) => ({
    subjects: new Map(),
    subjectNames: gap,
    subjectLevels: new Map(),
    schemaLookups: new Map(),
    referredVersions: new Map(),
    subjectEvidence: new Map(),
  }),
  needs,
  needsToJudge,
  needsToView,
  async read(reader, wanted, { state }) {
    if (wanted.subjects || wanted.subjectsIn || (wanted.everySubject && reader.registry))
      return (await load()).read(reader, wanted, state);
    return wanted.everySubject && isUnread(state.subjectNames) ? { subjectNames: known(null) } : undefined;
  },
  diff: (desired, state, options) =>
    desired.subjects.size > 0 || desired.manage.subjects
      ? code().diff(desired, state, options)
      : { changes: [], findings: [] },
  viewer: (state) => (change) => code().view(state, change),
  project: (state, changes) => code().project(state, changes),
  abandoned: (old, now) =>
    [...old.subjects.values()]
      .filter(
        ({ name, deleted }) =>
          !deleted && !now.subjects.has(name) && !(now.manage.prune && code().isUndeclared(now, name)),
      )
      .map(({ name }) =>
        warning('unmanaged', `Subject ${name} stays in the registry, and no file manages it any more`, {
          kind: 'subject',
          resource: name,
          hint: 'To delete it, keep it under `subjects` with `deleted: true`',
        }),
      ),
  validity: [(context) => ifLoaded()?.checkSubjects(context) ?? []],
  cost: (context, measuring) =>
    context.changes.some(({ kind }) => kind === 'subject') ? code().cost(context, measuring) : [],
  form: { actions: EVERY_ACTION, takesName: (name) => fullName(name) === name && !subjectNameProblem(name), makes },
  backend: {
    ...SIDE_BY_SIDE,
    write: (cluster, writes, options) => code().sendInWaves(SIDE_BY_SIDE, cluster, writes, options),
  },
  steps: (changes, context) => code().steps(changes, context),
  recording: {
    declared: (desired) => (desired.subjects.size > 0 ? code().recorded(desired) : []),
    claims: ({ subjects }) => [...subjects.values()].flatMap(({ name, deleted }) => (deleted ? name : [])),
    isOptional: ({ path }) => path === 'compatibility',
    followsFrom: (field) => (REFERENCES.has(field) ? 'references' : undefined),
    abridge: (path, value) => (path === 'schema' ? code().fingerprint(value) : value),
  },
  importing: {
    empty: () => ({ subjects: new Map() }),
    needs: { everySubject: true },
    needsFolder: true,
    load,
    describe: (importer) => ifLoaded()?.describe(importer),
    write: (inventories) =>
      inventories.filter(({ subjects }) => subjects.size > 0).map((one) => code().write(one, inventories)),
    tally: tallyOf('subject', ({ subjects }) => subjects.size),
  },
  adopting: { edit: (adoption, changes) => code().adopt(adoption, changes) },
  auditing: {
    needs: () => ({ everySubject: true }),
    judge: (state, _, reader) => (reader.registry ? code().audit(state) : {}),
    originOf: (name, { subjects }) => subjects.get(name)?.origin,
  },
  showing: async () => (await import('./showing.ts')).SUBJECT_SHOWING,
  planning: {
    dependency: subjectDependency,
    isNeverKept: (field, { name }, state) => !isOfVersion(field) && Boolean(state && code().liftedFrom(state, name)),
    // A version is registered whole, so an edit of any part takes the rest along.
    alignCauses: (fields) =>
      fields.some((field) => isOfVersion(field) && field.cause === 'edit')
        ? fields.map((field) =>
            isOfVersion(field) && field.cause === 'drift' ? { ...field, cause: 'edit', base: field.after } : field,
          )
        : fields,
  },
};
