import { UnsupportedError } from '../../backends/failure.ts';
import type { Broker } from '../../backends/kafka/brokers.ts';
import { CLUSTER_DESCRIBE, DESCRIBE_BROKERS } from '../../backends/kafka/metadata.ts';
import { DescribeCluster } from '../../backends/kafka/protocol/replicas.ts';
import type { KafkaReader } from '../../backends/kafka/reader.ts';
import { capsMinIsr } from '../../backends/kafka/traits.ts';
import type { ClusterInfo, ClusterReader } from '../../core/backend.ts';
import { assuming, isUnread, type Known, known, mapKnown } from '../../core/known.ts';
import type { Needs, PartialRead, State } from '../../core/state.ts';
import { type ConfigSource, type DescribedConfig, type DynamicConfig, readBrokerConfig } from '../config/index.ts';
import type { BrokerState } from './state.ts';

/** An entry also takes the source of a synonym, as `log.retention.hours` does of `log.retention.ms`, so names are compared. */
function dynamicKeys(described: DescribedConfig, layer: ConfigSource): DynamicConfig {
  const dynamic = new Map<string, string | null>();
  for (const [key, { value, source, sensitive, synonyms }] of described) {
    const own = synonyms.find((synonym) => synonym.name === key && synonym.source === layer);
    if (own || (synonyms.length === 0 && source === layer)) dynamic.set(key, sensitive ? null : (own?.value ?? value));
  }
  return dynamic;
}

export async function readBrokerDefaults(
  { kafka }: ClusterReader,
  needs: Needs,
  { state }: PartialRead,
): Promise<Partial<State> | undefined> {
  if (!needs.brokerConfigs || !isUnread(state.brokerDefaults)) return undefined;
  const read = await readBrokerConfig(kafka, '');
  return { brokerDefaults: mapKnown(read, (described) => dynamicKeys(described, 'cluster-default')) };
}

/** Each broker's config. The cluster caps `min.insync.replicas` only if every broker that answers does. */
async function readEachBroker(kafka: KafkaReader, info: ClusterInfo): Promise<Partial<State>> {
  const readOne = async ({ id }: Broker): Promise<[number, Known<BrokerState>]> => [
    id,
    mapKnown(await readBrokerConfig(kafka.via(id), `${id}`), (described) => ({
      described,
      dynamic: dynamicKeys(described, 'broker'),
    })),
  ];
  const [configs, caps] = await Promise.all([
    Promise.all(info.brokers.map(readOne)),
    Promise.all(info.brokers.map(({ id }) => kafka.via(id).run(async (link) => capsMinIsr(link)))),
  ]);
  const allCap = info.capsMinIsr && caps.every((read) => assuming(read, true));
  return { brokers: new Map(configs), cluster: known({ ...info, capsMinIsr: allCap }) };
}

export async function readBrokers(
  { kafka }: ClusterReader,
  needs: Needs,
  { state, info }: PartialRead,
): Promise<Partial<State> | undefined> {
  const [configs, fencedBrokers] = await Promise.all([
    needs.brokerConfigs && isUnread(state.brokerDefaults) && info.then((cluster) => readEachBroker(kafka, cluster)),
    needs.fencedBrokers && isUnread(state.fencedBrokers) && readFencedBrokers(kafka),
  ]);
  return configs || fencedBrokers ? { ...configs, ...(fencedBrokers && { fencedBrokers }) } : undefined;
}

export async function readFencedBrokers(reader: KafkaReader): Promise<Known<number[]>> {
  const answer = await reader.checked(CLUSTER_DESCRIBE, (link) => {
    if (link.version(DescribeCluster) < 2) throw new UnsupportedError('Kafka lists stopped brokers only from 4.0 on');
    return link.send(DescribeCluster, DESCRIBE_BROKERS);
  });
  return mapKnown(answer, ({ brokers }) =>
    brokers.flatMap((broker) => (broker.isFenced ? [broker.brokerId] : [])).sort((a, b) => a - b),
  );
}
