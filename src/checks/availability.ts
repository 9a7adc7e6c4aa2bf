import type { Partition } from '../model/cluster.ts';
import { effectiveMinIsr, MIN_ISR, spareReplicas } from '../model/effective.ts';
import { CONFIG } from '../model/fields.ts';
import { blocked, warning } from '../model/finding.ts';
import { ifKnown, type Unknown } from '../model/known.ts';
import type { Finding } from '../model/plan.ts';
import { type Holdings, type Risk, type RiskCheck, recordsHeld } from '../model/risk.ts';
import type { Touched } from '../model/touched.ts';
import { count } from '../model/words.ts';

/** How many of the replicas now in sync can fail before writes stop. Below zero they have stopped. */
function margin({ replicas, isr }: Partition, minimum: number): number {
  return isr.length - Math.min(minimum, replicas.length);
}

function consequence({ topic, next }: Touched, was: number, will: number): string | undefined {
  const spare = (factor: number | undefined, minimum: number): number =>
    factor ? spareReplicas(factor, minimum) : Number.NaN;
  let lastSpareGoes = spare(topic.replicationFactor, was) > 0 && spare(next.replicationFactor, will) === 0;
  let stopped = 0;
  topic.partitions.forEach((partition, index) => {
    const moved = next.partitions[index] ?? partition;
    if (moved === partition && was === will) return;
    const before = margin(partition, was);
    const after = margin(moved, will);
    // A new minimum is in force before the replicas move.
    if (before >= 0 && (after < 0 || margin(partition, will) < 0)) stopped++;
    lastSpareGoes ||= before > 0 && after === 0;
  });
  if (stopped > 0)
    return `stops acks=all writes to ${count(stopped, 'partition')} at once: too few replicas are in sync`;
  return lastSpareGoes ? 'leaves no spare replica, so one broker restart stops acks=all writes' : undefined;
}

function riskOf(touched: Touched): Risk[] {
  const { topic, next, before, after, keys, change, about } = touched;
  if (!keys.has(MIN_ISR) && !change?.fields.some(({ path }) => path.startsWith('replica'))) return [];
  const [oldMinimum, newMinimum] = [before, after].map(({ state, overrides }) => effectiveMinIsr(state, overrides));
  // A minimum that cannot be read is taken to be the worst. Without a cluster it is Kafka's own default.
  const [was, will] = [ifKnown(oldMinimum) ?? 1, ifKnown(newMinimum) ?? (before.state.cluster.known ? Infinity : 1)];
  const shifts = [
    ['replicationFactor', topic.replicationFactor, next.replicationFactor],
    [MIN_ISR, ifKnown(oldMinimum) ?? 'unknown', ifKnown(newMinimum) ?? 'unknown'],
  ].filter(([, from, to]) => from !== to);
  const words = shifts.map(([name, from, to]) => `${name} ${from} -> ${to}`).join(' with ') || 'Moving the replicas';
  const detail = shifts.map(([name, from, to]) => `${name}=${from}..${to}`).join(',') || 'replicas';
  const subject = about(topic.replicationFactor === next.replicationFactor ? CONFIG + MIN_ISR : 'replicationFactor');
  const effect = consequence(touched, was, will);
  if (!effect) {
    const fewer = (next.replicationFactor ?? 0) < (topic.replicationFactor ?? 0);
    return fewer
      ? [{ topic, judge: () => [warning('availability', `${words} keeps fewer copies of each record`, subject)] }]
      : [];
  }
  const judge = (holdings: Holdings): Finding[] => {
    const records = recordsHeld(holdings);
    if (ifKnown(records) === 0)
      return [warning('availability', `${words} ${effect}; the topic holds no records now`, subject)];
    const gap = [records, newMinimum].find((read): read is Unknown => read?.known === false);
    const details = gap && [`this assumes the worst: ${gap.detail}`];
    return [
      blocked('availability', topic.name, detail, `${words} ${effect}`, {
        ...subject,
        details,
        impact: { records: ifKnown(records) },
      }),
    ];
  };
  return [{ topic, judge }];
}

export const riskToAvailability: RiskCheck = (_, touched) => touched.flatMap(riskOf);
