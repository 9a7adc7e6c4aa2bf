import { error } from '../../../core/finding.ts';
import type { Finding } from '../../../core/plan.ts';
import { at, type Origin } from '../../../core/source.ts';
import { count, listOf } from '../../../core/words.ts';
import type { DesiredTopic } from '../state.ts';

export function brokersNamed(ids: readonly number[]): string {
  return `${ids.length === 1 ? 'broker' : 'brokers'} ${listOf(ids, 10)}`;
}

export function areDown(ids: readonly number[]): string {
  return `${brokersNamed(ids)}, which ${ids.length === 1 ? 'is' : 'are'} down`;
}

/** Where a finding about a topic's replicas points: at its placement, else at its factor. */
export function aboutReplicas(
  topic: DesiredTopic,
  origin?: Origin,
): Pick<Finding, 'kind' | 'resource' | 'source' | 'excerpt'> {
  const written = origin ?? (topic.placement ?? topic.replicationFactor ?? topic).origin;
  return { kind: 'topic', resource: topic.name, ...at(written) };
}

export function refusal(topic: DesiredTopic, message: string, hint: string, origin?: Origin): Finding {
  return error('replication-factor', message, { ...aboutReplicas(topic, origin), hint });
}

const repeated = (ids: readonly number[]): number | undefined =>
  new Set(ids).size < ids.length ? ids.toSorted().find((id, index, all) => id === all[index + 1]) : undefined;

/** What is wrong with a topic's placement on any cluster. */
export function placementProblem(topic: DesiredTopic, drain: readonly number[]): Finding | undefined {
  const { brokers, racks, assignment } = topic.placement?.value ?? {};
  const factor = topic.replicationFactor?.value;
  const twice = [brokers ?? [], ...(assignment ?? [])].map(repeated).find((id) => id !== undefined);
  if (twice !== undefined) {
    return refusal(
      topic,
      `The placement names broker ${twice} twice in one list`,
      'A broker holds one replica at most',
    );
  }
  if (!assignment) {
    const usable = brokers?.filter((id) => !drain.includes(id)).length ?? Number.POSITIVE_INFINITY;
    if (usable >= (factor ?? 1)) return undefined;
    const drained = brokers?.filter((id) => drain.includes(id)) ?? [];
    const aside = drained.length > 0 ? `, since \`drain\` takes ${brokersNamed(drained)}` : '';
    return refusal(
      topic,
      `The placement leaves ${count(usable, 'broker')} for ${count(factor ?? 1, 'replica')}${aside}`,
      'Add brokers to `placement.brokers`, or lower `replicationFactor`',
    );
  }
  if (brokers || racks) {
    const other = brokers ? 'brokers' : 'racks';
    return refusal(topic, `An exact \`assignment\` leaves no choice for \`${other}\``, 'Keep one of the two');
  }
  const partitions = topic.partitions?.value ?? assignment.length;
  if (partitions !== assignment.length) return assignmentLength(topic, assignment.length, partitions);
  const size = factor ?? assignment[0]?.length ?? 0;
  const odd = assignment.findIndex((replicas) => replicas.length !== size);
  if (odd >= 0) {
    const reference = factor === undefined ? 'partition 0 has' : '`replicationFactor` is';
    return refusal(
      topic,
      `The assignment gives partition ${odd} ${count(assignment[odd]?.length ?? 0, 'replica')}, but ${reference} ${size}`,
      'Give every partition as many brokers as the replication factor',
    );
  }
  const drained = drain.filter((id) => assignment.some((replicas) => replicas.includes(id)));
  if (drained.length === 0) return undefined;
  return refusal(
    topic,
    `The assignment uses ${brokersNamed(drained)}, which \`drain\` empties`,
    'Name other brokers in the assignment',
  );
}

export function assignmentLength(topic: DesiredTopic, listed: number, partitions: number): Finding {
  return refusal(
    topic,
    `The assignment lists ${count(listed, 'partition')}, but the topic has ${partitions}`,
    `Give one list of brokers for each partition${listed > partitions ? `, or set \`partitions: ${listed}\`` : ''}`,
  );
}
