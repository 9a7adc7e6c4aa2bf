import type { Group } from '../../../backends/kafka/groups/read.ts';
import type { Listing } from '../../../backends/kafka/metadata.ts';
import type { CheckContext } from '../../../core/check.ts';
import { type Known, known, type Unknown, unknown } from '../../../core/known.ts';
import type { Finding } from '../../../core/plan.ts';
import { roughBytes } from '../../../core/units.ts';
import { sum } from '../../../core/words.ts';
import type { TopicState } from '../state.ts';
import type { Touched } from '../touched.ts';

/** What a topic holds now and who reads it. Lists are indexed by partition. */
export interface TopicContents {
  readonly earliest: Known<readonly number[]>;
  readonly latest: Known<readonly number[]>;
  /** The first offset younger than the risk's `age`, or -1. `latest` for a risk without one. */
  readonly boundary: Known<readonly number[]>;
  /** The same as `boundary`, a week from now. */
  readonly boundaryAhead?: Known<readonly number[]>;
  /** The first offset within the risk's `window`, or -1. */
  readonly recent?: Known<readonly number[]>;
  /** The time of the first record, or -1. For a risk with an `age`, and for a topic without an id. */
  readonly firstTimes?: Known<readonly number[]>;
  /** Bytes of the largest replica. */
  readonly sizes: Known<readonly number[]>;
  /** The groups that have members or offsets on the topic. */
  readonly groups: Listing<Group>;
  /** Why the topic may hold records that its offsets do not show. */
  readonly doubt?: Unknown;
}

/** Something that a change may cost. It is judged once the topic has been measured. */
export interface Risk {
  readonly topic: TopicState;
  /** In milliseconds. */
  readonly age?: number;
  /** How far back to look for recent records, in milliseconds. */
  readonly window?: number;
  judge(contents: TopicContents): Finding[];
}

export type RiskCheck = (context: CheckContext, touched: readonly Touched[]) => Risk[];

/** Why a partition whose offsets look empty may not be: it takes disk space, or a group has read past its end. */
export function whyNotEmpty(topic: string, { earliest, latest, sizes, groups }: TopicContents): Unknown | undefined {
  if (!earliest.known || !latest.known) return undefined;
  for (const [partition, end] of latest.value.entries()) {
    if (end !== earliest.value[partition]) continue;
    const lead = `partition ${partition} looks empty, but`;
    const bytes = sizes.known ? (sizes.value[partition] ?? 0) : 0;
    if (bytes > 0) return unknown('no-answer', `${lead} takes ${roughBytes(bytes)} on disk`);
    const ahead = groups.items.find(({ offsets }) => (offsets.get(topic)?.get(partition) ?? 0) > end);
    if (ahead) return unknown('no-answer', `${lead} group ${ahead.id} has committed an offset past its end`);
  }
  return undefined;
}

/** Returns `none` only if offsets, sizes and groups were all read and agree. Otherwise it says what is in doubt. */
export function proven<T>({ doubt, sizes, groups }: TopicContents, none: T): Known<T> {
  return doubt ?? [sizes, groups.complete].find((read): read is Unknown => !read.known) ?? known(none);
}

/** Zero only where that is proven. */
export function recordsHeld(contents: TopicContents): Known<number> {
  const { earliest, latest, doubt } = contents;
  if (!earliest.known) return doubt ?? earliest;
  if (!latest.known) return doubt ?? latest;
  const records = sum(latest.value) - sum(earliest.value);
  return records > 0 ? known(records) : proven(contents, 0);
}

/** Whether any record has ever been appended, even one that has expired since. False only where that is proven. */
export function wasWritten(contents: TopicContents): Known<boolean> {
  const { latest, doubt } = contents;
  if (!latest.known) return doubt ?? latest;
  return sum(latest.value) > 0 ? known(true) : proven(contents, false);
}
