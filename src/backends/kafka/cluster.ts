import type { Backend, Cluster, ClusterInfo, Service } from '../../core/backend.ts';
import { mapKnown } from '../../core/known.ts';
import type { HeldLock } from '../../core/lock.ts';
import type { Broker, Brokers } from './brokers.ts';
import { NO_TOPICS } from './link.ts';
import { Metadata } from './protocol/topics.ts';
import { KafkaReader } from './reader.ts';
import type { Traits } from './traits.ts';
import { type AnyWrite, type Senders, senderOf } from './write/sender.ts';
import { writeAll } from './write/write.ts';

declare module '../../core/backend.ts' {
  interface ClusterInfo extends Traits {
    /** The brokers that are up, by id. */
    readonly brokers: readonly Broker[];
  }
  interface ClusterReader {
    readonly kafka: KafkaReader;
  }
  interface Cluster {
    writeToKafka<W extends AnyWrite>(
      senders: Senders<W>,
      writes: readonly W[],
      options: WriteOptions,
    ): Promise<WriteResult[]>;
  }
}

/** How Kafka refuses to do a thing twice. */
const REPEATS = ['TOPIC_ALREADY_EXISTS', 'INVALID_PARTITIONS', 'UNKNOWN_TOPIC_ID', 'RESOURCE_NOT_FOUND'];

const KAFKA: Service = {
  name: 'Kafka',
  async servers(reader) {
    const info = await reader.info();
    return info.brokers.map((broker) => ({
      id: String(broker.id),
      label: `broker ${broker.id}`,
      reader: { ...reader, kafka: reader.kafka.via(broker.id) },
      info: { ...info, brokers: [broker] },
      isUp: async () => (await reader.info()).brokers.some(({ id }) => id === broker.id),
    }));
  },
  meaningOf(error) {
    if (REPEATS.includes(error)) return 'repeat';
    return error.endsWith('AUTHORIZATION_FAILED') ? 'unauthorized' : error === 'INVALID_CONFIG' ? 'invalid' : undefined;
  },
};

/** The backend of a kind whose writes go to Kafka through these senders. */
export function onKafka<W extends AnyWrite>(senders: Senders<W>): Backend<W> {
  return {
    service: KAFKA,
    supports: async ({ kafka }, write) =>
      mapKnown(await kafka.run(async (link) => link.version(senderOf(senders, write).api)), () => true),
    write: (cluster, writes, options = {}) => cluster.writeToKafka(senders, writes, options),
  };
}

export function clusterOf(brokers: Brokers): Cluster {
  const kafka = new KafkaReader(brokers);
  const { tls, sasl } = brokers.options;
  let asked = false;
  let lock: HeldLock | undefined;
  return {
    kafka,
    reached: brokers.info,
    async info(): Promise<ClusterInfo> {
      // Connecting has just learnt the first answer.
      const answer = asked ? await kafka.send(Metadata, NO_TOPICS) : undefined;
      asked = true;
      if (answer?.known) brokers.learn(answer.value);
      return brokers.info;
    },
    principal: () => (sasl ?? tls)?.principal(),
    possiblePrincipals: () => sasl?.possiblePrincipals?.(),
    writeToKafka: (senders, writes, options) =>
      writeAll(brokers, senders, writes, { ...options, mayWrite: lock?.confirm.bind(lock) }),
    safeguardTerms: {
      lock: { noun: 'group', rights: 'Read' },
      journal: { noun: 'topic', rights: 'Read, Write, DescribeConfigs and Create' },
    },
    async takeLock(options) {
      const taken = await (await import('./lock/index.ts')).takeLock(brokers, options);
      if (taken.known) lock = taken.value;
      return taken;
    },
    openJournal: async (options) => (await import('./journal/index.ts')).openJournal(brokers, options),
    close: () => brokers.close(),
  };
}
