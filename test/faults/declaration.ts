import { expect } from 'vitest';
import { stringify } from 'yaml';
import { BEACON, type Config, DEFAULTS, type LiveTopic, type Snapshot, topicsOf } from './snapshot.ts';

export interface Topic {
  deleted?: true;
  partitions?: number;
  replicationFactor?: number;
  placement?: { assignment: number[][] };
  config?: Config;
}

export interface Principal {
  acls?: { allow: [string]; topic: string }[];
  quota?: Record<string, number>;
  scram?: { password: string }[];
}

export interface Declaration {
  prune?: boolean;
  topics: Record<string, Topic>;
  brokerDefaults?: Config;
  brokers?: Record<number, Config>;
  principals?: Record<string, Principal>;
}

/** Something else owns this key, on any topic. */
export const IGNORED_KEY = 'file.delete.delay.ms';
/** These are beside the scope, excepted from it, and spared as internal. */
export const BYSTANDERS = ['theirs.orders', 'own.scratch.notes', 'own.app-store-changelog'];
const MANAGE = { topics: ['own.*'], except: ['own.scratch.*'], ignoreConfig: [BEACON, IGNORED_KEY] };

/** How Kafka prints what a file may spell otherwise. */
const AS_KAFKA: Config = {
  '1d': '86400000',
  '2d': '172800000',
  '30d': '2592000000',
  '8w': '4838400000',
  unlimited: '-1',
  '2MiB': '2097152',
  '3MB': '3000000',
  '0.250': '0.25',
  'delete, compact': 'compact,delete',
};

export const asKafka = (config: Config = {}): Config =>
  Object.fromEntries(Object.entries(config).map(([key, value]) => [key, AS_KAFKA[value] ?? value]));

export const toYaml = ({ prune = false, ...sections }: Declaration, scope = {}) =>
  stringify({ manage: { ...MANAGE, ...scope, prune }, ...sections }, { aliasDuplicateObjects: false });

const only = (key: string, config: Config = {}) => (key in config ? { [key]: config[key] } : {});

function expectedTopic({ partitions, replicationFactor, placement, config }: Topic, live?: LiveTopic): LiveTopic {
  const factor = replicationFactor ?? live?.replicas[0].length ?? 1;
  const replicas = Array.from({ length: partitions ?? live?.replicas.length ?? 1 }, (_, partition) => {
    const now = live?.replicas[partition];
    return now?.length === factor ? now : Array(factor).fill(expect.any(Number));
  });
  return {
    id: live?.id ?? expect.any(String),
    replicas: placement?.assignment ?? replicas,
    config: { ...only(IGNORED_KEY, live?.config), ...asKafka(config) },
  };
}

/**
 * The whole cluster after an apply, worked out without any code of kplan. What the declaration does not speak of is as
 * it was. From 4.1, Kafka forbids removing the cluster's min.insync.replicas.
 */
export function expected(before: Snapshot, declaration: Declaration, kafkaVersion: string): Snapshot {
  const { prune, topics, brokerDefaults, brokers = {}, principals = {} } = declaration;
  const after: Record<string, unknown> = { ...before };
  const inScope = topicsOf(before).filter((name) => name.startsWith('own.') && !BYSTANDERS.includes(name));
  for (const name of prune ? inScope : []) delete after[`topic ${name}`];
  for (const [name, topic] of Object.entries(topics)) {
    after[`topic ${name}`] = topic.deleted ? undefined : expectedTopic(topic, before[`topic ${name}`]);
  }
  const stays = Number.parseFloat(kafkaVersion) >= 4.1 ? only('min.insync.replicas', before[DEFAULTS]) : {};
  if (brokerDefaults) after[DEFAULTS] = { ...stays, ...asKafka(brokerDefaults) };
  for (const [id, config] of Object.entries(brokers)) after[`broker ${id}`] = asKafka(config);
  for (const [name, { acls, quota, scram }] of Object.entries(principals)) {
    if (acls) {
      const outOfScope = (before[`acl ${name}`] ?? []).filter((words) => !words.includes(' own.'));
      const granted = acls.map(({ allow, topic }) => `ALLOW ${allow[0].toUpperCase()} TOPIC ${topic}`);
      const all = [...outOfScope, ...granted].sort();
      after[`acl ${name}`] = all.length > 0 ? all : undefined;
    }
    if (quota) after[`quota ${name}`] = Object.keys(quota).length > 0 ? quota : undefined;
    if (scram) after[`scram ${name}`] = scram.length > 0 ? 4096 : undefined;
  }
  return after as Snapshot;
}
