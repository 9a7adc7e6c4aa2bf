import { type Group, groupsByTopic, readGroups } from '../../../backends/kafka/groups/read.ts';
import type { Listing } from '../../../backends/kafka/metadata.ts';
import type { ClusterReader } from '../../../core/backend.ts';
import { valueAt } from '../../../core/group-by.ts';
import { type Known, OFFLINE, UNREAD, type Unknown, unknown } from '../../../core/known.ts';
import type { Finding } from '../../../core/plan.ts';
import type { State } from '../../../core/state.ts';
import { WEEK_MS } from '../../../core/units.ts';
import { isDown } from '../../broker/index.ts';
import { MIN_ISR } from '../../config/index.ts';
import { effectiveMinIsr } from '../effective.ts';
import { type OffsetQuery, readOffsets } from '../read-offsets.ts';
import { readSizes } from '../replicas/read.ts';
import { partitionSizes, type ReplicaSizes } from '../sizes.ts';
import { hostsOf, type TopicState } from '../state.ts';
import { type Risk, type TopicContents, whyNotEmpty } from './risk.ts';

type Measured = Pick<Risk, 'topic' | 'age' | 'window'>;

const UNMEASURED: TopicContents = {
  earliest: OFFLINE,
  latest: OFFLINE,
  boundary: OFFLINE,
  sizes: OFFLINE,
  groups: { items: [], complete: OFFLINE },
};

/** Kafka shows only the records that enough replicas have, so a degraded topic can hold more than it shows. */
function whyOffsetsMayLag(state: State, topic: TopicState, sizes: Known<ReplicaSizes>): Unknown | undefined {
  const isSilent = (id: number): boolean => sizes.known && !sizes.value.get(topic.name)?.has(id);
  const absent = hostsOf(topic).find((id) => isDown(state, id) || isSilent(id));
  if (absent !== undefined) return unknown('no-answer', `broker ${absent} holds a replica and is down`);
  const minimum = effectiveMinIsr(state, topic.overrides);
  for (const [index, { leader, replicas, isr }] of topic.partitions.entries()) {
    if (leader < 0) return unknown('no-answer', `partition ${index} has no leader`);
    if (isr.length < Math.min(replicas.length, minimum.known ? minimum.value : Infinity))
      return unknown('no-answer', `partition ${index} is under ${MIN_ISR}, so its newest records do not show`);
  }
  return undefined;
}

/** The reads that measuring takes. */
export interface ContentsReader {
  offsets(queries: readonly OffsetQuery[]): Promise<Known<readonly number[]>[]>;
  sizes(topics: readonly TopicState[]): Promise<Known<ReplicaSizes>>;
  groups(): Promise<Listing<Group>>;
}

export function contentsReaderOf({ kafka }: ClusterReader): ContentsReader {
  return {
    offsets: (queries) => readOffsets(kafka, queries),
    sizes: (topics) => readSizes(kafka, topics),
    groups: () => readGroups(kafka),
  };
}

/** What each topic holds, all read in one batch. */
export async function measure(
  wanted: readonly Measured[],
  reader: ContentsReader,
  state: State,
  now: number,
): Promise<TopicContents[]> {
  const queries: OffsetQuery[] = [];
  const positions = new Map<string, number>();
  const ask = (topic: TopicState, at: OffsetQuery['at'], asTime = false): number =>
    valueAt(positions, `${topic.name} ${at} ${asTime}`, () => queries.push({ topic, at, asTime }) - 1);
  const asked = wanted.map(({ topic, age, window }) => ({
    topic,
    earliest: ask(topic, 'earliest'),
    latest: ask(topic, 'latest'),
    boundary: ask(topic, age === undefined ? 'latest' : now - age),
    // A cut is judged a week ahead, so that its verdict does not flip between review and merge.
    boundaryAhead: age === undefined ? -1 : ask(topic, now + WEEK_MS - age),
    recent: window === undefined ? -1 : ask(topic, now - window),
    firstTimes: age === undefined && topic.id ? -1 : ask(topic, 0, true),
  }));
  const topics = new Map(wanted.map(({ topic }) => [topic.name, topic]));
  const [offsets, sizes, listing] = await Promise.all([
    reader.offsets(queries),
    reader.sizes([...topics.values()]),
    reader.groups(),
  ]);
  const readers = groupsByTopic(listing);
  return asked.map(({ topic, ...at }) => {
    const contents: TopicContents = {
      earliest: offsets[at.earliest] ?? UNREAD,
      latest: offsets[at.latest] ?? UNREAD,
      boundary: offsets[at.boundary] ?? UNREAD,
      boundaryAhead: offsets[at.boundaryAhead],
      recent: offsets[at.recent],
      firstTimes: offsets[at.firstTimes],
      sizes: partitionSizes(sizes, topic),
      groups: { items: readers.get(topic.name) ?? [], complete: listing.complete },
    };
    return { ...contents, doubt: whyOffsetsMayLag(state, topic, sizes) ?? whyNotEmpty(topic.name, contents) };
  });
}

/** Measures only the topics at risk, and judges each risk. Without a reader nothing is known. */
export async function judgeRisks(
  risks: readonly Risk[],
  reader: ContentsReader | undefined,
  state: State,
  now: number,
): Promise<Finding[]> {
  const contents = reader && risks.length > 0 ? await measure(risks, reader, state, now) : [];
  return risks.flatMap(({ judge }, index) => judge(contents[index] ?? UNMEASURED));
}
