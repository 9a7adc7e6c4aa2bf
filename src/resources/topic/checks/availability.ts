import { assumesTheWorst, blocked, warning } from '../../../core/finding.ts';
import type { Finding } from '../../../core/plan.ts';
import { count } from '../../../core/words.ts';
import { isDown } from '../../broker/index.ts';
import { CONFIG, MIN_ISR, type Shift, shiftDetail, shiftWords } from '../../config/index.ts';
import { spareReplicas, writeMargin } from '../effective.ts';
import { REPLICAS } from '../replicas/fields.ts';
import { without } from '../replicas/reassignment.ts';
import { areDown } from '../replicas/rules.ts';
import { shiftsOf } from '../retention.ts';
import type { Touched } from '../touched.ts';
import { type Risk, type RiskCheck, recordsHeld, type TopicContents, wasWritten } from './risk.ts';

function consequence({ topic, next, before: { state } }: Touched, was: number, will: number): string | undefined {
  const spare = (factor: number | undefined, minimum: number): number =>
    factor ? spareReplicas(state, factor, minimum) : Number.NaN;
  const [had, left] = [spare(topic.replicationFactor, was), spare(next.replicationFactor, will)];
  let lastSpareGoes = had > 0 && left === 0;
  let stopped = 0;
  topic.partitions.forEach((partition, index) => {
    const moved = next.partitions[index] ?? partition;
    if (moved === partition && was === will) return;
    const before = writeMargin(state, partition, was);
    const after = writeMargin(state, moved, will);
    // A new minimum is in force before the replicas move.
    if (before >= 0 && (after < 0 || writeMargin(state, partition, will) < 0)) stopped++;
    lastSpareGoes ||= before > 0 && after === 0;
  });
  const neverMet = had >= 0 && left < 0;
  if (will === Infinity && (neverMet || stopped > 0 || lastSpareGoes)) return 'may stop acks=all writes';
  if (neverMet) return 'stops every acks=all write, since only Kafka 3.7 and later cap the minimum at the factor';
  if (stopped > 0)
    return `stops acks=all writes to ${count(stopped, 'partition')} at once: too few replicas are in sync`;
  return lastSpareGoes ? 'leaves no spare replica, so one broker restart stops acks=all writes' : undefined;
}

/** Ends the sentence for a lower factor. A broker that is down deletes its copy when it returns. */
function lostReplicas({ topic, next, before: { state } }: Touched): string {
  const dropped = topic.partitions.flatMap(({ replicas }, index) =>
    without(replicas, next.partitions[index]?.replicas ?? replicas),
  );
  const down = [...new Set(dropped)].filter((id) => isDown(state, id));
  return down.length > 0 ? `; it gives up for good the replicas on ${areDown(down)}` : '';
}

function riskOf(touched: Touched): Risk[] {
  const { topic, next, before, after, keys, routes, change, about } = touched;
  if (!keys.has(MIN_ISR) && !change?.fields.some((field) => field.path === 'replicationFactor' || REPLICAS.has(field)))
    return [];
  // A minimum that cannot be read is taken to be the worst. Without a cluster it is Kafka's own default.
  const minimumAfter = (shift: Shift): number => Number(shift.after ?? (before.state.cluster.known ? Infinity : 1));
  const effectOf = (shift: Shift): string | undefined =>
    consequence(touched, Number(shift.before ?? 1), minimumAfter(shift));
  const shifts = shiftsOf(before, after, MIN_ISR, routes).sort(
    (left, right) => minimumAfter(right) - minimumAfter(left),
  );
  const minimum = shifts.find(effectOf) ?? (shifts[0] as Shift);
  const factor: Shift = {
    key: 'replicationFactor',
    before: topic.replicationFactor?.toString(),
    after: next.replicationFactor?.toString(),
  };
  const edits = [factor, minimum].filter((shift) => shift.before !== shift.after);
  const words = edits.map(shiftWords).join(' with ') || 'Moving the replicas';
  const detail = edits.map(shiftDetail).join(',') || 'replicas';
  const subject = about(edits.includes(factor) ? 'replicationFactor' : CONFIG.path(MIN_ISR));
  const fewer = (next.replicationFactor ?? 0) < (topic.replicationFactor ?? 0);
  const effect = effectOf(minimum);
  const ending = fewer ? lostReplicas(touched) : '';
  if (!effect) {
    return fewer
      ? [
          {
            topic,
            judge: () => [warning('availability', `${words} keeps fewer copies of each record${ending}`, subject)],
          },
        ]
      : [];
  }
  const judge = (contents: TopicContents): Finding[] => {
    const records = recordsHeld(contents);
    const written = wasWritten(contents);
    if (written.known && !written.value)
      return [warning('availability', `${words} ${effect}; the topic has never been written to`, subject)];
    const gap = (minimum.after === undefined && minimum.gap) || (written.known ? undefined : written);
    const details = gap && [assumesTheWorst(gap)];
    return [
      blocked('availability', topic.name, detail, `${words} ${effect}${ending}`, {
        ...subject,
        details,
        impact: { records: records.known ? records.value : undefined },
      }),
    ];
  };
  return [{ topic, judge }];
}

export const riskToAvailability: RiskCheck = (_, touched) => touched.flatMap(riskOf);
