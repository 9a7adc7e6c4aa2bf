import { NO_TRAITS } from '../../src/backends/kafka/traits.ts';
import { known, UNREAD } from '../../src/core/known.ts';
import type { State } from '../../src/core/state.ts';
import { KINDS } from '../../src/resources/index.ts';
import type { TopicState } from '../../src/resources/topic/state.ts';

/** A healthy topic with these replicas for its partitions. */
export function liveTopic(name: string, assignment: number[][], overrides: Record<string, string> = {}): TopicState {
  return {
    name,
    internal: false,
    partitionCount: assignment.length,
    replicationFactor: Math.min(...assignment.map((replicas) => replicas.length)),
    partitions: assignment.map((replicas) => ({ leader: replicas[0], replicas, isr: replicas })),
    overrides: known(new Map(Object.entries(overrides))),
  };
}

/** A fully read cluster of brokers 1 and 2 in one rack and 3 in another, with nothing set on them. */
export function liveState(topics: TopicState[], up = [1, 2, 3]): State {
  const brokers = up.map((id) => ({ id, host: 'broker', port: id, rack: id < 3 ? 'a' : 'b' }));
  return {
    ...KINDS.unread(UNREAD),
    cluster: known({ id: 'cluster', address: 'broker:1', brokers, ...NO_TRAITS, capsMinIsr: true }),
    topics: new Map(topics.map((topic) => [topic.name, known(topic)])),
    everyTopic: known(true),
    inherited: new Map(),
    brokerDefaults: known(new Map()),
    brokers: new Map(up.map((id) => [id, known({ dynamic: new Map(), described: new Map() })])),
    fencedBrokers: known([1, 2, 3].filter((id) => !up.includes(id))),
    reassignments: known([]),
    acls: known([]),
    quotas: known([]),
    scram: known([]),
    everyGroupConfig: known(true),
    subjectNames: known(null),
  };
}
