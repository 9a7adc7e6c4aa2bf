import { setTimeout as sleep } from 'node:timers/promises';
import { copiesOf, type Move } from '../checks/move-cost.ts';
import type { Cluster, Config, DescribedConfig, Reassignment, Write, WriteResult } from '../model/cluster.ts';
import { ifKnown, type Known, type Unknown } from '../model/known.ts';
import {
  byTopic,
  listBeforeMove,
  type MoveRecord,
  readRecord,
  THROTTLE_SIDES,
  type ThrottleSide,
  without,
  writeRecord,
} from '../model/move-record.ts';
import { parseInteger } from '../model/units.ts';

type Failed = Extract<WriteResult, { status: 'failed' }>;

/** Ends a run of moves. Whatever was in progress gets this result. */
export class MoveFailure extends Error {
  readonly result: Failed;

  constructor(error: string, message: string) {
    super(message);
    this.result = { status: 'failed', error, message };
  }
}

export function required<T>(read: Known<T>, what: string): T {
  if (read.known) return read.value;
  throw unreadableFailure(read, what);
}

function unreadableFailure(gap: Unknown, what: string): MoveFailure {
  return new MoveFailure(gap.why.toUpperCase().replace('-', '_'), `Cannot read ${what}: ${gap.detail}`);
}

const LISTS = THROTTLE_SIDES.map(({ list }) => list);
const VISIBLE_WITHIN_MS = 60_000;

/** The throttle lists of each of these topics that exists. */
export async function readLists(cluster: Cluster, names: readonly string[]): Promise<Map<string, Config>> {
  const lists = new Map<string, Config>();
  for (const [name, read] of (await cluster.topicOverrides(names, LISTS)).byTopic) {
    const overrides = required(read, `the throttles of topic ${name}`);
    if (overrides) lists.set(name, overrides);
  }
  return lists;
}

/** The rate set on the broker itself: null for none, undefined where it is hidden and so could not be put back. */
function ownRate(config: DescribedConfig, key: string): string | null | undefined {
  const entry = config.get(key);
  if (entry?.source !== 'broker') return null;
  const rate = parseInteger(entry.value?.trim() ?? '');
  return rate === undefined || rate < 0n ? undefined : String(rate);
}

/** One side of the throttle of one batch. */
interface Side extends ThrottleSide {
  readonly rates: Set<string>;
  readonly earlierRates: Map<number, string | null>;
}

function isOurs(side: Side, id: number, config: DescribedConfig): boolean {
  return side.earlierRates.has(id) && side.rates.has(ownRate(config, side.rate) ?? '');
}

type ConfigWrite = Extract<Write, { op: 'alter-topic' | 'alter-broker' }>;

/**
 * The throttle of one batch. Every write is on the brokers before the next starts, in an order that can stop anywhere:
 * the topics' records, the rates, and after the move the earlier rates, then the earlier lists.
 */
export class Throttle {
  private readonly cluster: Cluster;
  private readonly lists: ReadonlyMap<string, Config>;
  private readonly sides: readonly Side[];

  /** Takes over what an earlier run recorded in these lists. */
  constructor(cluster: Cluster, lists: ReadonlyMap<string, Config>) {
    this.cluster = cluster;
    this.lists = lists;
    this.sides = THROTTLE_SIDES.map((side) => {
      const records = [...lists.values()].flatMap((overrides) => readRecord(overrides.get(side.list)) ?? []);
      return {
        ...side,
        rates: new Set(records.flatMap((record) => record.rates)),
        earlierRates: new Map(records.flatMap((record) => [...record.earlierRates])),
      };
    });
  }

  async set(moves: readonly Move[], copying: (move: Move) => readonly number[], bytesPerSecond: number): Promise<void> {
    const throttled = Number.isFinite(bytesPerSecond) ? moves.filter((move) => copying(move).length > 0) : [];
    const rate = String(Math.ceil(bytesPerSecond));
    const configs = await this.brokerConfigs(throttled.flatMap((move) => [...move.now.replicas, ...move.target]));
    const shared = configs.size > 0 ? await this.foreignBrokers() : new Set<number>();
    await this.joinOtherRuns(configs);
    const rateWrites = this.rateWrites(configs, (side, id, config) => {
      const own = ownRate(config, side.rate);
      if (own === undefined || (shared.has(id) && config.get(side.rate)?.value)) return undefined;
      if (!isOurs(side, id, config)) side.earlierRates.set(id, own);
      return rate;
    });
    if (rateWrites.length > 0) for (const side of this.sides) side.rates.add(rate);
    const [movesByTopic, throttledByTopic] = [byTopic(moves), byTopic(throttled)];
    await this.writeLists((side, topic, earlierList) => {
      const partitions = movesByTopic.get(topic)?.map(({ partition }) => partition) ?? [];
      const entries = (throttledByTopic.get(topic) ?? []).flatMap((move) => {
        const receivers = copying(move);
        const brokers =
          side.side === 'leader' ? without([...move.now.replicas, ...copiesOf(move)], receivers) : receivers;
        return brokers.map((id) => `${move.partition}:${id}`);
      });
      return writeRecord(recordOf(side, partitions, earlierList), entries);
    });
    await this.write(rateWrites);
  }

  /** Puts back what was there. The record of a broker that is down stays, for a run after its return. */
  async clear(): Promise<void> {
    const configs = await this.brokerConfigs(this.sides.flatMap((side) => [...side.earlierRates.keys()]));
    const shared = configs.size > 0 ? await this.foreignBrokers() : new Set<number>();
    await this.write(
      this.rateWrites(configs, (side, id, config) => {
        // A move that began meanwhile would run unthrottled without this rate, so it is left to that move.
        return isOurs(side, id, config) && !shared.has(id) ? side.earlierRates.get(id) : undefined;
      }),
    );
    for (const side of this.sides) for (const id of configs.keys()) side.earlierRates.delete(id);
    await this.writeLists((side, _topic, earlierList) =>
      side.earlierRates.size > 0 ? writeRecord(recordOf(side, [], earlierList), []) : earlierList,
    );
  }

  /** A rate may be that of a kapply on other topics. Its record is then shared, so that the last to finish undoes it. */
  private async joinOtherRuns(configs: ReadonlyMap<number, DescribedConfig>): Promise<void> {
    const unexplained = this.sides.flatMap((side) =>
      [...configs].flatMap(([id, config]) => {
        const rate = ownRate(config, side.rate);
        return rate && !isOurs(side, id, config) ? { side, id, rate } : [];
      }),
    );
    if (unexplained.length === 0) return;
    const names = (await this.cluster.allTopics()).items.map(({ name }) => name);
    const lists = [...(await this.cluster.topicOverrides(names, LISTS)).byTopic.values()].map(ifKnown);
    for (const { side, id, rate } of unexplained) {
      const record = lists
        .map((overrides) => readRecord(overrides?.get(side.list)))
        .find((found) => found?.earlierRates.has(id) && found.rates.includes(rate));
      if (!record) continue;
      side.rates.add(rate);
      side.earlierRates.set(id, record.earlierRates.get(id) ?? null);
    }
  }

  /** Of those among them that are up. */
  private async brokerConfigs(ids: readonly number[]): Promise<Map<number, DescribedConfig>> {
    const wanted = new Set(ids);
    const up = wanted.size > 0 ? (await this.cluster.info()).brokers.filter(({ id }) => wanted.has(id)) : [];
    const read = async (id: number): Promise<[number, DescribedConfig]> => [
      id,
      required(await this.cluster.brokerConfig(id), `the throttle of broker ${id}`),
    ];
    return new Map(await Promise.all(up.map(({ id }) => read(id))));
  }

  /** The brokers whose rate a throttled reassignment of another topic depends on. */
  private async foreignBrokers(): Promise<Set<number>> {
    const all = required(await this.cluster.reassignments(), 'the reassignments in progress');
    const others = all.filter((move) => !this.lists.has(move.topic));
    if (others.length === 0) return new Set();
    const { byTopic: lists } = await this.cluster.topicOverrides([...byTopic(others).keys()], LISTS);
    // A topic whose lists cannot be read may well have some.
    const isThrottled = (move: Reassignment): boolean => ifKnown(lists.get(move.topic))?.size !== 0;
    return new Set(others.filter(isThrottled).flatMap((move) => move.replicas));
  }

  /** `choose` gives a rate, null to remove it, or undefined to leave it. */
  private rateWrites(
    configs: ReadonlyMap<number, DescribedConfig>,
    choose: (side: Side, id: number, config: DescribedConfig) => string | null | undefined,
  ): ConfigWrite[] {
    return [...configs].flatMap(([broker, config]) => {
      const entries = new Map<string, string | null>();
      for (const side of this.sides) {
        const rate = choose(side, broker, config);
        if (rate !== undefined) entries.set(side.rate, rate);
      }
      return entries.size > 0 ? [{ op: 'alter-broker', broker, entries } as const] : [];
    });
  }

  private writeLists(listOf: (side: Side, topic: string, earlier: string | null) => string | null): Promise<void> {
    return this.write(
      [...this.lists].map(([topic, lists]) => ({
        op: 'alter-topic',
        topic,
        entries: new Map(
          this.sides.map((side) => [side.list, listOf(side, topic, listBeforeMove(lists.get(side.list)))]),
        ),
      })),
    );
  }

  private async write(writes: readonly ConfigWrite[]): Promise<void> {
    if (writes.length === 0) return;
    for (const result of await this.cluster.write(writes)) {
      if (result.status !== 'failed' || result.error === 'UNKNOWN_TOPIC_OR_PARTITION') continue;
      throw new MoveFailure(result.error, `Cannot change the throttle of the move. ${result.message}`);
    }
    const deadline = Date.now() + VISIBLE_WITHIN_MS;
    while (!(await this.isVisible(writes))) {
      if (Date.now() > deadline) throw new MoveFailure('NO_ANSWER', 'The throttle did not reach every broker');
      await sleep(25);
    }
  }

  private async isVisible(writes: readonly ConfigWrite[]): Promise<boolean> {
    const names = writes.flatMap((write) => (write.op === 'alter-topic' ? [write.topic] : []));
    const isVisibleOn = async (id: number): Promise<boolean> => {
      const lists = names.length > 0 ? await this.cluster.via(id).topicOverrides(names, LISTS) : undefined;
      for (const write of writes) {
        let shows: ((key: string) => string | null | undefined) | undefined;
        if (write.op === 'alter-topic') {
          const read = lists?.byTopic.get(write.topic);
          if (read?.known && !read.value) continue;
          shows = read?.known ? (key) => read.value?.get(key) ?? null : undefined;
        } else if (write.broker === id) {
          const config = ifKnown(await this.cluster.brokerConfig(id));
          shows = config && ((key) => ownRate(config, key));
        } else continue;
        if (![...write.entries].every(([key, value]) => shows?.(key) === value)) return false;
      }
      return true;
    };
    const { brokers } = await this.cluster.info();
    return (await Promise.all(brokers.map(({ id }) => isVisibleOn(id)))).every(Boolean);
  }
}

function recordOf(side: Side, partitions: readonly number[], earlierList: string | null): MoveRecord {
  return { partitions, rates: [...side.rates], earlierRates: side.earlierRates, earlierList };
}
