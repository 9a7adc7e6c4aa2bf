// The journal, apart from where it is kept: what applies record, and what later runs learn from that.
import { randomUUID } from 'node:crypto';
import { changeKey } from '../fields.ts';
import { KplanError } from '../finding.ts';
import type { Change, Finding } from '../plan.ts';
import { type Deed, recordedDeed } from './deeds.ts';
import type { History } from './history.ts';
import { LastApplied } from './last-applied.ts';
import { parseRecord } from './parse-record.ts';
import { pages } from './reading.ts';
import {
  type Envelope,
  formatRecord,
  JOURNAL_VERSION,
  type JournalChange,
  type JournalRecord,
  normalScope,
  type RecordedConsent,
  type RecordedResource,
  type ResourceName,
  type Started,
  type Stored,
} from './record.ts';
import { type Replay, replay } from './replay.ts';
import type { JournalStore } from './store.ts';

export interface Apply extends Pick<Started, 'scope' | 'principal' | 'git' | 'run'> {
  readonly changes: readonly Change[];
  /** Every resource that the files declare, changed or not, without its secret fields. */
  readonly declared: readonly RecordedResource[];
  /** False for a resource that this apply leaves out, whose last applied values then stay. */
  readonly covers?: (resource: ResourceName) => boolean;
  readonly consents: readonly RecordedConsent[];
  /** What the log may be asked for a change by. */
  readonly namesOf?: (change: Change) => string[];
  readonly deedsOf?: (change: Change) => Deed[];
}

export interface RunningApply {
  readonly id: string;
  /**
   * Takes the changes with their status. `isUnspent` is true for a consent whose loss surely did not happen, and
   * `written` are the changes of which anything may have been written.
   */
  finish(
    changes: readonly Change[],
    isUnspent?: (consent: RecordedConsent) => boolean,
    written?: readonly Change[],
  ): Promise<void>;
}

function recorded(
  { kind, name, action, group, sentence, fields }: Change,
  names: readonly string[] = [],
): JournalChange {
  const aliases = names.filter((each) => each !== name && each !== group);
  return {
    kind,
    name,
    action,
    group,
    aliases: aliases.length > 0 ? aliases : undefined,
    sentence,
    fields: fields.map(({ path, before, after, secret }) =>
      secret === undefined ? { path, before, after } : { path, before: null, after: null, secret: true },
    ),
  };
}

const nameOnly = ({ kind, name }: ResourceName): ResourceName => ({ kind, name });

/** Notes what the cluster had of each resource that the journal does not know, so that a failed change stays an edit. */
function withFound(
  declared: readonly RecordedResource[],
  last: LastApplied,
  changes: readonly Change[],
): RecordedResource[] {
  const all = new Map(declared.map((each) => [changeKey(each), each]));
  for (const change of changes) {
    const { kind, name, action, fields } = change;
    if (action === 'create' || last.everyValues(change)[0]) continue;
    const values = all.get(changeKey(change))?.values ?? null;
    const found = { ...values };
    for (const { path, before } of values ? fields : []) {
      if (before === null) delete found[path];
      else found[path] = before;
    }
    all.set(changeKey(change), { kind, name, values, found });
  }
  return [...all.values()];
}

/** Reads the history, keeps it up to date, and adds to it. */
export class Journal {
  private readonly store: JournalStore;
  private readonly version: string;
  private readonly now: () => number;
  private replayed: Replay | undefined;

  /** `version` is kplan's own. */
  constructor(store: JournalStore, version: string, now: () => number = Date.now) {
    this.store = store;
    this.version = version;
    this.now = now;
  }

  /** The first call takes two round trips, and a later one takes one. Calls must not overlap. */
  async read(): Promise<{ history: History; warnings: Finding[] }> {
    const { history, skips } = await this.catchUp();
    return { history, warnings: skips.warnings };
  }

  private async catchUp(): Promise<Replay> {
    const { store: reader, replayed } = this;
    const [{ start, end }, page] = await Promise.all([
      reader.bounds(),
      replayed && reader.read(replayed.next, Number.POSITIVE_INFINITY),
    ]);
    if (!replayed || !page || replayed.next < start || replayed.next > end) {
      this.replayed = await replay(reader, start, end, this.now());
      return this.replayed;
    }
    const add = (records: readonly Stored[]): void => {
      for (const stored of records) replayed.add(stored.offset, parseRecord(stored, reader.cluster), this.now());
    };
    add(page.records);
    for await (const records of pages(reader, page.next, end)) add(records);
    replayed.next = Math.max(page.next, end);
    return replayed;
  }

  /** Records an apply, against the history as last read. Write nothing to the cluster until this resolves. */
  async start({ principal, git, run, covers = () => true, ...apply }: Apply): Promise<RunningApply> {
    const replayed = this.replayed ?? (await this.catchUp());
    const id = randomUUID();
    const scope = normalScope(apply.scope);
    const last = replayed.history.lastApplied(scope) ?? new LastApplied(scope, '');
    const declared = withFound(last.differences(apply.declared, covers), last, apply.changes);
    const spent = apply.consents.map(({ subject, lastDay, reason }) => ({ subject, lastDay, reason }));
    const changes = apply.changes.map((change) => recorded(change, apply.namesOf?.(change)));
    const started = { ...this.envelope(id), type: 'started', scope, principal, git, run, spent, changes } as const;
    const deedsIn = (some: readonly Change[]): RecordedResource[] =>
      some.flatMap((change) => apply.deedsOf?.(change).map((deed) => recordedDeed(change, deed, started.time)) ?? []);
    await this.write({ ...started, declared: [...declared, ...deedsIn(apply.changes)] });

    const finish: RunningApply['finish'] = async (ended, isUnspent = () => false, written = ended) => {
      const results = ended.flatMap(({ kind, name, status, error }) => (status ? [{ kind, name, status, error }] : []));
      const open = new Set(changes.map(changeKey));
      for (const result of results) if (result.status === 'applied') open.delete(changeKey(result));
      const begun = new Set(written.map(changeKey));
      const settled = [
        ...declared.filter((each) => !open.has(changeKey(each))),
        ...deedsIn(ended.filter(({ status }) => status === 'applied')),
      ];
      const withdrawn = deedsIn(ended.filter((change) => !begun.has(changeKey(change)))).map(nameOnly);
      const finished = this.write({
        ...this.envelope(id),
        type: 'finished',
        scope,
        spent: spent.filter((consent) => !isUnspent(consent)),
        unspent: spent.filter(isUnspent),
        results,
        applied: settled.map(nameOnly),
        ...(withdrawn.length > 0 && { withdrawn }),
      });
      await Promise.all([finished, this.checkpointIfDue(replayed)]);
    };
    return { id, finish };
  }

  /** It covers only what was read, so a record that another apply wrote meanwhile is never passed over. */
  private async checkpointIfDue(replayed: Replay): Promise<void> {
    if (!replayed.needsCheckpoint) return;
    const content = replayed.history.toCheckpoint(this.now());
    try {
      await this.write({ ...this.envelope(randomUUID()), type: 'checkpoint', before: replayed.next, ...content });
      replayed.checkpointed();
    } catch (cause) {
      // A checkpoint only saves time, and the next apply writes one.
      if (!(cause instanceof KplanError)) throw cause;
    }
  }

  private envelope(id: string): Envelope {
    const time = new Date(this.now()).toISOString();
    const { cluster } = this.store;
    return { journalVersion: JOURNAL_VERSION, id, part: 1, parts: 1, time, cluster, kplan: this.version };
  }

  private write(record: JournalRecord): Promise<void> {
    return this.store.append(record.id, formatRecord(record));
  }
}
