// All that kplan concludes about a server's release, mode and vendor. A broker does not tell these, so they follow from
// what it does tell on connecting: its API versions, its features and its cluster id. docs/versions.md has the table.
import { wordsIn } from '../../core/words.ts';

/** What a broker says of itself. */
export interface Hello {
  readonly clusterId: string;
  readonly address: string;
  /** The level of each finalized feature. */
  readonly features: ReadonlyMap<string, number>;
  /** Whether it speaks this version of an API, or a later one. */
  reaches(key: number, version: number): boolean;
}

export interface Traits {
  /** Whatever runs Apache Kafka's own broker is `kafka`, as Amazon MSK and Confluent Platform do. */
  readonly vendor: 'kafka' | 'redpanda' | 'confluent-cloud' | 'other';
  readonly zookeeper: boolean;
  /** The writes for which it is known to heed `validateOnly`. Some servers, such as Tansu, make the write. */
  readonly validates: 'everything' | 'topics' | 'nothing';
  /** Whether it asks for no more in-sync replicas than a partition has. */
  readonly capsMinIsr: boolean;
  /** With eligible leader replicas, Kafka keeps `min.insync.replicas` cluster-wide and nowhere else. */
  readonly tracksEligibleLeaders: boolean;
  /** Whether an ACL's host may be a range of addresses. */
  readonly matchesHostRanges: boolean;
  /** The operations and resource types that it refuses in an ACL. */
  readonly unknownInAcls: readonly string[];
  /** Whether a topic's tiering can be paused or turned off. */
  readonly endsTiering: boolean;
  /** The keys for a segment's size that must be at least 1 MiB. */
  readonly largeSegmentKeys: readonly string[];
  /** The topic keys that it accepts and then forgets. */
  readonly discardedTopicKeys: readonly string[];
  /** Whether one broker can be given a config of its own, which a move needs for its throttle. */
  readonly takesPerBrokerConfigs: boolean;
}

/** For each release that matters, an API's key and the version of it which that release brought. */
const BROUGHT_BY = {
  '3.3': [30, 3], // CreateAcls
  '3.7': [0, 10], // Produce
  '3.9': [2, 9], // ListOffsets
  '4.0': [3, 13], // Metadata
  '4.1': [74, 1], // ListConfigResources
} as const;
type Release = keyof typeof BROUGHT_BY;
/** Only a broker in ZooKeeper mode offers the first, and only one under KRaft the second. */
const CONTROLLED_SHUTDOWN = 7;
const DESCRIBE_QUORUM = 55;
/** The level of `metadata.version` that Kafka calls 4.4-IV1. */
const HOST_RANGES_FROM = 32;

/** Its newer releases keep some other keys that older ones forget. The read-back finds those. */
const DISCARDED_BY_REDPANDA = wordsIn(`
  file.delete.delay.ms flush.messages follower.replication.throttled.replicas index.interval.bytes
  leader.replication.throttled.replicas message.downconversion.enable message.format.version
  message.timestamp.difference.max.ms min.insync.replicas preallocate segment.index.bytes segment.jitter.ms
  unclean.leader.election.enable`);

function vendorOf({ clusterId, address }: Hello, looksLikeKafka: boolean): Traits['vendor'] {
  if (clusterId.startsWith('redpanda.')) return 'redpanda';
  if (/\.confluent\.cloud:\d+$/i.test(address)) return 'confluent-cloud';
  return looksLikeKafka ? 'kafka' : 'other';
}

function isAtLeast(broker: Pick<Hello, 'reaches'>, release: Release): boolean {
  const [key, version] = BROUGHT_BY[release];
  return broker.reaches(key, version);
}

/** Each leader applies the rule of its own release, so brokers differ in this during a rolling upgrade. */
export function capsMinIsr(broker: Pick<Hello, 'reaches'>): boolean {
  return isAtLeast(broker, '3.7');
}

export function traitsOf(hello: Hello): Traits {
  const { clusterId, features, reaches } = hello;
  const offers = (key: number): boolean => reaches(key, 0);
  // Before 3.3, Kafka tells no `metadata.version`.
  const looksLikeKafka =
    features.has('metadata.version') ||
    (/^[\w-]{22}$/.test(clusterId) && [CONTROLLED_SHUTDOWN, DESCRIBE_QUORUM].some(offers));
  const vendor = vendorOf(hello, looksLikeKafka);
  const isFrom = (release: Release): boolean => isAtLeast(hello, release);
  // Another server's API versions say nothing of Kafka's own limits.
  const kafkaOnly = (applies: boolean, ...names: string[]): string[] => (vendor === 'kafka' && applies ? names : []);
  const zookeeper = vendor === 'kafka' && offers(CONTROLLED_SHUTDOWN);
  return {
    vendor,
    zookeeper,
    validates: vendor === 'redpanda' ? 'topics' : looksLikeKafka ? 'everything' : 'nothing',
    capsMinIsr: capsMinIsr(hello),
    tracksEligibleLeaders: (features.get('eligible.leader.replicas.version') ?? 0) > 0,
    matchesHostRanges: (features.get('metadata.version') ?? 0) >= HOST_RANGES_FROM,
    unknownInAcls: [
      ...kafkaOnly(!isFrom('3.3'), 'user', 'CreateTokens', 'DescribeTokens'),
      ...kafkaOnly(!isFrom('4.1'), 'TwoPhaseCommit'),
    ],
    endsTiering: isFrom('3.9') && !zookeeper,
    largeSegmentKeys: [...kafkaOnly(isFrom('4.0'), 'log.segment.bytes'), ...kafkaOnly(isFrom('4.1'), 'segment.bytes')],
    discardedTopicKeys: vendor === 'redpanda' ? DISCARDED_BY_REDPANDA : [],
    takesPerBrokerConfigs: vendor !== 'redpanda' && vendor !== 'confluent-cloud',
  };
}

/** Until a broker has answered. */
export const NO_TRAITS: Traits = traitsOf({ clusterId: '', address: '', features: new Map(), reaches: () => false });
