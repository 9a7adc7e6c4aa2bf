import type { Write, WriteOptions, WriteResult } from '../../model/cluster.ts';
import { groupBy } from '../../model/group-by.ts';
import type { Brokers } from '../brokers.ts';
import { alterQuota, createAcl, deleteAcl, deleteScram, setScram } from './access.ts';
import { alterBroker, alterTopic } from './configs.ts';
import { type Job, Lane } from './lane.ts';
import { electLeader, reassign } from './replicas.ts';
import type { Sender, WriteOf } from './sender.ts';
import { addPartitions, createTopic, deleteTopic, firstStage } from './topics.ts';

const SENDERS: { [Op in Write['op']]: Sender<WriteOf<Op>> } = {
  'create-topic': createTopic,
  'add-partitions': addPartitions,
  'delete-topic': deleteTopic,
  'alter-topic': alterTopic,
  'alter-broker': alterBroker,
  reassign,
  'elect-leader': electLeader,
  'create-acl': createAcl,
  'delete-acl': deleteAcl,
  'alter-quota': alterQuota,
  'set-scram': setScram,
  'delete-scram': deleteScram,
};

export function senderOf(op: Write['op']): Sender<Write> {
  return SENDERS[op];
}

export async function writeAll(
  brokers: Brokers,
  writes: readonly Write[],
  options: WriteOptions,
): Promise<WriteResult[]> {
  const results: WriteResult[] = [];
  let finished = 0;
  let pending = [...writes.entries()];
  while (pending.length > 0) {
    const stages = new Map<Job, { index: number; rest?: Write }>();
    for (const [index, whole] of pending) {
      const [write, rest] = firstStage(whole);
      stages.set({ write, result: { status: 'unsent' }, uncertain: false }, { index, rest });
    }
    const restOf = (job: Job): Write | undefined =>
      job.result.status === 'done' && !options.validateOnly ? stages.get(job)?.rest : undefined;
    const onFinished = (jobs: readonly Job[]): void => {
      finished += jobs.filter((job) => !restOf(job)).length;
      options.onProgress?.(finished);
    };
    const lanes = groupBy(stages.keys(), ({ write }) => `${write.op} ${senderOf(write.op).broker?.(write)}`);
    await Promise.all(
      Array.from(lanes.values(), (jobs) =>
        new Lane(brokers, senderOf((jobs[0] as Job).write.op), options, onFinished).run(jobs),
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
