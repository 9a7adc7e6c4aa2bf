import { fail } from '../../../core/finding.ts';
import type { JournalStore, Page } from '../../../core/journal/store.ts';
import { LinkError, UnsupportedError } from '../../failure.ts';
import { backoffMs, pause } from '../../timing.ts';
import type { Brokers } from '../brokers.ts';
import type { RecordCodec } from '../kafkajs.ts';
import type { Link, MetadataResponse } from '../link.ts';
import { CODES, type ErrorStatus, explain, isRetriable, isUnauthorized } from '../protocol/errors.ts';
import { ListOffsets, Metadata } from '../protocol/topics.ts';
import type { ReadLink } from '../reader.ts';
import { LARGEST_BATCH, pageOf } from './batches.ts';
import { Fetch, Produce } from './protocol.ts';
import { createJournalTopic } from './topic.ts';

const FETCH_BYTES = 4 * 2 ** 20;
const ALL_REPLICAS = -1;
const LATEST = -1;
const EARLIEST = -2;
const UNSET = -1;
const LEFT_OUT = { errorCode: CODES.UNKNOWN_SERVER_ERROR, errorMessage: "the broker's answer left the topic out" };
const DONE = { errorCode: CODES.NONE };

type Described = MetadataResponse['topics'][number];
type Answer<T> = ErrorStatus & { readonly value?: T };

export async function readJournalTopic(brokers: Brokers, link: ReadLink, name: string): Promise<Described> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false, includeTopicAuthorizedOperations: true };
  const response = await link.send(Metadata, request);
  brokers.learn(response);
  if (!response.topics[0]) throw new LinkError(LEFT_OUT.errorMessage);
  return response.topics[0];
}

/** The journal as the one partition of a topic, which the first append creates. */
export class TopicStore implements JournalStore {
  readonly cluster: string;
  /** Whether this store created the topic. */
  created = false;
  private readonly brokers: Brokers;
  private readonly name: string;
  private readonly codec: RecordCodec;
  private leader: number | undefined;

  constructor(brokers: Brokers, name: string, codec: RecordCodec, leader: number | undefined) {
    this.cluster = brokers.info.id;
    this.brokers = brokers;
    this.name = name;
    this.codec = codec;
    this.leader = leader;
  }

  async bounds(): Promise<{ start: number; end: number }> {
    const [start = 0, end = 0] = await Promise.all([this.listOffset(EARLIEST), this.listOffset(LATEST)]);
    return { start, end };
  }

  offsetAt(time: number): Promise<number | undefined> {
    return this.listOffset(time > 0 ? time : EARLIEST);
  }

  async read(from: number, to: number): Promise<Page> {
    const partition = { currentLeaderEpoch: UNSET, fetchOffset: from, logStartOffset: UNSET };
    const topics = [{ topic: this.name, partitions: [{ ...partition, partitionMaxBytes: FETCH_BYTES }] }];
    const bytes = await this.atLeader<Buffer | null>('Read', async (link) => {
      const answer = await link.send(Fetch, { replicaId: UNSET, maxBytes: FETCH_BYTES, sessionEpoch: UNSET, topics });
      const fetched = answer.responses[0]?.partitions[0];
      // A broker answers a client that is over its quota with no partitions.
      if (!fetched) return { errorCode: answer.errorCode || CODES.THROTTLING_QUOTA_EXCEEDED };
      return fetched.errorCode === CODES.OFFSET_OUT_OF_RANGE ? DONE : { ...fetched, value: fetched.records };
    });
    return pageOf(this.codec, bytes ?? Buffer.alloc(0), from, to);
  }

  async append(key: string, texts: readonly string[]): Promise<void> {
    if (texts.some((text) => Buffer.byteLength(text) > LARGEST_BATCH / 2)) {
      fail('journal', `Cannot write the journal ${this.name}: one resource takes over ${LARGEST_BATCH / 2 ** 21} MiB`);
    }
    const unsent = new Set(await Promise.all(texts.map((text) => this.codec.encodeBatch(key, text, Date.now()))));
    // The broker gives up on its replicas before the connection gives up on the broker.
    const timeoutMs = Math.ceil(this.brokers.options.timeoutMs / 2);
    const produce = async (link: Link, records: Buffer): Promise<ErrorStatus> => {
      const topicData = [{ name: this.name, partitionData: [{ records }] }];
      const { responses } = await link.send(Produce, { acks: ALL_REPLICAS, timeoutMs, topicData });
      const outcome = responses[0]?.partitionResponses[0] ?? LEFT_OUT;
      if (outcome.errorCode === CODES.NONE) unsent.delete(records);
      return outcome;
    };
    await this.atLeader('Write', async (link) => {
      const outcomes = await Promise.all(Array.from(unsent, (records) => produce(link, records)));
      return outcomes.find(({ errorCode }) => errorCode !== CODES.NONE) ?? DONE;
    });
  }

  private async listOffset(timestamp: number): Promise<number | undefined> {
    const topics = [{ name: this.name, partitions: [{ partitionIndex: 0, currentLeaderEpoch: UNSET, timestamp }] }];
    return this.atLeader<number>('Read', async (link) => {
      const found = (await link.send(ListOffsets, { replicaId: UNSET, topics })).topics[0]?.partitions[0];
      return found ? { ...found, value: found.offset < 0 ? undefined : found.offset } : LEFT_OUT;
    });
  }

  /** Tries until the time-out, through a change of leader. A read of a topic that does not exist gives nothing. */
  private async atLeader<T>(need: 'Read' | 'Write', work: (link: Link) => Promise<Answer<T>>): Promise<T | undefined> {
    const deadline = performance.now() + this.brokers.options.timeoutMs;
    for (let failures = 0; ; failures++) {
      const answer = await this.tryOnce(need, work).catch((cause): Answer<T> => {
        if (cause instanceof LinkError) return { errorCode: CODES.NETWORK_EXCEPTION, errorMessage: cause.message };
        if (cause instanceof UnsupportedError) return { errorCode: CODES.UNSUPPORTED_VERSION };
        throw cause;
      });
      if (answer.errorCode === CODES.NONE) return answer.value;
      this.leader = undefined;
      if (!isRetriable(answer.errorCode) || this.brokers.closed || performance.now() > deadline) {
        const why = explain(answer, `${need === 'Read' ? need : 'Write or Create'} on topic ${this.name}`);
        const code = isUnauthorized(answer.errorCode) ? 'unauthorized' : 'journal';
        fail(code, `Cannot ${need.toLowerCase()} the journal ${this.name}: ${why}`, {
          hint: 'Put that right and run this again, or pass --no-journal to go without it',
        });
      }
      await pause(backoffMs(failures));
    }
  }

  private async tryOnce<T>(need: 'Read' | 'Write', work: (link: Link) => Promise<Answer<T>>): Promise<Answer<T>> {
    const { brokers, name } = this;
    let { leader } = this;
    if (leader === undefined) {
      const topic = await readJournalTopic(brokers, await brokers.any(), name);
      if (topic.errorCode === CODES.UNKNOWN_TOPIC_OR_PARTITION) {
        if (need === 'Read') return DONE;
        const outcome = await createJournalTopic(brokers, name);
        this.created ||= outcome.errorCode === CODES.NONE;
        return outcome.errorCode === CODES.NONE || outcome.errorCode === CODES.TOPIC_ALREADY_EXISTS ? topic : outcome;
      }
      if (topic.errorCode !== CODES.NONE) return topic;
      leader = topic.partitions.find(({ partitionIndex }) => partitionIndex === 0)?.leaderId ?? UNSET;
    }
    if (leader < 0) return { errorCode: CODES.LEADER_NOT_AVAILABLE, errorMessage: 'its partition has no leader' };
    this.leader = leader;
    return work(await brokers.at(leader));
  }
}
