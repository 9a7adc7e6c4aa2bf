// Whether a new schema breaks. The registry's word counts where it has one; otherwise Avro is judged here.
import type { Type } from 'avsc';
import type { CheckContext } from '../../core/check.ts';
import { assuming, type Known, known, OFFLINE, type Unknown, unknown } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { parseAvro, resolveAvro } from './avro.ts';
import { type Compatibility, checksEveryDirectionOf, directionsOf, strictestOf } from './levels.ts';
import { type Finder, finderOf, isAhead, levelAfter, referredTexts, schemaAfter } from './proposal.ts';
import { existing, type Schema, subjectChanges, type Version } from './state.ts';

/** Confluent ends its reasons with the whole old schema and the settings of the check. */
const NO_REASON = /^\{(?:oldSchema(?:Version)?|validateFields|compatibility):/;
/** It starts a fault with the whole new schema. */
const QUOTED_SCHEMA = /^Invalid schema \{.*, details: /s;
const LONGEST_REASON = 400;

export interface Reason {
  readonly text: string;
  /** The Avro field that it is about. */
  readonly path?: readonly string[];
}

export interface SchemaVerdict {
  readonly level: Compatibility;
  /** Why it is incompatible at that level. */
  readonly incompatible: readonly Reason[];
  /** Logical types that change their meaning, which no registry looks at. */
  readonly misread: readonly Reason[];
  /** Why nobody could tell whether it is compatible. */
  readonly unchecked?: Unknown;
  /** Why its logical types could not be compared. */
  readonly uncompared?: Unknown;
}

export function registryReasons(messages: readonly string[]): string[] {
  const words = messages
    .filter((message) => !NO_REASON.test(message))
    .map((message) => message.replace(QUOTED_SCHEMA, ''))
    .map((message) => {
      const [, type, description = message] =
        /^\{errorType:['"](\w+)['"], description:['"](.*?)(?:['"], additionalInfo:.*|['"]?\})$/s.exec(message) ?? [];
      return `${description.replace(/\s+/g, ' ').slice(0, LONGEST_REASON)}${type ? ` (${type})` : ''}`;
    });
  return [...new Set(words)].map((text) => `The registry says: ${text}`);
}

function avroOf(schema: Schema, find: Finder): Known<Type> {
  const referred = referredTexts(schema, find);
  if (!referred.known) return referred;
  try {
    return known(parseAvro([...referred.value, schema.text], { checksDefaults: false }));
  } catch (cause) {
    return unknown(
      'unsupported',
      `kplan cannot parse one of its versions: ${(cause as Error).message.slice(0, LONGEST_REASON)}`,
    );
  }
}

type OwnVerdict = Pick<SchemaVerdict, 'incompatible' | 'misread'>;

function judgeAvro(schema: Schema, earlier: readonly Version[], level: Compatibility, find: Finder): Known<OwnVerdict> {
  const next = avroOf(schema, find);
  if (!next.known) return next;
  const [incompatible, misread] = [[] as Reason[], [] as Reason[]];
  const place = (path: readonly string[]): string => (path.length > 0 ? `field ${path.join('.')}` : 'the schema');
  for (const version of earlier) {
    const name = version.id === undefined ? 'the old schema' : `version ${version.version}`;
    if (version.type !== 'avro') {
      if (level !== 'none') incompatible.push({ text: `The type of ${name} is ${version.type}` });
      continue;
    }
    const old = avroOf(version, find);
    if (!old.known) return old;
    const resolutions = { backward: resolveAvro(next.value, old.value), forward: resolveAvro(old.value, next.value) };
    for (const direction of directionsOf(level)) {
      const lead =
        direction === 'backward'
          ? `The new schema cannot read records of ${name}`
          : `Readers of ${name} cannot read the new records`;
      for (const { path, problem } of resolutions[direction].unreadable)
        incompatible.push({ path, text: `${lead}, at ${place(path)}: ${problem}` });
    }
    // A change of meaning that an earlier version made has been allowed already.
    for (const { path, written, read } of version === earlier[0] ? resolutions.backward.misread : [])
      misread.push({
        path,
        text: `The type of ${place(path)} goes from ${written} to ${read}, so its values would be misread`,
      });
  }
  return known({ incompatible, misread });
}

/** Apicurio, which has no modes, leaves out the references when it compares Avro, and then cannot parse it. */
export function isBeyondRegistry(change: Change, state: State): boolean {
  const [schema, latest] = [schemaAfter(change, state), existing(state, change.name)];
  const mode = state.subjectEvidence.get(change.name)?.mode;
  if (!schema || !latest || !mode || mode.known || mode.why !== 'unsupported') return false;
  return schema.type === 'avro' && schema.references.size + latest.references.size > 0;
}

/** Undefined for a change that puts no new version over an old one. */
function verdictOn(change: Change, { before: state, desired }: CheckContext, find: Finder): SchemaVerdict | undefined {
  const [schema, latest] = [schemaAfter(change, state), existing(state, change.name)];
  if (!schema || !latest) return undefined;
  const { earlier = known([latest]), verdict: asked = OFFLINE } = state.subjectEvidence.get(change.name) ?? {};
  const inForce = assuming(state.subjectLevels.get(change.name), null);
  // Where the level cannot be read, the registry's verdict is still by that level, and kplan's own is by the strictest.
  const after = assuming(levelAfter(change, state), 'full');
  // Under --keep-drift, the level in force may stay looser than the declared one.
  const level = strictestOf(after, desired?.subjects.get(change.name)?.compatibility?.value ?? after);
  const checkedAt = inForce ?? level;
  const own = !earlier.known
    ? earlier
    : schema.type === 'avro'
      ? judgeAvro(schema, earlier.value, level, find)
      : undefined;
  const { incompatible, misread } = assuming(own, { incompatible: [], misread: [] });
  const verdict = {
    level,
    incompatible: [],
    misread,
    uncompared: schema.type === 'avro' && own && !own.known ? own : undefined,
  };
  if (level === 'none') return verdict;

  const said = assuming(asked, null);
  if (said?.is === 'incompatible' && checksEveryDirectionOf(level, checkedAt)) {
    const reasons = registryReasons(said.reasons).map((text) => ({ text, path: incompatible[0]?.path }));
    return {
      ...verdict,
      incompatible:
        [reasons, incompatible, [{ text: 'The registry refuses it, and gives no reason' }]].find(
          ({ length }) => length > 0,
        ) ?? [],
    };
  }
  const passed = said?.is === 'compatible' && checksEveryDirectionOf(checkedAt, level);
  if (passed && checkedAt === level) return verdict;
  if (schema.type !== latest.type)
    return { ...verdict, incompatible: [{ text: `It goes from ${latest.type} to ${schema.type}` }] };
  if (own?.known || passed) return { ...verdict, incompatible };
  const otherLevel = unknown('unsupported', `the registry checks only at the level in force, ${checkedAt}`);
  return { ...verdict, unchecked: asked.known ? otherLevel : asked };
}

/**
 * By subject. Nobody can judge JSON Schema or Protobuf with a version that is not yet registered, so where that version
 * breaks, each schema that takes it is held to break too.
 */
export function verdictsOn(context: CheckContext): Map<string, SchemaVerdict | undefined> {
  const { before } = context;
  const changes = subjectChanges(context.changes);
  const find = finderOf(before, changes);
  const verdicts = new Map<string, SchemaVerdict | undefined>();
  const judge = (name: string): SchemaVerdict | undefined => {
    const change = changes.get(name);
    if (!change || verdicts.has(name)) return verdicts.get(name);
    const own = verdictOn(change, context, find);
    verdicts.set(name, own);
    if (own?.unchecked?.why !== 'unread') return own;
    const incompatible = [...(schemaAfter(change, before)?.references.values() ?? [])]
      .filter((reference) => isAhead(before, reference) && judge(reference.subject)?.incompatible.length)
      .map(({ subject }) => ({ text: `It takes the new version of ${subject}, which is a break` }));
    if (incompatible.length > 0) verdicts.set(name, { ...own, incompatible, unchecked: undefined });
    return verdicts.get(name);
  };
  for (const name of changes.keys()) judge(name);
  return verdicts;
}
