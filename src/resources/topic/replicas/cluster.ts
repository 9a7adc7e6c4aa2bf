import { type Listing, readAllTopics, readTopics, type TopicMetadata } from '../../../backends/kafka/metadata.ts';
import type { Cluster, ClusterInfo, WriteOptions, WriteResult } from '../../../core/backend.ts';
import type { Known } from '../../../core/known.ts';
import { type AlterBroker, alterBroker } from '../../broker/index.ts';
import { type DescribedConfig, readBrokerConfig, readOverrides, type TopicOverrides } from '../../config/index.ts';
import type { ReplicaSizes } from '../sizes.ts';
import type { Reassignment } from '../state.ts';
import { type AlterTopic, alterTopic, type ElectLeader, type Reassign } from '../write.ts';
import { readReassignments, readSizes } from './read.ts';
import { electLeader, reassign } from './write.ts';

export type MoveWrite = Reassign | ElectLeader | AlterTopic | AlterBroker;

/** All that moving replicas asks of a cluster. */
export interface MoveCluster {
  info(): Promise<ClusterInfo>;
  topics(names: readonly string[]): ReturnType<typeof readTopics>;
  allTopics(): Promise<Listing<TopicMetadata>>;
  /** From this broker, if one is given. */
  topicOverrides(names: readonly string[], keys: readonly string[], broker?: number): Promise<TopicOverrides>;
  brokerConfig(id: number): Promise<Known<DescribedConfig>>;
  reassignments(): Promise<Known<readonly Reassignment[]>>;
  sizes(topics: readonly TopicMetadata[]): Promise<Known<ReplicaSizes>>;
  write(writes: readonly MoveWrite[], options?: WriteOptions): Promise<WriteResult[]>;
}

export function moveClusterOf(cluster: Cluster): MoveCluster {
  const { kafka } = cluster;
  const senders = { reassign, 'elect-leader': electLeader, 'alter-topic': alterTopic, 'alter-broker': alterBroker };
  return {
    info: () => cluster.info(),
    topics: (names) => readTopics(kafka, names),
    allTopics: () => readAllTopics(kafka),
    topicOverrides: (names, keys, broker) =>
      readOverrides(broker === undefined ? kafka : kafka.via(broker), names, keys),
    brokerConfig: (id) => readBrokerConfig(kafka.via(id), `${id}`),
    reassignments: () => readReassignments(kafka),
    sizes: (topics) => readSizes(kafka, topics),
    write: (writes, options = {}) => cluster.writeToKafka<MoveWrite>(senders, writes, options),
  };
}
