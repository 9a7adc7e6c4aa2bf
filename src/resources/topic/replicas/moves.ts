import type { WriteResult } from '../../../core/backend.ts';
import { KplanError, unreadable } from '../../../core/finding.ts';
import { assuming } from '../../../core/known.ts';
import type { Step } from '../../../core/step.ts';
import { sum } from '../../../core/words.ts';
import { replicaSize } from '../sizes.ts';
import type { TopicWrite } from '../write.ts';
import type { MoveCluster } from './cluster.ts';
import { brokerIds, REPLICAS } from './fields.ts';
import { MoveBatch, type MoveJob, type MoveOptions, requireTopics } from './move-batch.ts';
import { MoveFailure, readMoveConfigs } from './move-configs.ts';
import { recordsOn } from './move-record.ts';
import { afterReassignments, byTopic, originOf, without } from './reassignment.ts';

/** A moving partition takes room on its old and its new brokers at once, so few move together. */
export const BATCH_LIMITS = { partitions: 500, copying: 50, bytes: 50 * 1024 ** 3 };

function jobsOf(steps: readonly Step<TopicWrite>[]): MoveJob[] {
  const planned = new Map<Step['change'], Map<string, string | null>>();
  return steps.map(({ write, change, paths }): MoveJob => {
    if (write.op !== 'reassign' || !write.replicas) throw new Error(`A ${write.op} step is no move`);
    const job = { topic: write.topic, partition: write.partition, result: { status: 'unsent' } } as const;
    if (paths?.includes('move')) return job;
    if (!planned.has(change)) planned.set(change, new Map(change.fields.map(({ path, before }) => [path, before])));
    const from = brokerIds(planned.get(change)?.get(REPLICAS.path(write.partition)) ?? null);
    return { ...job, from, target: write.replicas };
  });
}

/** Cuts the jobs into batches within the limits. A partition that is over them by itself goes alone. */
export function batchesOf(jobs: readonly MoveJob[], bytesOf: (job: MoveJob) => number): MoveJob[][] {
  const batches: MoveJob[][] = [];
  let [batch, copying, bytes] = [[] as MoveJob[], 0, 0];
  for (const job of jobs) {
    const copies = Number(without(job.target ?? [], job.from ?? []).length > 0);
    const full =
      batch.length >= BATCH_LIMITS.partitions ||
      copying + copies > BATCH_LIMITS.copying ||
      bytes + bytesOf(job) > BATCH_LIMITS.bytes;
    if (full || batches.length === 0) {
      [batch, copying, bytes] = [[], 0, 0];
      batches.push(batch);
    }
    batch.push(job);
    copying += copies;
    bytes += bytesOf(job);
  }
  return batches;
}

/** How much of the reported progress one job makes up. */
interface Work {
  readonly partitions: number;
  readonly bytes: number;
}

/** What an earlier run left comes first, as one batch, since it shares one throttle. */
async function schedule(
  jobs: readonly MoveJob[],
  cluster: MoveCluster,
): Promise<{ batches: MoveJob[][]; work: Map<MoveJob, Work> }> {
  const names = [...byTopic(jobs).keys()];
  const [topics, configs, reassignments] = await Promise.all([
    requireTopics(cluster, names),
    readMoveConfigs(cluster, names),
    cluster.reassignments(),
  ]);
  if (!reassignments.known) throw new KplanError([unreadable('the reassignments in progress', reassignments)]);
  const inFlight = byTopic(reassignments.value);
  const sizes = assuming(await cluster.sizes([...topics.values()]), null);
  const records = new Map([...configs.overrides].map(([topic, overrides]) => [topic, recordsOn(overrides)[0]]));
  const origins = new Map(
    [...topics].map(([name, { partitions }]) => [name, afterReassignments(partitions, inFlight.get(name), originOf)]),
  );
  const targeted = byTopic(jobs.filter(({ target }) => target));
  const work = new Map<MoveJob, Work>();
  const [resumed, fresh]: [MoveJob[], MoveJob[]] = [[], []];
  for (const job of jobs) {
    const { topic, partition, target } = job;
    const partitions = origins.get(topic) ?? [];
    const hasOwnJob = (move: { partition: number }): boolean =>
      targeted.get(topic)?.some((other) => other.partition === move.partition) ?? false;
    const copies = target
      ? [{ partition, adding: without(target, partitions[partition]?.replicas ?? []) }]
      : (inFlight.get(topic) ?? []).filter((move) => !hasOwnJob(move));
    const sizeOf = (index: number): number => replicaSize(sizes, topic, partitions[index]?.leader ?? -1, index);
    const bytes = sum(copies.map((copy) => copy.adding.length * sizeOf(copy.partition)));
    work.set(job, { partitions: copies.length, bytes });
    (!target || records.get(topic)?.partitions.includes(partition) ? resumed : fresh).push(job);
  }
  const batches = batchesOf(fresh, (job) => work.get(job)?.bytes ?? 0);
  return { batches: resumed.length > 0 ? [resumed, ...batches] : batches, work };
}

/** Makes the `reassign` steps of a plan, a batch at a time, and stops at the first that fails. A result for each step. */
export async function runMoves(
  steps: readonly Step<TopicWrite>[],
  cluster: MoveCluster,
  options: MoveOptions = {},
): Promise<WriteResult[]> {
  const { signal, deadline = Number.POSITIVE_INFINITY, onProgress } = options;
  const jobs = jobsOf(steps);
  let running: readonly MoveJob[] = jobs;
  try {
    const { batches, work } = await schedule(jobs, cluster);
    const workOf = (some: readonly MoveJob[], part: keyof Work): number =>
      sum(some.map((job) => work.get(job)?.[part] ?? 0));
    const [total, bytesTotal] = [workOf(jobs, 'partitions'), workOf(jobs, 'bytes')];
    let [done, bytesDone] = [0, 0];
    const report = (finished: number, copied: number): void =>
      onProgress?.({
        done: done + finished,
        total,
        ...(bytesTotal > 0 && { bytesDone: bytesDone + copied, bytesTotal }),
      });
    for (const batch of batches) {
      if (signal?.aborted) break;
      running = batch;
      if (Date.now() >= deadline) throw new MoveFailure('TIMED_OUT', 'The moves outlasted --timeout. Run kapply again');
      const [partitions, bytes] = [workOf(batch, 'partitions'), workOf(batch, 'bytes')];
      report(0, 0);
      await new MoveBatch(cluster, batch, {
        ...options,
        onProgress: (finished, copied) =>
          report(Math.min(finished, Math.max(0, partitions - 1)), Math.min(copied, bytes)),
      }).run();
      if (batch.some((job) => job.result.status !== 'done')) break;
      done += partitions;
      bytesDone += bytes;
    }
    if (done === total) report(0, 0);
  } catch (cause) {
    if (!(cause instanceof MoveFailure || cause instanceof KplanError)) throw cause;
    const { result } = cause instanceof MoveFailure ? cause : new MoveFailure('NO_ANSWER', cause.message);
    for (const job of running) if (job.result.status === 'unsent') job.result = result;
  }
  return jobs.map((job) => job.result);
}

/** Ends the moves that an earlier run left on these topics, and removes their throttle. */
export function abandonMoves(topics: readonly string[], cluster: MoveCluster, options: MoveOptions): Promise<void> {
  const jobs = topics.map((topic): MoveJob => ({ topic, partition: 0, result: { status: 'unsent' } }));
  return new MoveBatch(cluster, jobs, { ...options, abandon: true, onProgress: () => {} }).run();
}
