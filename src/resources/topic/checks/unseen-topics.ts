// A broker default also applies to topics that cannot be measured: hidden ones, and those that Kafka has yet to create.

import { OFFSETS_TOPIC } from '../../../backends/kafka/metadata.ts';
import type { Check, CheckContext } from '../../../core/check.ts';
import { about } from '../../../core/fields.ts';
import { blocked, type LossCode } from '../../../core/finding.ts';
import type { Unknown } from '../../../core/known.ts';
import type { Finding } from '../../../core/plan.ts';
import type { State } from '../../../core/state.ts';
import { listOf } from '../../../core/words.ts';
import { brokerValue, inheritedChanges } from '../../broker/index.ts';
import { harmFinding, MIN_ISR, type Shift, shiftDetail, shiftWords } from '../../config/index.ts';
import { spareReplicas } from '../effective.ts';
import { cutsBetween, shiftsOf } from '../retention.ts';
import { existingTopic } from '../state.ts';
import { configInForce } from '../touched.ts';
import { topicHarms } from './harms.ts';

/** The default, and the line that changes it. */
type Cause = ReturnType<typeof about>;

function block(code: LossCode, shift: Shift, effect: string, cause: Cause, details?: string[]): Finding {
  return blocked(code, cause.resource, shiftDetail(shift), `${shiftWords(shift)} ${effect}`, { details, ...cause });
}

/** Kafka hides the topics that this principal may not describe. */
function onHiddenTopics({ before, after }: CheckContext, key: string, cause: Cause, gap: Unknown): Finding[] {
  const [was, will] = [configInForce(before), configInForce(after)];
  const [topics, details] = ['topics that this plan cannot see', [`They cannot be listed: ${gap.detail}`]];
  const stricter = (key === MIN_ISR ? shiftsOf(was, will, key) : []).find(
    (shift) => Number(shift.after ?? Infinity) > Number(shift.before ?? 1),
  );
  return [
    ...cutsBetween(was, will, new Set([key])).map((cut) =>
      block('data-loss', cut, `may remove records from ${topics}`, cause, details),
    ),
    ...(stricter ? [block('availability', stricter, `may stop writes to ${topics}`, cause, details)] : []),
    ...topicHarms(was, will, key).map((harmed) => harmFinding(harmed, cause, { whom: `, on ${topics}`, gap })),
  ];
}

/** The fewest replicas that any broker would give the offsets topic. */
function offsetsFactor(state: State): number {
  const told = [...state.brokers.values()].map((read) =>
    read.known ? brokerValue(state, read.value, 'offsets.topic.replication.factor') : undefined,
  );
  return Math.min(...told.map((factor) => Number(factor ?? 3)));
}

/** Kafka creates the topics for groups and transactions at their first use. Only the second gets a minimum of its own. */
function onFutureTopics({ before, after }: CheckContext, key: string, cause: Cause): Finding[] {
  const [was, will] = [configInForce(before), configInForce(after)];
  const missing = [OFFSETS_TOPIC, '__transaction_state'].filter((name) => !existingTopic(before, name));
  if (key === MIN_ISR && missing.includes(OFFSETS_TOPIC)) {
    const factor = offsetsFactor(before);
    const spare = (minimum: string | number): number => spareReplicas(before, factor, Number(minimum));
    const tight = shiftsOf(was, will, key).find(
      (shift) => spare(shift.after ?? Infinity) < Math.min(1, spare(shift.before ?? 1)),
    );
    const when = spare(tight?.after ?? Infinity) < 0 ? 'for good' : 'while one of its brokers restarts';
    const effect = `leaves no spare replica once Kafka creates ${OFFSETS_TOPIC} with a factor of ${factor}, so offset commits stop ${when}`;
    return tight ? [block('availability', tight, effect, cause)] : [];
  }
  const whom = `, also Kafka's own to ${listOf(missing)}, which groups and transactions need`;
  return topicHarms(was, will, key)
    .filter(({ harm, beside }) => missing.length > 0 && harm.hitsOwnTopics?.((name) => beside(name).after))
    .map((harmed) => harmFinding(harmed, cause, { whom }));
}

export const checkUnseenTopics: Check = (context) => {
  const { everyTopic } = context.before;
  return [...inheritedChanges(context.changes)].flatMap(([key, { change, field }]) =>
    everyTopic.known
      ? onFutureTopics(context, key, about(change, field))
      : onHiddenTopics(context, key, about(change, field), everyTopic),
  );
};
