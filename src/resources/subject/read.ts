import type { HttpReader } from '../../backends/http/index.ts';
import type { ClusterReader } from '../../core/backend.ts';
import { assuming, isUnread, type Known, known, mapKnown, unknown } from '../../core/known.ts';
import type { Needs, State } from '../../core/state.ts';
import type { Compatibility } from './levels.ts';
import { readOpenLifts } from './lift.ts';
import {
  bodyOf,
  GLOBAL_LEVEL,
  LOOKUP,
  levelOf,
  ONE_VERSION,
  SCHEMAS,
  SUBJECT_LEVEL,
  SUBJECTS,
  versionOf,
} from './routes.ts';
import { existing, lookupKey, type SubjectsState, type Version } from './state.ts';
import { isPlainlySame } from './text.ts';

/** Fewer subjects than this are asked for one by one, since the pages may hold many thousands of others. */
const WORTH_PAGES = 50;
export const WHOLE_REGISTRY = '';

export const NO_REGISTRY = unknown('unsupported', 'this cluster has no `registry` under `clusters`');

/** Stands in where no registry is given, so that every subject is unknown and none is absent. */
const NOBODY: HttpReader = { label: 'the registry', read: async () => NO_REGISTRY, readAll: async () => NO_REGISTRY };

export const registryOf = (reader: ClusterReader): HttpReader => reader.registry ?? NOBODY;

export async function readVersion(
  registry: HttpReader,
  subject: string,
  version: number | 'latest',
): Promise<Known<Version | null>> {
  const answer = await registry.read(ONE_VERSION, { params: { subject, version } });
  return mapKnown(answer, (wire) => wire && versionOf(subject, wire));
}

function commonStart(names: readonly string[]): string {
  const [first = '', last = ''] = [0, -1].map((index) => names.toSorted().at(index));
  const length = [...first].findIndex((character, index) => character !== [...last][index]);
  return [...first].slice(0, Math.max(0, length)).join('');
}

/** A page may leave out what a login cannot see, so a subject that is on none is asked for by name. */
async function readLatest(registry: HttpReader, names: readonly string[]): Promise<[string, Known<Version | null>][]> {
  const subjectPrefix = names.some((name) => name.startsWith(':')) ? ':*:' : commonStart(names);
  const pages =
    names.length < WORTH_PAGES
      ? undefined
      : await registry.readAll(SCHEMAS, { query: { latestOnly: true, subjectPrefix } });
  const listed = new Map(
    assuming(pages, [])
      .toSorted((a, b) => a.version - b.version)
      .map((wire) => [wire.subject, wire]),
  );
  return Promise.all(
    names.map(async (name) => {
      const wire = listed.get(name);
      return [name, wire ? known(versionOf(name, wire)) : await readVersion(registry, name, 'latest')];
    }),
  );
}

async function readLevel(registry: HttpReader, subject: string): Promise<Known<Compatibility>> {
  const own =
    subject === WHOLE_REGISTRY
      ? known(null)
      : await registry.read(SUBJECT_LEVEL, { params: { subject }, query: { defaultToGlobal: true } });
  if (!own.known) return own;
  return own.value ? known(levelOf(own.value)) : mapKnown(await registry.read(GLOBAL_LEVEL), levelOf);
}

/** A registry normalises the question and not what it has stored, so it is asked both ways. */
async function isLatest(registry: HttpReader, subject: string, latest: Version, text: string): Promise<Known<boolean>> {
  const body = { ...bodyOf(subject, { ...latest, text }), ...latest.contract };
  for (const normalize of [false, true]) {
    const found = await registry.read(LOOKUP, { params: { subject }, query: { normalize }, body });
    if (!found.known) return found;
    // The answer may be an older version, or one of another context.
    if (found.value?.version === latest.version && found.value.subject === subject) return known(true);
  }
  return known(false);
}

/** The map with a value read for each key that it lacks. It is the same map if it lacks none. */
export async function withMissingRead<Item, Value>(
  map: ReadonlyMap<string, Value>,
  wanted: Iterable<readonly [string, Item]>,
  read: (item: Item) => Promise<Value>,
): Promise<ReadonlyMap<string, Value>> {
  const missing = [...new Map(wanted)].filter(([key]) => !map.has(key));
  if (missing.length === 0) return map;
  return new Map([
    ...map,
    ...(await Promise.all(missing.map(async ([key, item]) => [key, await read(item)] as const))),
  ]);
}

export async function readSubjects(
  reader: ClusterReader,
  needs: Needs,
  state: State,
): Promise<Omit<SubjectsState, 'referredVersions' | 'subjectEvidence'>> {
  const registry = registryOf(reader);
  let { subjectNames } = state;
  if ((needs.subjectsIn || needs.everySubject) && isUnread(subjectNames))
    subjectNames = reader.registry ? await registry.read(SUBJECTS) : known(null);
  const inScope = (name: string): boolean =>
    needs.everySubject || needs.subjectsIn?.some((globs) => globs.matches(name)) === true;
  const listed = (assuming(subjectNames, null) ?? [])
    .filter(inScope)
    .map((name) => ({ name, level: needs.everySubject, text: undefined }));
  const queries = [...(needs.subjects ?? []), ...listed];
  const missing = [...new Set(queries.map(({ name }) => name))].filter((name) => !state.subjects.has(name));
  const withLevel = queries.filter(({ level }) => level).map(({ name }) => name);
  if (needs.everySubject && listed.length > 0) withLevel.push(WHOLE_REGISTRY);
  const withLevels = (levels: State['subjectLevels'], names: readonly string[]): Promise<State['subjectLevels']> =>
    withMissingRead(
      levels,
      names.map((name) => [name, name]),
      (name) => readLevel(registry, name),
    );
  const [latest, askedLevels, openLifts] = await Promise.all([
    readLatest(registry, missing),
    withLevels(state.subjectLevels, withLevel),
    state.openLifts ?? (needs.subjects?.some(({ lift }) => lift) ? readOpenLifts(reader) : undefined),
  ]);
  const mayBeLifted = queries.map(({ name }) => name).filter((name) => openLifts?.has(name));
  const subjectLevels = await withLevels(askedLevels, mayBeLifted);
  const subjects = new Map([...state.subjects, ...latest]);
  const read = { ...state, subjects };
  const comparisons = queries.flatMap(({ name, text }) => {
    const live = existing(read, name);
    return live && text !== undefined ? [[lookupKey(name, text), { name, live, text }] as const] : [];
  });
  const schemaLookups = await withMissingRead(state.schemaLookups, comparisons, async ({ name, live, text }) =>
    isPlainlySame(live, text) ? known(true) : isLatest(registry, name, live, text),
  );
  return { subjects, subjectNames, subjectLevels, openLifts, schemaLookups, isRegistryShared: registry.isShared };
}
