import { changeKey } from '../fields.ts';
import { tokenWord } from '../finding.ts';
import type { Finding } from '../plan.ts';
import { consentKey } from './history.ts';
import { parseRecord } from './parse-record.ts';
import { pages, Skips } from './reading.ts';
import type { Finished, JournalChange, RecordedConsent, Result, Started, Stored } from './record.ts';
import type { JournalReader } from './store.ts';

/** One apply. All of its text is untrusted. */
export interface LogEntry extends Pick<Started, 'id' | 'time' | 'kplan' | 'scope' | 'principal' | 'git' | 'run'> {
  /** Absent if it is still running, or was killed. */
  finished?: string;
  /** A change has no status if the apply did not record one. */
  changes: (JournalChange & Partial<Result>)[];
  spent: RecordedConsent[];
}

export interface LogQuery {
  readonly since?: number;
  /** Keeps only these changes, and the applies that have one. */
  readonly matches?: (change: JournalChange) => boolean;
}

interface Parts {
  readonly started: Map<number, Started>;
  readonly finished: Map<number, Finished>;
}

/** Checkpoints are large and of no use to the log, and kplan writes the type before the lists. */
function looksLikeCheckpoint(stored: Stored): boolean {
  const text = stored.text();
  return text.known && /^[^[]{0,400}"type":"checkpoint"/.test(text.value);
}

/** A subject is `code:resource:detail`. */
function isAbout({ subject }: RecordedConsent, names: ReadonlySet<string>): boolean {
  const [, ...words] = subject.split(':');
  return words.some((_, end) => names.has(words.slice(0, end).join(':')));
}

/** With `narrowed`, the changes are only some, and the consents of the other resources are left out too. */
function entryOf(parts: Parts, narrowed: boolean): LogEntry[] {
  const started = [...parts.started.values()].sort((a, b) => a.part - b.part);
  const finished = [...parts.finished.values()];
  if (!started[0]) return [];
  const { id, time, kplan, scope, principal, run } = started[0];
  const git = started[0].git && { ...started[0].git, ancestors: undefined };
  const results = new Map(finished.flatMap((part) => part.results).map((result) => [changeKey(result), result]));
  const unspent = new Set(finished.flatMap((part) => part.unspent).map(consentKey));
  const changes = started
    .flatMap((part) => part.changes)
    .map((change) => {
      const { status, error } = results.get(changeKey(change)) ?? {};
      return { ...change, status, error };
    });
  const names = new Set(changes.flatMap(({ name, group = name }) => [name, group].map(tokenWord)));
  const spent = started
    .flatMap((part) => part.spent)
    .filter((consent) => !unspent.has(consentKey(consent)) && (!narrowed || isAbout(consent, names)));
  return [{ id, time, finished: finished[0]?.time, kplan, scope, principal, git, run, changes, spent }];
}

/** The applies that started since a time, newest first. Nothing older is read. */
export async function readLog(
  reader: JournalReader,
  { since = 0, matches }: LogQuery = {},
): Promise<{ entries: LogEntry[]; warnings: Finding[] }> {
  const [{ end }, from] = await Promise.all([reader.bounds(), reader.offsetAt(since)]);
  const applies = new Map<string, Parts>();
  const skips = new Skips();
  for await (const page of pages(reader, from ?? end, end)) {
    for (const stored of page) {
      if (looksLikeCheckpoint(stored)) continue;
      const record = parseRecord(stored, reader.cluster);
      if (record.type === 'skipped') skips.add(stored.offset, record.why);
      if (record.type === 'skipped' || record.type === 'checkpoint') continue;
      const parts = applies.get(record.id) ?? { started: new Map(), finished: new Map() };
      applies.set(record.id, parts);
      if (record.type === 'finished') parts.finished.set(record.part, { ...record, applied: [] });
      else
        parts.started.set(record.part, { ...record, declared: [], changes: record.changes.filter(matches ?? Boolean) });
    }
  }
  const entries = [...applies.values()]
    .flatMap((parts) => entryOf(parts, matches !== undefined))
    .filter(({ changes }) => !matches || changes.length > 0);
  return { entries: entries.reverse(), warnings: skips.warnings };
}
