import { type Config, MIN_ISR } from '../../config/index.ts';
import type { Reassignment } from '../state.ts';

/** Bytes a second, for each broker and direction. */
export const DEFAULT_THROTTLE = 50 * 1024 * 1024;

export interface ThrottleSide {
  readonly side: 'leader' | 'follower';
  readonly list: string;
  readonly rate: string;
}

/** Kafka throttles leaders and followers separately. For each, a topic lists the replicas and a broker sets the rate. */
export const THROTTLE_SIDES: readonly ThrottleSide[] = [
  { side: 'leader', list: 'leader.replication.throttled.replicas', rate: 'leader.replication.throttled.rate' },
  { side: 'follower', list: 'follower.replication.throttled.replicas', rate: 'follower.replication.throttled.rate' },
];

/**
 * What a rerun must know to finish a batch of moves and undo one side of its throttle. With no state file, it is kept in
 * the topic's list of throttled replicas, as `number:broker` entries for brokers that do not exist. Kafka ignores those,
 * and the record comes and goes in the same write as the throttle that it describes.
 */
export interface MoveRecord {
  readonly partitions: readonly number[];
  /** The rates that kplan may have set. A broker that has any other was changed by someone else. */
  readonly rates: readonly string[];
  /** The brokers whose rate kplan set, each with the one that it had; null for none. */
  readonly earlierRates: ReadonlyMap<number, string | null>;
  /** The list as it was; null for none. */
  readonly earlierList: string | null;
  readonly hold?: MinIsrHold;
}

/**
 * Kafka caps `min.insync.replicas` at a partition's replica count, and counts replicas that are still being copied. Where
 * that cap is all that lets writes through, a move would stop them, so it holds the topic's minimum at the cap.
 */
export interface MinIsrHold {
  readonly at: string;
  /** The topic's own value; null for none. */
  readonly earlier: string | null;
}

/** The record's nth entry names this broker plus n. Kafka reads both halves of an entry as 32-bit integers. */
const FIRST_BROKER = 2_147_000_000;
const OPENING = `7571:${FIRST_BROKER}`;
/** The record is decimal numbers parted by these hexadecimal digits, cut into pieces that fit an entry. */
const [ITEM, PAIR, SECTION] = ['a', 'b', 'c'];
const PIECES = /.{1,7}/g;
/** The earlier lists that no entry can be added to. The record keeps their index here instead. */
const WHOLE_LISTS = [null, '*', ''];

/** The earlier entries, then the record, then the `partition:broker` entries that this move throttles. */
export function writeRecord(record: MoveRecord, throttled: readonly string[]): string {
  const whole = WHOLE_LISTS.indexOf(record.earlierList);
  const kept = whole < 0 ? (record.earlierList?.split(',') ?? []) : [];
  const rates = [...record.earlierRates].map(([broker, rate]) => `${broker}${PAIR}${rate ?? ''}`);
  const hold = record.hold ? [record.hold.at, record.hold.earlier ?? ''] : [];
  const text = [record.partitions, record.rates, rates, [Math.max(whole, 0)], hold]
    .map((section) => section.join(ITEM))
    .join(SECTION);
  // The leading 1 keeps a piece's leading zeros.
  const entries = (text.match(PIECES) ?? []).map(
    (piece, index) => `${Number.parseInt(`1${piece}`, 16)}:${FIRST_BROKER + 1 + index}`,
  );
  return [...new Set([...kept, OPENING, ...entries, ...throttled])].join(',');
}

export function readRecord(list: string | undefined): MoveRecord | undefined {
  if (!list?.includes(OPENING)) return undefined;
  const entries = list.split(',').map((entry) => entry.trim());
  const pairs = entries.map((entry) => entry.split(':').map(Number) as [number, number]);
  const sections = pairs
    .filter(([, broker]) => broker > FIRST_BROKER)
    .sort(([, left], [, right]) => left - right)
    .map(([piece]) => piece.toString(16).slice(1))
    .join('')
    .split(SECTION)
    .map((section) => (section === '' ? [] : section.split(ITEM)));
  const [partitions = [], rates = [], earlier = [], whole = [], [at, earlierMinIsr] = []] = sections;
  const kept = entries.slice(0, entries.indexOf(OPENING)).filter((_, index) => (pairs[index]?.[1] ?? 0) < FIRST_BROKER);
  return {
    partitions: partitions.map(Number),
    rates,
    earlierRates: new Map(earlier.map((pair) => pair.split(PAIR)).map(([id, rate]) => [Number(id), rate || null])),
    earlierList: kept.length > 0 ? kept.join(',') : (WHOLE_LISTS[Number(whole[0])] ?? null),
    ...(at && { hold: { at, earlier: earlierMinIsr || null } }),
  };
}

/** A list of throttled replicas without what a move of kplan's added to it. */
export function listBeforeMove(list: string | undefined): string | null {
  const record = readRecord(list);
  return record ? record.earlierList : (list ?? null);
}

/** The records that a move of kplan's left on a topic, if any. */
export function recordsOn(overrides: Config | null | undefined): MoveRecord[] {
  // A plan asks this several times of every topic, and `flatMap` is slow.
  const records: MoveRecord[] = [];
  for (const { list } of THROTTLE_SIDES) {
    const record = readRecord(overrides?.get(list));
    if (record) records.push(record);
  }
  return records;
}

export function hasMoveRecord(overrides: Config | undefined): boolean {
  return recordsOn(overrides).length > 0;
}

/** The hold that is in force. It is over once someone sets another minimum. */
export function holdOn(overrides: Config): MinIsrHold | undefined {
  const own = overrides.get(MIN_ISR);
  return recordsOn(overrides).find(({ hold }) => hold && hold.at === own)?.hold;
}

/** A topic's overrides with its own `min.insync.replicas` restored, which is what plans compare and judge. */
export function withoutHold(overrides: Config): Config {
  const hold = holdOn(overrides);
  if (!hold) return overrides;
  const restored = new Map(overrides);
  if (hold.earlier === null) restored.delete(MIN_ISR);
  else restored.set(MIN_ISR, hold.earlier);
  return restored;
}

/** Whether something other than kplan started this reassignment of a topic with these overrides. */
export function isForeign(move: Reassignment, overrides: Config | null | undefined): boolean {
  return !recordsOn(overrides).some(({ partitions }) => partitions.includes(move.partition));
}
