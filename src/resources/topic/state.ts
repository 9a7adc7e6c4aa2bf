import type { Partition } from '../../backends/kafka/metadata.ts';
import { mapAt } from '../../core/group-by.ts';
import type { Known } from '../../core/known.ts';
import type { Declared } from '../../core/ownership.ts';
import type { Change } from '../../core/plan.ts';
import type { Written } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import type { Config } from '../config/index.ts';

export interface TopicState {
  readonly name: string;
  readonly id?: string;
  readonly internal: boolean;
  /** Absent where the broker is yet to decide. */
  readonly partitionCount?: number;
  /** The fewest replicas that any partition has, or is moving to. */
  readonly replicationFactor?: number;
  /** Empty for a topic that is only declared. */
  readonly partitions: readonly Partition[];
  readonly overrides: Known<Config>;
  /** The `min.insync.replicas` in force while a move holds it. `overrides` has the value that comes back. */
  readonly heldMinIsr?: number;
}

/** The topic, if it is known to exist. */
export function existingTopic(state: State, name: string): TopicState | undefined {
  const read = state.topics.get(name);
  return read?.known ? (read.value ?? undefined) : undefined;
}

export function* existingTopics(state: State): Generator<TopicState> {
  for (const read of state.topics.values()) if (read.known && read.value) yield read.value;
}

/** The brokers that hold a replica of the topic. */
export function hostsOf({ partitions }: Pick<TopicState, 'partitions'>): number[] {
  const hosts = new Set<number>();
  for (const { replicas } of partitions) for (const id of replicas) hosts.add(id);
  return [...hosts];
}

export interface Reassignment {
  readonly topic: string;
  readonly partition: number;
  readonly replicas: readonly number[];
  readonly adding: readonly number[];
  readonly removing: readonly number[];
}

export function targetOf({ replicas, removing }: Reassignment): number[] {
  return replicas.filter((id) => !removing.includes(id));
}

/** The replicas that each moving partition will end on, by topic and partition. */
export function targetsByTopic(reassignments: State['reassignments']): Map<string, Map<number, readonly number[]>> {
  const targets = new Map<string, Map<number, readonly number[]>>();
  for (const move of reassignments.known ? reassignments.value : []) {
    mapAt(targets, move.topic).set(move.partition, targetOf(move));
  }
  return targets;
}

export function topicChanges(changes: readonly Change[]): Map<string, Change> {
  return new Map(changes.filter((change) => change.kind === 'topic').map((change) => [change.name, change]));
}

export interface Placement {
  readonly brokers?: readonly number[];
  readonly racks?: 'spread';
  readonly assignment?: readonly (readonly number[])[];
}

export interface DesiredTopic extends Declared {
  readonly deleted: boolean;
  readonly partitions?: Written<number>;
  readonly replicationFactor?: Written<number>;
  readonly placement?: Written<Placement>;
  /** Values are in Kafka's own canonical form. */
  readonly config: ReadonlyMap<string, Written<string>>;
}
