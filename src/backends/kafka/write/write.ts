// write/ sends writes to Kafka in batches, and retries them. Each kind supplies a `Sender` for each of its writes.

import type { WriteOptions, WriteResult } from '../../../core/backend.ts';
import { groupBy } from '../../../core/group-by.ts';
import type { Brokers } from '../brokers.ts';
import { type WriteJob, WriteQueue } from './queue.ts';
import { type AnyWrite, type Senders, senderOf } from './sender.ts';

export async function writeAll<W extends AnyWrite>(
  brokers: Brokers,
  senders: Senders<W>,
  writes: readonly W[],
  options: WriteOptions,
): Promise<WriteResult[]> {
  const results: WriteResult[] = [];
  let finished = 0;
  let pending: [number, AnyWrite][] = [...writes.entries()];
  while (pending.length > 0) {
    const stages = new Map<WriteJob, { index: number; rest?: AnyWrite }>();
    for (const [index, whole] of pending) {
      const [write, rest] = senderOf(senders, whole).split?.(whole) ?? [whole];
      stages.set({ write, result: { status: 'unsent' }, uncertain: false }, { index, rest });
    }
    const restOf = (job: WriteJob): AnyWrite | undefined =>
      job.result.status === 'done' && !options.validateOnly ? stages.get(job)?.rest : undefined;
    const onFinished = (jobs: readonly WriteJob[]): void => {
      finished += jobs.filter((job) => !restOf(job)).length;
      options.onProgress?.(finished);
    };
    const queues = groupBy(stages.keys(), ({ write }) => `${write.op} ${senderOf(senders, write).broker?.(write)}`);
    await Promise.all(
      Array.from(queues.values(), (jobs) =>
        new WriteQueue(brokers, senderOf(senders, (jobs[0] as WriteJob).write), options, onFinished).run(jobs),
      ),
    );
    pending = [];
    for (const [job, { index }] of stages) {
      results[index] = job.result;
      const rest = restOf(job);
      if (rest) pending.push([index, rest]);
    }
  }
  return results;
}
