import { setTimeout as sleep } from 'node:timers/promises';
import { failedWrite } from '../../../backends/failure.ts';
import type { TopicMetadata } from '../../../backends/kafka/metadata.ts';
import type { Count } from '../../../core/applying/apply.ts';
import type { WriteResult } from '../../../core/backend.ts';
import { assuming } from '../../../core/known.ts';
import type { Config } from '../../config/index.ts';
import { replicaSize } from '../sizes.ts';
import { type Reassignment, targetOf } from '../state.ts';
import type { MoveCluster } from './cluster.ts';
import { MoveFailure, readMoveConfigs, required, untilVisible } from './move-configs.ts';
import { DEFAULT_THROTTLE, isForeign, recordsOn } from './move-record.ts';
import { type Move, Throttle, type Transfer } from './move-throttle.ts';
import { byTopic, howToRetarget, mayCancel, originOf, sameBrokers, sameReplicas, without } from './reassignment.ts';
import { areDown } from './rules.ts';
import { partitionKey } from './write.ts';

/** The reassignment of one partition. Without a target, it resumes what an earlier run left unfinished on the topic. */
export interface MoveJob {
  readonly topic: string;
  readonly partition: number;
  /** The replicas that the plan saw. */
  readonly from?: readonly number[];
  readonly target?: readonly number[];
  result: WriteResult;
}

export interface MoveOptions {
  /** Bytes a second for each broker; Infinity for no throttle. */
  readonly throttle?: number;
  /** Stops the waiting. Kafka carries on with the batch, and a rerun takes it over. */
  readonly signal?: AbortSignal;
  /** When to stop waiting, in milliseconds since the epoch. */
  readonly deadline?: number;
  /** Counts partitions. */
  readonly onProgress?: (count: Count) => void;
}

interface BatchOptions extends Omit<MoveOptions, 'onProgress'> {
  /** Cancel what an earlier run left in flight, where that is safe, instead of waiting for it. */
  readonly abandon?: boolean;
  onProgress(finished: number, bytesCopied: number): void;
}

const STALLED_AFTER_MS = 10 * 60_000;
const BROKER_DOWN_FOR_MS = 2 * 60_000;
const LONGEST_POLL_MS = 1000;
const TOLERATED = ['PREFERRED_LEADER_NOT_AVAILABLE', 'UNKNOWN_TOPIC_OR_PARTITION'];
const RERUN = 'Kafka carries on under the throttle. Run kapply again to finish the move and its clean-up';

export async function requireTopics(
  cluster: MoveCluster,
  names: readonly string[],
): Promise<Map<string, TopicMetadata>> {
  const reads = [...(await cluster.topics(names))].flatMap(([name, read]) => required(read, `topic ${name}`) ?? []);
  return new Map(reads.map((topic) => [topic.name, topic]));
}

/** One round of throttling, moving, electing and cleaning up. It sets the result of each of its jobs. */
export class MoveBatch {
  private readonly cluster: MoveCluster;
  private readonly jobs: readonly MoveJob[];
  private readonly options: BatchOptions;
  private inFlight = new Map<string, Reassignment>();
  private topics = new Map<string, TopicMetadata>();

  constructor(cluster: MoveCluster, jobs: readonly MoveJob[], options: BatchOptions) {
    this.cluster = cluster;
    this.jobs = jobs;
    this.options = options;
  }

  async run(): Promise<void> {
    await this.read();
    const configs = await readMoveConfigs(this.cluster, [...byTopic(this.jobs).keys()]);
    const lists = configs.overrides;
    for (const move of this.inFlight.values()) if (isForeign(move, lists.get(move.topic))) lists.delete(move.topic);
    const resumed = this.recordedMoves(lists);
    const starting = new Map(this.jobs.flatMap((job) => this.startIfUnchanged(job, lists)));
    const byPartition = new Map([...resumed, ...starting.values()].map((move) => [partitionKey(move), move]));
    await this.cancelRetargeted([...byPartition.values()]);
    const moves = [...byPartition.values()].map((move) => this.transferOf(move));

    const throttle = new Throttle(this.cluster, configs);
    try {
      await throttle.set(moves, this.options.throttle ?? DEFAULT_THROTTLE);
    } catch (cause) {
      // Unless a move was resumed, none has started yet, so the throttle can be removed again.
      if (resumed.length === 0) await throttle.clear().catch(() => {});
      throw cause;
    }
    const results = await this.cluster.write(
      [...starting.values()].map(({ topic, partition, target }) => ({
        op: 'reassign',
        topic,
        partition,
        replicas: target,
      })),
    );
    for (const [index, job] of [...starting.keys()].entries()) {
      if (results[index]?.status === 'failed') job.result = results[index];
    }
    await this.wait(moves);
    await this.elect(moves);
    await throttle.clear();
    for (const job of this.jobs) if (job.result.status === 'unsent') job.result = { status: 'done' };
  }

  /**
   * Cancels the running reassignments whose target has changed, and reads their partitions again. This comes before
   * the throttle changes, since a higher rate could let them finish.
   */
  private async cancelRetargeted(moves: readonly Move[]): Promise<void> {
    const cancelled = moves.filter((move) => this.howToStart(move) === 'cancel-first');
    if (cancelled.length === 0) return;
    const results = await this.cluster.write(
      cancelled.map(({ topic, partition }) => ({ op: 'reassign', topic, partition, replicas: null })),
    );
    const outcomes = cancelled.map((move, index) => {
      const [moving, result] = [this.inFlight.get(partitionKey(move)) as Reassignment, results[index]];
      if (result?.status !== 'failed') return [originOf(moving)];
      // It has just finished, or this cancel was sent twice.
      if (result.error === 'NO_REASSIGNMENT_IN_PROGRESS') return [originOf(moving), targetOf(moving)];
      throw new MoveFailure(result.error, `Cannot cancel the move of partition ${move.partition}. ${result.message}`);
    });
    await untilVisible('The cancelled move', async () => {
      await this.read();
      return cancelled.every(({ topic, partition }, index) => {
        const now = this.topics.get(topic)?.partitions[partition];
        return !now || outcomes[index]?.some((replicas) => sameBrokers(replicas, now.replicas));
      });
    });
  }

  private howToStart(move: Move): ReturnType<typeof howToRetarget> {
    const moving = this.inFlight.get(partitionKey(move));
    return moving ? howToRetarget(moving, move.now, move.target) : 'overwrite';
  }

  /** Reassignments are read before topics, so that the target of one that ends between the two reads is not missed. */
  private async read(): Promise<void> {
    const all = required(await this.cluster.reassignments(), 'the reassignments in progress');
    this.inFlight = new Map(all.map((move) => [partitionKey(move), move]));
    this.topics = await requireTopics(this.cluster, [...byTopic(this.jobs).keys()]);
  }

  /** The partition, with the replicas that it will have if nothing more is sent. */
  private current(topic: string, partition: number): Move | undefined {
    const now = this.topics.get(topic)?.partitions[partition];
    const moving = this.inFlight.get(partitionKey({ topic, partition }));
    return now && { topic, partition, now, target: moving ? targetOf(moving) : now.replicas };
  }

  private recordedMoves(lists: ReadonlyMap<string, Config>): Move[] {
    return [...lists].flatMap(([topic, overrides]) =>
      (recordsOn(overrides)[0]?.partitions ?? []).flatMap((partition) => {
        const current = this.current(topic, partition);
        const moving = this.options.abandon && this.inFlight.get(partitionKey({ topic, partition }));
        if (!current) return [];
        return moving && mayCancel(moving, current.now) ? { ...current, target: originOf(moving) } : current;
      }),
    );
  }

  /** The job's move, unless its partition has changed since the plan, which fails the job. */
  private startIfUnchanged(job: MoveJob, lists: ReadonlyMap<string, Config>): [MoveJob, Move][] {
    const { from, target } = job;
    const current = this.current(job.topic, job.partition);
    if (!current) job.result = failedWrite('UNKNOWN_TOPIC_OR_PARTITION', 'The topic no longer exists');
    else if (!lists.has(job.topic)) {
      job.result = failedWrite('REASSIGNMENT_IN_PROGRESS', 'Something other than kplan has begun to move this topic');
    } else if (target && from && ![from, target].some((replicas) => sameReplicas(replicas, current.target))) {
      const message = `Partition ${job.partition} has been moved to brokers ${current.target.join(',')} since the plan`;
      job.result = failedWrite('STALE_PLAN', message);
    } else if (target && this.howToStart({ ...current, target }) === 'impossible') {
      const message = `Partition ${job.partition} is still being reassigned, and changing its target now would drop an in-sync replica`;
      job.result = failedWrite('STALE_PLAN', message);
    } else if (target) return [[job, { ...current, target }]];
    return [];
  }

  private transferOf(move: Move): Transfer {
    const now = this.topics.get(move.topic)?.partitions[move.partition] ?? move.now;
    const begun = this.inFlight.get(partitionKey(move))?.adding ?? [];
    const receivers = [
      ...new Set([...without(move.target, now.replicas), ...begun.filter((id) => move.target.includes(id))]),
    ];
    return { ...move, now, receivers, holders: without(now.replicas, begun) };
  }

  private async wait(moves: readonly Transfer[]): Promise<void> {
    const { signal, deadline = Number.POSITIVE_INFINITY, onProgress } = this.options;
    const copied = [...byTopic(moves).keys()].flatMap((name) => this.topics.get(name) ?? []);
    let [progress, progressAt, allUpAt] = ['', Date.now(), Date.now()];
    for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_POLL_MS)) {
      // A controller that is being replaced gives no answer for a while, which is no reason to stop.
      const all = assuming(await this.cluster.reassignments(), null);
      const moving = new Set(all?.map(partitionKey));
      const open = all ? moves.filter((move) => moving.has(partitionKey(move))) : moves;
      if (open.length === 0) return;
      const { brokers } = await this.cluster.info();
      const sizes = assuming(await this.cluster.sizes(copied), null);
      let bytes = 0;
      for (const { topic, partition, now, receivers } of moves) {
        const whole = replicaSize(sizes, topic, now.leader, partition) || Number.POSITIVE_INFINITY;
        for (const id of receivers) bytes += Math.min(replicaSize(sizes, topic, id, partition), whole);
      }
      onProgress(moves.length - open.length, bytes);

      const now = Date.now();
      const awaited = [...new Set(open.flatMap((move) => move.receivers))];
      const down = without(
        awaited,
        brokers.map(({ id }) => id),
      );
      if (down.length === 0) allUpAt = now;
      if (progress !== `${open.length} ${bytes}`) [progress, progressAt] = [`${open.length} ${bytes}`, now];
      if (signal?.aborted) throw new MoveFailure('INTERRUPTED', `Interrupted during the move. ${RERUN}`);
      if (now >= deadline) throw new MoveFailure('TIMED_OUT', `The move outlasted --timeout. ${RERUN}`);
      if (now - allUpAt > BROKER_DOWN_FOR_MS) {
        const remedy = 'Start it, or place the replicas elsewhere, and run kapply again';
        throw new MoveFailure('BROKER_NOT_AVAILABLE', `The move waits for ${areDown(down)}. ${remedy}`);
      }
      if (now - progressAt > STALLED_AFTER_MS) {
        throw new MoveFailure('TIMED_OUT', `The move has made no progress for ten minutes. ${RERUN}`);
      }
      await sleep(Math.min(pauseMs, deadline - now));
    }
  }

  private async elect(moves: readonly Move[]): Promise<void> {
    const results = await this.cluster.write(
      moves.map(({ topic, partition }) => ({ op: 'elect-leader', topic, partition })),
    );
    for (const result of results) {
      // A preferred leader that is behind takes over by itself once it has caught up.
      if (result.status !== 'failed' || TOLERATED.includes(result.error)) continue;
      throw new MoveFailure(result.error, `The replicas moved, but electing their leaders failed. ${result.message}`);
    }
  }
}
