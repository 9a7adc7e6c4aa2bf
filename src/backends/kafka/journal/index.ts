// The journal's place in Kafka. What its records mean is in core/journal.
import { fail } from '../../../core/finding.ts';
import { type Known, known, type Unknown, unknown } from '../../../core/known.ts';
import { listOf } from '../../../core/words.ts';
import type { Brokers } from '../brokers.ts';
import { loadRecordCodec } from '../kafkajs.ts';
import { CODES, isRetriable, isUnauthorized } from '../protocol/errors.ts';
import { permits } from '../protocol/shared.ts';
import { Metadata } from '../protocol/topics.ts';
import { gapOf, KafkaReader } from '../reader.ts';
import { Fetch, Produce } from './protocol.ts';
import { readJournalTopic, TopicStore } from './store.ts';
import { readFaults } from './topic.ts';

export type { TopicStore };

export interface JournalOptions {
  /** The topic. */
  readonly name: string;
  /** Also check that it can be written, and would keep what is. */
  readonly write: boolean;
}

/** From this version on, Metadata says what the principal may do. */
const TELLS_OPERATIONS = 8;

function lacking(operations: readonly string[], name: string): Unknown {
  return unknown('unauthorized', `this principal lacks ${listOf(operations)} on topic ${name}`);
}

/**
 * Looks at the topic, and changes nothing. The store is unknown if this login may not use it or this
 * server has no such thing. A topic that is unfit to be the journal fails as `journal`.
 */
export async function openJournal(brokers: Brokers, { name, write }: JournalOptions): Promise<Known<TopicStore>> {
  const reader = new KafkaReader(brokers);
  const looked = await reader.run(async (link) => {
    for (const api of write ? [Fetch, Produce] : [Fetch]) link.version(api);
    const [topic, codec] = await Promise.all([readJournalTopic(brokers, link, name), loadRecordCodec()]);
    return { topic, codec, tellsOperations: link.version(Metadata) >= TELLS_OPERATIONS };
  });
  if (!looked.known) return looked;
  const { topic, codec, tellsOperations } = looked.value;
  const exists = topic.errorCode !== CODES.UNKNOWN_TOPIC_OR_PARTITION;
  const needed = write ? (['Read', 'Write', 'DescribeConfigs'] as const) : (['Read'] as const);
  if (isUnauthorized(topic.errorCode)) return lacking(needed, name);
  if (topic.errorCode !== CODES.NONE && !isRetriable(topic.errorCode)) {
    fail('journal', `The topic ${name} cannot be the journal: ${gapOf(topic, '').detail}`);
  }
  // Checked here, so that no topic is made that its maker cannot use.
  const missing = needed.filter((operation) => !permits(topic.topicAuthorizedOperations, operation));
  if (tellsOperations && missing.length > 0) return lacking(missing, name);

  const faults = topic.partitions.length > 1 ? [`it has ${topic.partitions.length} partitions, not one`] : [];
  const leader = topic.partitions[0]?.leaderId;
  // Waiting for a leader would hold up every plan.
  if (!write && leader !== undefined && leader < 0) return unknown('no-answer', `topic ${name} has no leader`);
  if (exists && write) {
    // The leader's connection is needed next, and opens meanwhile.
    if (leader !== undefined && leader >= 0) brokers.at(leader).catch(() => {});
    const read = await readFaults(reader, name);
    if (!read.known && read.why === 'no-answer') fail('journal', `Cannot read the journal ${name}: ${read.detail}`);
    if (!read.known) return read;
    faults.push(...read.value);
  }
  if (faults.length > 0) {
    fail('journal', `The topic ${name} cannot be the journal: ${listOf(faults)}`, {
      hint: 'Correct the topic, or name another with `journal` under this cluster',
    });
  }
  return known(new TopicStore(brokers, name, codec, leader));
}
