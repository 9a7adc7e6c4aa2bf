// What rules see of a change, and of a resource whose kind has no `PolicyHooks` of its own.

import type { Desired } from '../core/desired.ts';
import type { Kind } from '../core/kind.ts';
import type { Kinds } from '../core/kinds.ts';
import { assuming } from '../core/known.ts';
import type { Declared } from '../core/ownership.ts';
import type { Change, Field, Source } from '../core/plan.ts';
import type { Origin } from '../core/source.ts';
import { capitalized } from '../core/words.ts';
import {
  type JudgedResource,
  METADATA_FIELDS,
  metadataFacts,
  type PolicyHooks,
  typedByLook,
  variableOf,
} from './index.ts';

const VALUES = 'map<string, dyn>';

function typedValues(values: Iterable<readonly [string, string | null]>): Map<string, unknown> {
  return new Map([...values].flatMap(([path, text]) => (text === null ? [] : [[path, typedByLook(text)]])));
}

function entriesByName({ ownership }: Kind, desired: Desired | undefined): Map<string, Declared> {
  return new Map(Array.from(desired ? ownership.declared(desired) : [], (entry) => [entry.name, entry]));
}

/** The fields are those that a plan would show if it created the resource. */
export function hooksFor(kind: Kind): PolicyHooks {
  const { name: kindName, wording, ownership } = kind;
  return {
    fields: { name: 'string', ...METADATA_FIELDS, values: VALUES },
    spell: (_, value) => value,
    resources({ desired, before, asFound }) {
      const [declared, view] = [new Map(kind.recording.declared(desired)), kind.viewer(before)];
      const entries = [...ownership.declared(desired)].filter(({ deleted }) => !deleted);
      return entries.flatMap((entry) =>
        (entry.members ?? [entry.name]).flatMap((name): JudgedResource | [] => {
          const wanted = Object.entries(declared.get(name) ?? {});
          const fields = wanted.map(([path, after]) => ({ path, before: null, after }) as Field);
          const now = view({ kind: kindName, name, action: 'create', fields });
          const values = asFound ? assuming(now, null) : wanted;
          if (!values) return [];
          return {
            what: capitalized(wording.title(name)),
            resource: name,
            names: [name, entry.name],
            origin: entry.origin,
            isNew: now.known && now.value === null,
            facts: () => ({ [variableOf(kindName)]: { name, ...metadataFacts(entry), values: typedValues(values) } }),
          };
        }),
      );
    },
    removals: (deletions, _, pruner) =>
      deletions.map(({ name, group = name, undeclared, source }) => ({
        what: `Deleting ${wording.title(name)}`,
        resource: name,
        names: [name, group],
        origin: undeclared ? pruner : originAt(source),
        known: { name },
      })),
  };
}

/** A change keeps only the line of what asked for it. */
function originAt(source: Source | undefined): Origin | undefined {
  return source && { file: { name: source.file, locate: () => source, excerpt: () => undefined }, offset: 0 };
}

function changeFacts({ kind, name, action, fields, undeclared = false }: Change, entry: Declared | undefined): object {
  const side = (key: 'before' | 'after'): Map<string, unknown> =>
    typedValues(fields.map((field) => [field.path, field[key]]));
  const paths = fields.map(({ path }) => path);
  return {
    kind,
    name,
    action,
    undeclared,
    ...metadataFacts(entry),
    fields: paths,
    before: side('before'),
    after: side('after'),
  };
}

const VERBS = { create: 'Creating', update: 'Changing', delete: 'Deleting' } as const;

export function hooksForChanges(kinds: Kinds): PolicyHooks {
  return {
    fields: {
      kind: 'string',
      name: 'string',
      action: 'string',
      undeclared: 'bool',
      ...METADATA_FIELDS,
      fields: 'list<string>',
      before: VALUES,
      after: VALUES,
    },
    spell: (_, value) => value,
    resources({ desired, base, before, changes }) {
      // With neither a cluster nor older files, everything that is declared would look new.
      const real = before.cluster.known || base ? changes : changes.filter(({ action }) => action === 'delete');
      return kinds.split(real).flatMap(([kind, own]) => {
        const [entries, older] = [entriesByName(kind, desired), entriesByName(kind, base)];
        return own.map((change): JudgedResource => {
          const { name, group = name, action, undeclared, source } = change;
          // An edit that deletes a resource cannot shed its labels on the way.
          const entry = (action === 'delete' ? [older, entries] : [entries])
            .map((each) => each.get(group) ?? each.get(name))
            .find(Boolean);
          return {
            what: `${VERBS[action]} ${kind.wording.title(name)}`,
            kind: kind.name,
            resource: name,
            names: [name, group],
            origin: undeclared ? desired.manage.origin : originAt(source),
            isNew: action === 'create',
            facts: () => ({ change: changeFacts(change, entry) }),
          };
        });
      });
    },
    removals: () => [],
  };
}
