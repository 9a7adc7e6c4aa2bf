import type { TopicMetadata } from '../../backends/kafka/metadata.ts';
import { type Known, known, surely, unknown } from '../../core/known.ts';
import type { TopicState } from './state.ts';

/** Bytes by topic, broker and partition. */
export type ReplicaSizes = ReadonlyMap<string, ReadonlyMap<number, ReadonlyMap<number, number>>>;

export function replicaSize(sizes: ReplicaSizes | null, topic: string, broker: number, partition: number): number {
  return sizes?.get(topic)?.get(broker)?.get(partition) ?? 0;
}

/** The bytes of each partition's largest replica. */
export function partitionSizes(
  sizes: Known<ReplicaSizes>,
  topic: Pick<TopicMetadata, 'name' | 'partitions'>,
): Known<number[]> {
  if (!sizes.known) return sizes;
  const largest = topic.partitions.map(() => -1);
  for (const onBroker of sizes.value.get(topic.name)?.values() ?? []) {
    onBroker.forEach((size, partition) => {
      if (size > (largest[partition] ?? Infinity)) largest[partition] = size;
    });
  }
  const missing = largest.indexOf(-1);
  return missing < 0 ? known(largest) : unknown('no-answer', `no broker told the size of partition ${missing}`);
}

export const TIERED = 'remote.storage.enable';

export function isTiered(topic: TopicState): boolean {
  return surely(topic.overrides, (own) => own.get(TIERED) === 'true');
}

/** The sizes on disk, where those are all that the topic holds. */
export function wholeSizes<T>(topic: TopicState, onDisk: Known<T>): Known<T> {
  return isTiered(topic) ? unknown('unsupported', 'Kafka does not tell how much is in tiered storage') : onDisk;
}
