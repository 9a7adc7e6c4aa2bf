// The journal's records, and their text. Reading one back is in parse-record.ts, since its validator is large.
import type { FileSet, JournalRecord, RecordedConsent } from '../generated/journal.ts';
import type { Known } from '../known.ts';
import { byText } from '../words.ts';

export type * from '../generated/journal.ts';

export const JOURNAL_VERSION = 1;
/** Below Kafka's default message size, even if compression gains nothing. */
const PART_BYTES = 900_000;

/** One record as the store has it. */
export interface Stored {
  readonly offset: number;
  /** Decompresses it, which most records that are fetched never need. */
  text(): Known<string>;
}

export interface Skipped {
  readonly type: 'skipped';
  /** A clause, such as "a newer kplan wrote it". */
  readonly why: string;
  /** What it says was spent. Believing that can only block a loss, and overlooking it could allow one. */
  readonly spent: RecordedConsent[];
}

/** Without the login that a remote's URL may hold, and with the paths in one order. */
export function normalScope({ repository, paths, variant }: FileSet): FileSet {
  return { repository: repository.replace(/\/\/[^/]*@/, '//'), paths: [...new Set(paths)].sort(byText), variant };
}

export function scopeKey(scope: FileSet): string {
  return JSON.stringify(normalScope(scope));
}

/** A record as one text, or as several that share out its lists. Each is a valid record. */
export function formatRecord(record: JournalRecord): string[] {
  const lists = Object.entries(record).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]));
  const emptyLists = (): Record<string, unknown[]> => Object.fromEntries(lists.map(([name]) => [name, []]));
  const room = PART_BYTES - Buffer.byteLength(JSON.stringify({ ...record, ...emptyLists() }));
  const parts = [emptyLists()];
  let used = 0;
  for (const [name, items] of lists) {
    for (const item of items) {
      const size = Buffer.byteLength(JSON.stringify(item)) + 1;
      if (used > 0 && used + size > room) {
        parts.push(emptyLists());
        used = 0;
      }
      parts.at(-1)?.[name]?.push(item);
      used += size;
    }
  }
  return parts.map((share, index) => JSON.stringify({ ...record, ...share, part: index + 1, parts: parts.length }));
}
