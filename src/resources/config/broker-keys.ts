import { wordsIn } from '../../core/words.ts';
import { TOPIC_KEY_OF } from './topic-keys.ts';

/** Older, static spellings of a dynamic key, strongest first, with the milliseconds in their unit. */
export const COARSER_KEYS: ReadonlyMap<string, readonly (readonly [key: string, milliseconds: bigint])[]> = new Map([
  [
    'log.retention.ms',
    [
      ['log.retention.minutes', 60_000n],
      ['log.retention.hours', 3_600_000n],
    ],
  ],
  ['log.roll.ms', [['log.roll.hours', 3_600_000n]]],
  ['log.roll.jitter.ms', [['log.roll.jitter.hours', 3_600_000n]]],
]);

/** The dynamic key to use in place of a static one. */
export const DYNAMIC_KEY_OF: ReadonlyMap<string, string> = new Map(
  [...COARSER_KEYS].flatMap(([key, coarser]) => coarser.map(([other]) => [other, key] as const)),
);

/** Static on Apache Kafka, or set for one listener only, yet cluster-wide settings on Confluent Cloud. */
export const CONFLUENT_CLOUD_KEYS: ReadonlySet<string> = new Set(
  wordsIn('auto.create.topics.enable num.partitions ssl.cipher.suites ssl.enabled.protocols'),
);

/** Static keys that people often try. With a cluster at hand, the broker's own description decides the rest. */
export const STATIC_BROKER_KEYS: ReadonlySet<string> = new Set([
  ...DYNAMIC_KEY_OF.keys(),
  ...wordsIn(`
    authorizer.class.name auto.leader.rebalance.enable broker.id
    broker.rack connections.max.idle.ms controlled.shutdown.enable controller.listener.names controller.quorum.voters
    default.replication.factor delete.topic.enable group.initial.rebalance.delay.ms group.max.session.timeout.ms
    group.min.session.timeout.ms inter.broker.listener.name log.cleaner.enable log.dir log.dirs
    log.retention.check.interval.ms node.id offsets.retention.minutes offsets.topic.num.partitions
    offsets.topic.replication.factor process.roles queued.max.requests replica.fetch.max.bytes replica.lag.time.max.ms
    socket.receive.buffer.bytes socket.request.max.bytes socket.send.buffer.bytes transaction.max.timeout.ms
    transaction.state.log.min.isr transaction.state.log.replication.factor`),
]);

/** Whole-number keys that are dynamic and that no topic key stands for. */
export const INTEGER_BROKER_KEYS: ReadonlySet<string> = new Set(
  wordsIn(`
    background.threads follower.replication.throttled.rate leader.replication.throttled.rate log.cleaner.backoff.ms
    log.cleaner.dedupe.buffer.size log.cleaner.io.buffer.size log.cleaner.threads max.connection.creation.rate
    max.connections max.connections.per.ip num.io.threads num.network.threads num.recovery.threads.per.data.dir
    num.replica.fetchers producer.id.expiration.ms remote.fetch.max.wait.ms
    remote.log.index.file.cache.total.size.bytes remote.log.manager.copy.max.bytes.per.second
    remote.log.manager.fetch.max.bytes.per.second replica.alter.log.dirs.io.max.bytes.per.second`),
);

/** Thread pools, which Kafka resizes by no more than a factor of two at a time. */
export const THREAD_POOL_KEYS: ReadonlySet<string> = new Set(
  wordsIn(`
    background.threads log.cleaner.threads num.io.threads num.network.threads num.recovery.threads.per.data.dir
    num.replica.fetchers remote.log.manager.copier.thread.pool.size remote.log.manager.expiration.thread.pool.size
    remote.log.manager.follower.thread.pool.size remote.log.reader.threads`),
);

export const COMMON_BROKER_KEYS: readonly string[] = [
  ...TOPIC_KEY_OF.keys(),
  ...INTEGER_BROKER_KEYS,
  ...STATIC_BROKER_KEYS,
  'advertised.listeners',
  'auto.create.topics.enable',
  'num.partitions',
];

/** `ssl.keystore.type` from `listener.name.internal.ssl.keystore.type`; a SASL mechanism's prefix goes too. */
export function withoutListener(key: string): string {
  return key.replace(/^listener\.name\.[^.]+\.(?:[^.]+\.(?=sasl\.|connections\.))?/, '');
}

/** The listener that a key is for, in lower case. */
export function listenerOf(key: string): string | undefined {
  return /^listener\.name\.([^.]+)\./.exec(key)?.[1]?.toLowerCase();
}

export function isSecurityConfig(key: string): boolean {
  return /^(ssl|sasl)\./.test(withoutListener(key));
}

/** Kafka refuses these as a cluster-wide default. */
export function isPerBrokerOnly(key: string): boolean {
  const base = withoutListener(key);
  if (base !== key) return !base.startsWith('max.connection');
  return (
    isSecurityConfig(key) ||
    /^((advertised\.)?listeners|listener\.security\.protocol\.map|principal\.builder\.class|cordoned\.log\.dirs)$/.test(
      key,
    )
  );
}
