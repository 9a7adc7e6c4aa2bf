import type { HttpReader, HttpWriter } from '../../backends/http/index.ts';
import type { Backend, Cluster, WriteOptions, WriteResult } from '../../core/backend.ts';
import type { CheckContext } from '../../core/check.ts';
import { fieldAt } from '../../core/fields.ts';
import { groupBy, valueAt } from '../../core/group-by.ts';
import { assuming, type Known, mapKnown, type Unknown } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import type { Step } from '../../core/step.ts';
import { type Compatibility, registryLevel } from './levels.ts';
import { INCOMPATIBLE, levelDeclarations, liftOf, refusalsToLift, UNPARSABLE } from './lift.ts';
import { levelAfter, schemaAfter } from './proposal.ts';
import { readVersion } from './read.ts';
import { bodyOf, DELETE_SUBJECT, DROP_SETTINGS, levelOf, REGISTER, SET_LEVEL, SUBJECT_LEVEL } from './routes.ts';
import { nextVersion, type Schema, subjectChanges } from './state.ts';
import { verdictsOn } from './verdict.ts';

interface Ordered {
  readonly subject: string;
  /** The writes of one wave go side by side, once those of the waves before have been made. */
  readonly wave: number;
  /** Apicurio, which has no modes, refuses some of the writes that reach it at the same time. */
  readonly goesAlone: boolean;
}

interface SetSubject extends Ordered {
  readonly op: 'set-subject';
  readonly isNew: boolean;
  readonly level?: Compatibility;
  readonly schema?: Schema;
  /** The number that the schema must get, since others of this plan may refer to it. */
  readonly version: number;
  /** The statuses of the refusals that the level may be lifted for. */
  readonly liftsFor: readonly string[];
  /** The registry has passed it. */
  readonly isChecked: boolean;
}

interface DeleteSubject extends Ordered {
  readonly op: 'delete-subject';
  readonly permanent: boolean;
}

export type SubjectWrite = SetSubject | DeleteSubject;

const DONE: WriteResult = { status: 'done' };
const BATCH_SIZE = 64;

const REFUSED = 'The registry refuses the schema as incompatible. Plan again, to see the break and how to allow it';

/** The registry's error codes start with their HTTP status. */
function isRefusal(result: WriteResult, statuses: readonly string[]): boolean {
  return result.status === 'failed' && statuses.includes(result.error.slice(0, 3));
}

const notRead = ({ detail }: Unknown): WriteResult => ({
  status: 'failed',
  error: 'NO_ANSWER',
  message: `The subject cannot be read: ${detail}`,
});

/** The requests of one write. Once begun, it is finished even after an interrupt, so that no level stays lifted. */
class SubjectWriter {
  hasWritten = false;
  private readonly reader: HttpReader;
  private readonly writer: HttpWriter;
  private readonly params: { readonly subject: string };
  private readonly options: WriteOptions;

  constructor(cluster: Cluster, subject: string, { validateOnly, onThrottle }: WriteOptions) {
    this.reader = cluster.registry as HttpReader;
    this.writer = {
      write: async (...request) => {
        const result = await (cluster.registryWriter as HttpWriter).write(...request);
        this.hasWritten ||= result.status === 'done' || (result.status === 'failed' && result.error === 'NO_ANSWER');
        return result;
      },
    };
    this.params = { subject };
    this.options = { validateOnly, onThrottle };
  }

  async delete(permanent: boolean): Promise<WriteResult> {
    const { writer, params, options } = this;
    const soft = await writer.write(DELETE_SUBJECT, { params }, options);
    return permanent && soft.status === 'done'
      ? writer.write(DELETE_SUBJECT, { params, query: { permanent } }, options)
      : soft;
  }

  /** The level comes first, so that the registry holds the schema to it. Apicurio takes none for a new subject. */
  async set(write: SetSubject): Promise<WriteResult> {
    const { schema, level, isNew } = write;
    if (!schema) return level ? this.setLevel(level) : DONE;
    if (level && !isNew) return this.registerAtNewLevel(schema, level, write);
    const result = await this.registerOrLift(schema, write);
    if (result.status === 'failed' && isRefusal(result, [INCOMPATIBLE])) return { ...result, message: REFUSED };
    return level && result.status === 'done' ? this.setLevel(level) : result;
  }

  /** A plan cannot always ask about a level that is not in force. If the schema is refused, the old level comes back. */
  private async registerAtNewLevel(schema: Schema, level: Compatibility, write: SetSubject): Promise<WriteResult> {
    const former = await this.ownLevel();
    if (!former.known) return notRead(former);
    const set = await this.setLevel(level);
    if (set.status !== 'done') return set;
    const result = await this.registerOrLift(schema, write);
    if (result.status !== 'failed' || !isRefusal(result, [INCOMPATIBLE, UNPARSABLE])) return result;
    const isRestored = (await this.setLevel(former.value)).status === 'done';
    this.hasWritten = !isRestored;
    if (!isRefusal(result, [INCOMPATIBLE])) return result;
    const message = `The registry refuses the schema as not ${level} compatible, so the subject is left as it was. To see the break and allow it, first apply the new level with the old schema`;
    return { ...result, message: isRestored ? message : REFUSED };
  }

  /** See lift.ts. */
  private async registerOrLift(schema: Schema, { version, liftsFor }: SetSubject): Promise<WriteResult> {
    const first = await this.register(schema, version);
    if (!isRefusal(first, liftsFor)) return first;
    const former = await this.ownLevel();
    if (!former.known) return notRead(former);
    const lifted = await this.setLevel('none');
    const result = lifted.status === 'done' ? await this.register(schema, version) : lifted;
    const restored = await this.setLevel(former.value);
    if (restored.status !== 'failed') return result;
    const message = `Its compatibility may be left at none. Run this again to set it back. ${restored.message}`;
    return { ...restored, message };
  }

  /** Null if the subject follows the registry's level. */
  private async ownLevel(): Promise<Known<Compatibility | null>> {
    return mapKnown(await this.reader.read(SUBJECT_LEVEL, { params: this.params }), (own) => own && levelOf(own));
  }

  private setLevel(level: Compatibility | null): Promise<WriteResult> {
    const { writer, params, options } = this;
    return level
      ? writer.write(SET_LEVEL, { params, body: { compatibility: registryLevel(level) } }, options)
      : writer.write(DROP_SETTINGS, { params }, options);
  }

  private async register(schema: Schema, version: number): Promise<WriteResult> {
    const { reader, writer, params, options } = this;
    // A registry answers an earlier version's text with success, and changes nothing. Confluent's makes a new version
    // if it is given the number, and Apicurio if the bytes differ.
    const forced = { ...bodyOf(params.subject, { ...schema, text: schema.text + '\n'.repeat(version) }), version };
    for (const body of [bodyOf(params.subject, schema), forced]) {
      const result = await writer.write(REGISTER, { params, body }, options);
      if (result.status !== 'done') return result;
      const latest = await readVersion(reader, params.subject, 'latest');
      if (!latest.known) return notRead(latest);
      if (latest.value?.version === version) return DONE;
      if (latest.value && latest.value.version > version)
        return {
          status: 'failed',
          error: 'CONFLICT',
          message: `Someone else registered a version meanwhile: the latest is ${latest.value.version}, not ${version}`,
        };
    }
    return DONE;
  }
}

export async function send(cluster: Cluster, write: SubjectWrite, options: WriteOptions): Promise<WriteResult> {
  if (options.signal?.aborted || (await options.mayWrite?.()) === false) return { status: 'unsent' };
  if (options.validateOnly) return write.op === 'set-subject' && write.isChecked ? DONE : { status: 'unsent' };
  const writer = new SubjectWriter(cluster, write.subject, options);
  const result = await (write.op === 'set-subject' ? writer.set(write) : writer.delete(write.permanent));
  return result.status === 'failed' ? { ...result, isPartlyMade: writer.hasWritten } : result;
}

export async function sendInWaves(
  backend: Backend<SubjectWrite>,
  cluster: Cluster,
  writes: readonly SubjectWrite[],
  options: WriteOptions = {},
): Promise<WriteResult[]> {
  const size = writes.some(({ goesAlone }) => goesAlone) ? 1 : BATCH_SIZE;
  const results = new Map<SubjectWrite, WriteResult | undefined>();
  for (const [, wave] of [...groupBy(writes, (write) => write.wave)].sort(([left], [right]) => left - right)) {
    // An interrupt is heeded between batches.
    for (let start = 0; start < wave.length; start += size) {
      const batch = wave.slice(start, start + size);
      const done = results.size;
      const answers = await backend.write(cluster, batch, {
        ...options,
        onProgress: (count) => options.onProgress?.(done + count),
      });
      for (const [index, write] of batch.entries()) results.set(write, answers[index]);
    }
    if (!options.validateOnly && wave.some((write) => results.get(write)?.status !== 'done')) break;
  }
  return writes.map((write) => results.get(write) ?? { status: 'unsent' });
}

export function steps(own: readonly Change[], context: CheckContext): Step<SubjectWrite>[] {
  const { before } = context;
  const changes = subjectChanges(own);
  // A schema is registered after those that it refers to, and deleted before them.
  const waitsFor = (change: Change): readonly string[] =>
    change.action === 'delete'
      ? assuming(before.subjectEvidence.get(change.name)?.referrers, [])
      : Array.from(schemaAfter(change, before)?.references.values() ?? [], ({ subject }) => subject);
  const verdicts = verdictsOn(context);
  // What only its registration can judge goes first, with what it refers to, so that a refusal stops all the rest.
  const first = new Set(own.filter(({ name }) => verdicts.get(name)?.unchecked));
  for (const change of first)
    for (const other of waitsFor(change).flatMap((name) => changes.get(name) ?? [])) first.add(other);
  const declaresLevel = levelDeclarations(context);
  const waves = new Map<string, number>();
  const waveOf = (name: string): number =>
    valueAt(waves, name, () => {
      const change = changes.get(name);
      // Old versions of two subjects may refer to each other.
      waves.set(name, 0);
      return change ? 1 + Math.max(0, ...waitsFor(change).map(waveOf)) : 0;
    });
  return own.map((change) => {
    const { name: subject, action } = change;
    const order = {
      subject,
      wave: waveOf(subject) + (first.has(change) ? 0 : own.length),
      goesAlone: !before.subjectEvidence.get(subject)?.mode.known,
    };
    if (action === 'delete') {
      const write = {
        op: 'delete-subject',
        ...order,
        permanent: fieldAt(change, 'permanent') !== undefined,
      } as const;
      return { phase: 'delete-subjects', activity: 'deleting subjects', write, change };
    }
    const level = fieldAt(change, 'compatibility')?.after as Compatibility | undefined;
    const verdict = verdicts.get(subject);
    const write: SetSubject = {
      op: 'set-subject',
      ...order,
      isNew: action === 'create',
      // Apicurio refuses to set `none` where that is in force.
      level: level === 'none' && assuming(before.subjectLevels.get(subject), null) === level ? undefined : level,
      schema: schemaAfter(change, before),
      version: nextVersion(before, subject),
      liftsFor: refusalsToLift(change, verdict, before),
      isChecked: before.subjectEvidence.get(subject)?.verdict?.known === true && !verdict?.unchecked,
    };
    // A lift that was left open is closed by the next change that is made in full.
    const lifts = write.liftsFor.length > 0 || before.openLifts?.has(subject);
    const kept = lifts ? assuming(levelAfter(change, before), null) : null;
    const interim = kept ? liftOf(kept) : undefined;
    const needsJournal = write.liftsFor.length > 0 && !declaresLevel(subject);
    return { phase: 'register-schemas', activity: 'registering schemas', write, change, interim, needsJournal };
  });
}
