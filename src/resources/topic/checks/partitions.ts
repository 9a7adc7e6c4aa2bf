import { liveMembers } from '../../../backends/kafka/groups/read.ts';
import type { Check } from '../../../core/check.ts';
import { about, fieldAt } from '../../../core/fields.ts';
import { assumesTheWorst, blocked, error, warning } from '../../../core/finding.ts';
import type { Finding } from '../../../core/plan.ts';
import { count, listOf } from '../../../core/words.ts';
import { hasPolicy, shiftsOf, unanswered } from '../retention.ts';
import type { Touched } from '../touched.ts';
import { type Risk, type RiskCheck, recordsHeld, type TopicContents } from './risk.ts';

export const checkPartitionDecrease: Check = ({ changes }) =>
  changes.flatMap((change) => {
    const field = change.kind === 'topic' ? fieldAt(change, 'partitions') : undefined;
    if (!field || Number(field.after) >= Number(field.before)) return [];
    const hint = `Set partitions to ${field.before} or more. For fewer, declare a new topic and move the clients to it`;
    const message = `${change.name} has ${field.before} partitions, and Kafka cannot reduce them to ${field.after}`;
    return [error('partition-decrease', message, { hint, ...about(change, field) })];
  });

function keyOrder({ topic, next, before, after, routes, about }: Touched, contents: TopicContents): Finding {
  const compacted = shiftsOf(before, after, 'cleanup.policy', routes).some(
    (shift) => hasPolicy(shift.after, 'compact') ?? before.state.cluster.known,
  );
  const records = recordsHeld(contents);
  const gap = compacted ? undefined : unanswered(after, 'cleanup.policy');
  if (!(compacted || gap) || (records.known && records.value === 0)) {
    return warning(
      'key-order',
      "Keys will map to other partitions, so a key's new records may be read before its old ones",
      about('partitions'),
    );
  }
  const among = (stored: string): string =>
    `Keys will map to other partitions of this ${gap ? 'possibly ' : ''}compacted topic, so old values among ${stored} will never be replaced or deleted`;
  const message = among(records.known ? `its ${count(records.value, 'record')}` : 'its records');
  const details = records.known
    ? gap && [assumesTheWorst(gap)]
    : [`The number of records cannot be measured: ${records.detail}`];
  return blocked('key-order', topic.name, `partitions=${topic.partitionCount}..${next.partitionCount}`, message, {
    ...about('partitions'),
    impact: records.known ? { records: records.value } : undefined,
    details,
    gist: [among('its records'), ...(details ?? [])],
  });
}

function lateConsumers({ topic, about }: Touched, { groups }: TopicContents): Finding[] {
  const live = groups.items.filter((group) => liveMembers(group, topic.name) > 0).map(({ id }) => id);
  if (live.length === 0) return [];
  const message = `The topic is being read now by ${listOf(live.map((id) => `group ${id}`))}; with auto.offset.reset=latest, a consumer skips the first records of a new partition`;
  return [warning('new-partitions', message, { ...about('partitions'), impact: { groups: live } })];
}

export const riskOfGrowth: RiskCheck = (_, touched) =>
  touched
    .filter(({ topic, next }) => (next.partitionCount ?? 0) > (topic.partitionCount ?? Infinity))
    .map(
      (grown): Risk => ({
        topic: grown.topic,
        judge: (contents) => [keyOrder(grown, contents), ...lateConsumers(grown, contents)],
      }),
    );
