import { effectiveMinIsr, MIN_ISR, minIsrUntilMoved, spareReplicas } from '../model/effective.ts';
import { CONFIG } from '../model/fields.ts';
import { blocked, warning } from '../model/finding.ts';
import { ifKnown, type Unknown } from '../model/known.ts';
import type { Finding } from '../model/plan.ts';
import { type Holdings, type Risk, type RiskCheck, recordsHeld } from '../model/risk.ts';
import type { TopicState } from '../model/state.ts';
import type { Touched } from '../model/touched.ts';
import { count } from '../model/words.ts';

/** For each partition, how many of the replicas now in sync can fail before writes stop. Below zero they have stopped. */
function margins({ partitions }: TopicState, minimum: number): number[] {
  return partitions.map(({ replicas, isr }) => isr.length - Math.min(minimum, replicas.length));
}

function consequence({ topic, next }: Touched, was: number, will: number): string | undefined {
  const [before, after] = [margins(topic, was), margins(next, will)];
  const stopped = before.filter((margin, index) => margin >= 0 && (after[index] ?? 0) < 0).length;
  if (stopped > 0)
    return `stops acks=all writes to ${count(stopped, 'partition')} at once: too few replicas are in sync`;
  const spare = (factor: number | undefined, minimum: number): number =>
    factor ? spareReplicas(factor, minimum) : Number.NaN;
  const lastSpareGoes =
    (spare(topic.replicationFactor, was) > 0 && spare(next.replicationFactor, will) === 0) ||
    before.some((margin, index) => margin > 0 && after[index] === 0);
  return lastSpareGoes ? 'leaves no spare replica, so one broker restart stops acks=all writes' : undefined;
}

/** Kafka caps the minimum at the old and the new replicas together, while only the old ones are in sync. */
function outageWhileMoving({ topic, next, before, after }: Touched, was: number, will: number): string | undefined {
  const minimum = minIsrUntilMoved(before.state, after.state, before.overrides, after.overrides) ?? will;
  const stopped = topic.partitions.filter(({ replicas, isr }, index) => {
    const together = new Set([...replicas, ...(next.partitions[index]?.replicas ?? [])]).size;
    return isr.length >= Math.min(was, replicas.length) && isr.length < Math.min(minimum, together);
  });
  if (stopped.length === 0 || !Number.isFinite(minimum)) return undefined;
  const remedy = `to avoid that, give the topic a ${MIN_ISR} of ${stopped[0]?.isr.length} until it has moved`;
  return `stops acks=all writes to ${count(stopped.length, 'partition')} until the new replicas have caught up; ${remedy}`;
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
  const effect = consequence(touched, was, will) ?? outageWhileMoving(touched, was, will);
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
