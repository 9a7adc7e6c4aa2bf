import type { ClusterReader, Group, Listing, OffsetQuery } from '../model/cluster.ts';
import { listAt } from '../model/group-by.ts';
import { OFFLINE } from '../model/known.ts';
import type { Finding } from '../model/plan.ts';
import type { Holdings, Risk } from '../model/risk.ts';
import { partitionSizes } from '../model/sizes.ts';
import type { TopicState } from '../model/state.ts';

type Offsets = Holdings['earliest'];

const UNMEASURED: Holdings = {
  earliest: OFFLINE,
  latest: OFFLINE,
  boundary: OFFLINE,
  sizes: OFFLINE,
  groups: { items: [], complete: OFFLINE },
};

/** Each group under every topic that it has offsets or members on. */
export function groupsByTopic(groups: Listing<Group>): Map<string, Group[]> {
  const byTopic = new Map<string, Group[]>();
  for (const group of groups.items) {
    for (const topic of new Set([...group.offsets.keys(), ...group.members.flatMap((member) => member.topics)])) {
      listAt(byTopic, topic).push(group);
    }
  }
  return byTopic;
}

/** Measures only the topics at risk, all in one batch, and judges each risk. Without a reader nothing is known. */
export async function judgeRisks(
  risks: readonly Risk[],
  reader: ClusterReader | undefined,
  now: number,
): Promise<Finding[]> {
  if (!reader || risks.length === 0) return risks.flatMap((risk) => risk.judge(UNMEASURED));
  const queries: OffsetQuery[] = [];
  const positions = new Map<string, number>();
  const ask = (topic: TopicState, at: OffsetQuery['at']): number => {
    const key = `${topic.name} ${at}`;
    if (!positions.has(key)) positions.set(key, queries.push({ topic, at }) - 1);
    return positions.get(key) as number;
  };
  // Negative times mean something else to Kafka.
  const boundaryOf = (age: number | undefined): OffsetQuery['at'] =>
    age === undefined ? 'latest' : Math.max(0, now - age);
  const asked = risks.map(({ topic, age }) => [
    ask(topic, 'earliest'),
    ask(topic, 'latest'),
    ask(topic, boundaryOf(age)),
  ]);
  const topics = new Map(risks.map(({ topic }) => [topic.name, topic]));
  const [offsets, sizes, groups] = await Promise.all([
    reader.offsets(queries),
    reader.sizes([...topics.values()]),
    reader.groups(),
  ]);
  const readers = groupsByTopic(groups);
  return risks.flatMap(({ topic, judge }, index) => {
    const [earliest, latest, boundary] = (asked[index] ?? []).map((position) => offsets[position]) as [
      Offsets,
      Offsets,
      Offsets,
    ];
    const items = readers.get(topic.name) ?? [];
    return judge({
      earliest,
      latest,
      boundary,
      sizes: partitionSizes(sizes, topic),
      groups: { items, complete: groups.complete },
    });
  });
}
