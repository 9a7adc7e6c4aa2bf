import type { Broker, ClusterInfo, ClusterReader, ConfigSource, DescribedConfig } from '../model/cluster.ts';
import { valueUnderOverride } from '../model/effective.ts';
import { ifKnown, isUnread, type Known, known, mapKnown, UNREAD } from '../model/known.ts';
import {
  type BrokerState,
  blankState,
  type DynamicConfig,
  existingTopic,
  existingTopics,
  type Needs,
  type State,
  targetsByTopic,
} from '../model/state.ts';
import { readTopics } from './read-topics.ts';

type Section = 'fencedBrokers' | 'reassignments' | 'acls' | 'quotas' | 'scram';

/** An entry also takes the source of a synonym, as `log.retention.hours` does of `log.retention.ms`, so names are compared. */
function dynamicKeys(described: DescribedConfig, layer: ConfigSource): DynamicConfig {
  const dynamic = new Map<string, string | null>();
  for (const [key, { value, source, sensitive, synonyms }] of described) {
    const own = synonyms.find((synonym) => synonym.name === key && synonym.source === layer);
    if (own || (synonyms.length === 0 && source === layer)) dynamic.set(key, sensitive ? null : (own?.value ?? value));
  }
  return dynamic;
}

async function readBrokerConfigs(
  reader: ClusterReader,
  info: Promise<ClusterInfo>,
): Promise<Pick<State, 'brokerDefaults' | 'brokers'>> {
  const readBroker = async ({ id }: Broker): Promise<[number, Known<BrokerState>]> => [
    id,
    mapKnown(await reader.brokerConfig(id), (described) => ({ described, dynamic: dynamicKeys(described, 'broker') })),
  ];
  const [defaults, brokers] = await Promise.all([
    reader.brokerDefaults(),
    info.then(({ brokers }) => Promise.all(brokers.map(readBroker))),
  ]);
  return {
    brokerDefaults: mapKnown(defaults, (described) => dynamicKeys(described, 'cluster-default')),
    brokers: new Map(brokers),
  };
}

/** Without the brokers' configs, a topic's own description tells what lies under an override that every topic has. */
async function withUnderlyingValues(reader: ClusterReader, state: State): Promise<State> {
  const witnesses = new Map<string, string>();
  for (const topic of existingTopics(state)) {
    for (const key of ifKnown(topic.overrides)?.keys() ?? [])
      if (!state.inherited.has(key)) witnesses.set(key, topic.name);
  }
  if (witnesses.size === 0) return state;
  const described = await reader.topicConfigs([...new Set(witnesses.values())]);
  const inherited = new Map(state.inherited);
  for (const [key, name] of witnesses) {
    const value = valueUnderOverride(key, ifKnown(described.get(name))?.get(key));
    if (value !== undefined) inherited.set(key, value);
  }
  return { ...state, inherited };
}

/** While a partition moves, metadata lists its old and new replicas together. The target is what counts. */
function withMoveTargets(state: State): State {
  const targets = targetsByTopic(state.reassignments);
  if (targets.size === 0) return state;
  const topics = new Map(state.topics);
  for (const [name, moving] of targets) {
    const topic = existingTopic(state, name);
    if (!topic) continue;
    const replicationFactor = topic.partitions.reduce(
      (least, { replicas }, index) => Math.min(least, (moving.get(index) ?? replicas).length),
      Infinity,
    );
    topics.set(name, known({ ...topic, replicationFactor }));
  }
  return { ...state, topics };
}

/** Reads, in one batch, what `needs` asks for and `previous` lacks. Gives `previous` itself if that is nothing. */
export async function readState(
  reader: ClusterReader,
  needs: Needs,
  previous: State = blankState(UNREAD),
): Promise<State> {
  const part = async <Key extends Section>(
    key: Key,
    read: () => Promise<State[Key]>,
  ): Promise<Partial<State> | undefined> =>
    needs[key] && isUnread(previous[key]) ? { [key]: await read() } : undefined;
  const readsBrokers = needs.brokerConfigs && isUnread(previous.brokerDefaults);
  const info = previous.cluster.known ? Promise.resolve(previous.cluster.value) : reader.info();
  const parts = await Promise.all([
    previous.cluster.known ? undefined : info.then((cluster) => ({ cluster: known(cluster) })),
    readTopics(reader, needs, previous),
    readsBrokers ? readBrokerConfigs(reader, info) : undefined,
    part('fencedBrokers', () => reader.fencedBrokers()),
    part('reassignments', () => reader.reassignments()),
    part('acls', () => reader.acls()),
    part('quotas', () => reader.quotas()),
    part('scram', () => reader.scramCredentials()),
  ]);
  if (parts.every((read) => read === undefined)) return previous;
  const state = withMoveTargets(Object.assign({}, previous, ...parts));
  const brokersUnseen = readsBrokers && [state.brokerDefaults, ...state.brokers.values()].some((read) => !read.known);
  return brokersUnseen ? withUnderlyingValues(reader, state) : state;
}
