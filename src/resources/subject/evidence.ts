// The second read, for the subjects that change: their history, their mode, and the registry's verdict.
import type { HttpReader } from '../../backends/http/index.ts';
import type { ClusterReader } from '../../core/backend.ts';
import { assuming, type Known, known, mapKnown, type Unknown, unknown } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import type { Needs, State } from '../../core/state.ts';
import { isTransitive } from './levels.ts';
import { isAhead, levelAfter, schemaAfter } from './proposal.ts';
import { readSubjects, readVersion, registryOf, withMissingRead } from './read.ts';
import { bodyOf, CHECK_ALL, CHECK_ONE, MODE, REFERRING_IDS, USES_OF_ID, VERSIONS, type WireCheck } from './routes.ts';
import {
  type Evidence,
  existing,
  REFERENCES,
  type RegistryVerdict,
  referenceText,
  type Schema,
  type SubjectsState,
  type Version,
} from './state.ts';

async function readEach<Item, T>(
  items: Known<readonly Item[]>,
  read: (item: Item) => Promise<Known<T>>,
): Promise<Known<T[]>> {
  if (!items.known) return items;
  const answers = await Promise.all(items.value.map((item) => read(item)));
  return (
    answers.find((answer): answer is Unknown => !answer.known) ??
    known(answers.map((answer) => (answer as { value: T }).value))
  );
}

async function readVersionNumbers(registry: HttpReader, subject: string, deleted: boolean): Promise<Known<number[]>> {
  const numbers = await registry.read(VERSIONS, { params: { subject }, query: { deleted } });
  return mapKnown(numbers, (all) => all.toSorted((left, right) => left - right));
}

async function readEarlier(registry: HttpReader, subject: string): Promise<Known<Version[]>> {
  const versions = await readEach(await readVersionNumbers(registry, subject, false), (version) =>
    readVersion(registry, subject, version),
  );
  return mapKnown(versions, (all) => all.flatMap((version) => version ?? []).reverse());
}

async function readReferrers(
  registry: HttpReader,
  subject: string,
  versions: Known<readonly number[]>,
): Promise<Known<string[]>> {
  const ids = await readEach(versions, (version) => registry.read(REFERRING_IDS, { params: { subject, version } }));
  // An id means something only in the context of a subject.
  const uses = await readEach(
    mapKnown(ids, (all) => [...new Set(all.flat())]),
    (id) => registry.read(USES_OF_ID, { params: { id }, query: { subject } }),
  );
  return mapKnown(uses, (all) => [...new Set(all.flat().map((use) => use.subject))]);
}

/**
 * The registry always checks at the level in force. Its check of the latest version passes what a transitive level
 * refuses, so such a level is checked against all versions: in one request if it is in force, or else one by one.
 */
async function readVerdict(
  registry: HttpReader,
  subject: string,
  schema: Schema,
  earlier: Known<readonly Version[]>,
  allAtOnce: boolean,
): Promise<Known<RegistryVerdict>> {
  const body = bodyOf(subject, schema);
  const check = (version: number | string | undefined, verbose = true): Promise<Known<WireCheck | null>> =>
    registry.read(version === undefined ? CHECK_ALL : CHECK_ONE, {
      params: { subject, ...(version && { version }) },
      query: { verbose },
      body,
    });
  const whole = allAtOnce ? await check(undefined) : undefined;
  const numbers = mapKnown(earlier, (all) => (all.length > 0 ? all.map(({ version }) => version) : ['latest']));
  const answers =
    whole && (whole.known || whole.why !== 'unsupported')
      ? mapKnown(whole, (one) => [one])
      : await readEach<number | string, WireCheck | null>(numbers, check);
  if (!answers.known) return answers;
  const refusals = answers.value.filter((answer) => !answer?.is_compatible);
  if (refusals.length === 0) return known({ is: 'compatible', reasons: [] });
  const isInvalid = refusals.includes(null) || assuming(await check('latest', false), 'parsed') === null;
  return known({
    is: isInvalid ? 'invalid' : 'incompatible',
    reasons: refusals.flatMap((answer) => answer?.messages ?? []),
  });
}

async function readForSchema(
  registry: HttpReader,
  change: Change,
  schema: Schema,
  state: State,
): Promise<Partial<Evidence>> {
  const { name } = change;
  const latest = existing(state, name);
  const isTransitiveAfter = isTransitive(assuming(levelAfter(change, state), 'full-transitive'));
  const earlier = latest && isTransitiveAfter ? await readEarlier(registry, name) : known(latest ? [latest] : []);
  const allAtOnce = !latest || (isTransitiveAfter && isTransitive(assuming(state.subjectLevels.get(name), 'none')));
  const ask = (asked: Schema): Promise<Known<RegistryVerdict>> =>
    readVerdict(registry, name, asked, earlier, allAtOnce);
  const ahead = [...schema.references.values()].find((reference) => isAhead(state, reference));
  if (!ahead) return { earlier, verdict: await ask(schema) };
  // With the versions that there are, the registry can still find a break in the schema's own text.
  const references = new Map(
    Array.from(schema.references, ([key, one]) => [
      key,
      isAhead(state, one) ? { ...one, version: existing(state, one.subject)?.version ?? 1 } : one,
    ]),
  );
  const rough = latest && (await ask({ ...schema, references }));
  const counts = rough && (!rough.known || rough.value.is === 'incompatible');
  return {
    earlier,
    verdict: counts ? rough : unknown('unread', `it refers to ${ahead.subject}, which this apply registers first`),
  };
}

/** Tells whether evidence was read for this change. A reference's version is left out, since it may not be known yet. */
function questionOf({ action, fields }: Change): string {
  return JSON.stringify([action, fields.map(({ path, after }) => [path, REFERENCES.keyOf(path) ?? after])]);
}

async function readEvidence(registry: HttpReader, change: Change, state: State): Promise<Evidence> {
  const subject = change.name;
  const schema = schemaAfter(change, state);
  const [versions, mode, forSchema] = await Promise.all([
    readVersionNumbers(registry, subject, true),
    registry.read(MODE, { params: { subject }, query: { defaultToGlobal: true } }),
    schema && readForSchema(registry, change, schema, state),
  ]);
  const referrers = change.action === 'delete' ? await readReferrers(registry, subject, versions) : undefined;
  return { asked: questionOf(change), versions, mode: mapKnown(mode, (one) => one.mode), referrers, ...forSchema };
}

/** Reads the versions that these schemas refer to, then those that these refer to, and so on. */
async function readReferred(
  registry: HttpReader,
  schemas: readonly Schema[],
  known: SubjectsState['referredVersions'],
): Promise<SubjectsState['referredVersions']> {
  const references = schemas
    .flatMap((schema) => [...schema.references.values()])
    .filter((one) => !known.has(referenceText(one)));
  if (references.length === 0) return known;
  const more = await withMissingRead(
    known,
    references.map((one) => [referenceText(one), one]),
    ({ subject, version }) => readVersion(registry, subject, version),
  );
  return readReferred(
    registry,
    references.flatMap((one) => assuming(more.get(referenceText(one)), null) ?? []),
    more,
  );
}

export async function read(reader: ClusterReader, needs: Needs, previous: State): Promise<SubjectsState> {
  const registry = registryOf(reader);
  const first = await readSubjects(reader, needs, previous);
  const state = { ...previous, ...first };
  const changes = (needs.subjects ?? []).flatMap(({ change }) => change ?? []);
  const kept = new Map(state.subjectEvidence);
  for (const change of changes) if (kept.get(change.name)?.asked !== questionOf(change)) kept.delete(change.name);
  const subjectEvidence = await withMissingRead(
    kept,
    changes.map((change) => [change.name, change]),
    (change) => readEvidence(registry, change, state),
  );
  const schemas = changes.flatMap((change) =>
    [schemaAfter(change, state) ?? [], assuming(subjectEvidence.get(change.name)?.earlier, [])].flat(),
  );
  return { ...first, subjectEvidence, referredVersions: await readReferred(registry, schemas, state.referredVersions) };
}
