import type { Partition } from '../../../backends/kafka/metadata.ts';
import { error, unreadable, warning } from '../../../core/finding.ts';
import { surely } from '../../../core/known.ts';
import type { Finding } from '../../../core/plan.ts';
import { count, listOf } from '../../../core/words.ts';
import type { DesiredTopic, TopicState } from '../state.ts';
import type { Assignment } from '../write.ts';
import type { ClusterLayout } from './layout.ts';
import type { TopicRequest } from './placement.ts';
import { howToRetarget, sameReplicas, without } from './reassignment.ts';
import { aboutReplicas, areDown, assignmentLength, brokersNamed, refusal } from './rules.ts';

/** A declared topic beside the live one. */
export interface ComparedTopic {
  readonly topic: DesiredTopic;
  readonly live: TopicState | undefined;
  /** A partition that is being reassigned has its target replicas here. */
  readonly partitions: readonly Partition[];
}

/** Checks that there are enough brokers for the replication factor. Kafka puts new replicas on stopped ones too. */
export function factorProblem({ topic, live }: ComparedTopic, layout: ClusterLayout): Finding | undefined {
  const { value: factor = 0, origin } = topic.replicationFactor ?? {};
  if (factor <= layout.up.size) return undefined;
  const brokers = layout.up.size + layout.down.length;
  if (factor > brokers) {
    const message = `Replication factor ${factor} needs ${factor} brokers, and the cluster has ${brokers}`;
    return refusal(topic, message, `Lower \`replicationFactor\` to ${brokers}, or add brokers`, origin);
  }
  if (live) return undefined;
  if (surely(layout.state.cluster, ({ zookeeper }) => zookeeper)) {
    const message = `In ZooKeeper mode, a new topic cannot have replicas on ${areDown(layout.down)}`;
    return refusal(topic, message, `Start ${brokersNamed(layout.down)} first`, origin);
  }
  const message = `It would start under-replicated, with replicas on ${areDown(layout.down)}`;
  return warning('replication-factor', message, aboutReplicas(topic, origin));
}

/** What placement must do for the topic, or why that cannot be asked. */
export function requestFor(compared: ComparedTopic, layout: ClusterLayout): TopicRequest | Finding {
  const { topic, live, partitions } = compared;
  const { brokers, racks, assignment } = topic.placement?.value ?? {};
  // Without the list of stopped brokers, a mistyped id looks like an empty broker that is restarting.
  const named = layout.state.fencedBrokers.known ? [...new Set(brokers ?? assignment?.flat())] : [];
  const unknownIds = named.filter((id) => !layout.up.has(id) && !layout.down.includes(id));
  if (unknownIds.length > 0) {
    const all = [...layout.up, ...layout.down].sort((left, right) => left - right);
    const message = `The placement names ${brokersNamed(unknownIds)}, which the cluster does not have`;
    return refusal(topic, message, `The cluster has ${brokersNamed(all)}`);
  }
  const allows = (id: number): boolean => !layout.drain.includes(id) && (brokers?.includes(id) ?? true);
  const rackless = racks ? layout.usable.filter(({ id, rack }) => allows(id) && !rack).map(({ id }) => id) : [];
  if (rackless.length > 0) {
    const message = `Replicas cannot be spread over racks, since no rack is set on ${brokersNamed(rackless)}`;
    return refusal(topic, message, 'Set broker.rack on every broker, or remove `racks: spread`');
  }
  const partitionCount =
    topic.partitions?.value ?? live?.partitions.length ?? assignment?.length ?? layout.brokerDefault('num.partitions');
  if (assignment) {
    if (partitionCount !== assignment.length) return assignmentLength(topic, assignment.length, partitionCount ?? 0);
    const exact = assignment.map((replicas) => ({ leader: -1, replicas, isr: [] }));
    return { partitions: exact, partitionCount, allows, spread: false, fixed: true };
  }
  const factor =
    topic.replicationFactor?.value ?? (live ? undefined : layout.brokerDefault('default.replication.factor'));
  if (partitionCount === undefined || (factor === undefined && !live)) {
    const message = "Its replicas cannot be placed, since the brokers' defaults for new topics cannot be read";
    return refusal(topic, message, 'Declare `partitions` and `replicationFactor`');
  }
  return { partitions, partitionCount, factor, allows, spread: racks === 'spread' };
}

/** Why the cluster, as it is now, cannot be taken to this assignment. */
export function moveProblem(
  compared: ComparedTopic,
  request: TopicRequest,
  to: Assignment,
  layout: ClusterLayout,
): Finding | undefined {
  const { topic, partitions } = compared;
  const isDown = (id: number): boolean => !layout.up.has(id);
  for (const [index, target] of to.entries()) {
    const now = partitions[index];
    const wanted = request.fixed ? 0 : (request.factor ?? (now ?? partitions[0])?.replicas.length ?? 0);
    if (target.length < wanted) {
      const running = layout.usable.filter(({ id }) => request.allows(id)).length;
      const down = layout.down.filter(request.allows);
      const message = `It needs ${count(wanted, 'replica')}, and only ${count(running, 'running broker')} may hold one`;
      const fix = layout.drain.length > 0 ? 'Drain fewer brokers' : 'Add brokers';
      const hint = `${down.length > 0 ? `Start ${brokersNamed(down)}` : fix}, or lower \`replicationFactor\``;
      return refusal(topic, message, hint);
    }
    if (now && sameReplicas(now.replicas, target)) continue;
    const down = target.filter(isDown);
    const added = without(down, now?.replicas ?? []);
    if (added.length > 0) {
      return refusal(
        topic,
        `Partition ${index} would move onto ${areDown(added)}`,
        'Start it, or choose other brokers',
      );
    }
    if (now?.leader === -1) {
      const message = `Partition ${index} has no leader, so its records cannot be copied or safely dropped`;
      return refusal(topic, message, `Bring back ${brokersNamed(now.replicas)} first`);
    }
    // Kafka does not finish such a reassignment until the broker is back.
    if (now && down.length > 0 && (target.length < now.replicas.length || target.every(isDown))) {
      const message = `Partition ${index} would give up a replica while it relies on ${areDown(down)}`;
      return refusal(topic, message, 'Start it first, or choose other brokers');
    }
  }
  return undefined;
}

/** Where the reassignments cannot be listed, a replica that is out of sync is the only sign of one. */
export function mayBeMoving({ partitions }: ComparedTopic): boolean {
  return partitions.some(({ replicas, isr }) => isr.length < replicas.length);
}

/** Why the topic must not move or grow now. Kafka gives new partitions the temporary replica count of a moving one. */
export function busyProblem(compared: ComparedTopic, moves: boolean, layout: ClusterLayout): Finding | undefined {
  const { topic, live } = compared;
  const { reassignments } = layout.state;
  if (!reassignments.known) {
    if (reassignments.why === 'unread' || !(moves || mayBeMoving(compared))) return undefined;
    return unreadable('the reassignments in progress', reassignments, aboutReplicas(topic));
  }
  const foreign = layout.foreignMoves(live);
  if (foreign.length === 0) return undefined;
  const which = `${foreign.length === 1 ? 'partition' : 'partitions'} ${listOf(foreign)}`;
  const blocked = moves ? 'its replicas cannot be changed' : 'no partition can be added';
  return error('reassignment', `Something other than kplan is moving ${which}, so ${blocked} yet`, {
    ...aboutReplicas(topic, moves ? undefined : topic.partitions?.origin),
    hint: 'Plan again once that reassignment is over, or leave this topic out with --target',
  });
}

/** Why a partition that kplan is moving cannot take its new target. */
export function retargetProblem(
  { topic, live }: ComparedTopic,
  to: Assignment,
  layout: ClusterLayout,
): Finding | undefined {
  for (const move of layout.movesOn(live)) {
    const [now, target] = [live?.partitions[move.partition], to[move.partition]];
    if (!now || !target || howToRetarget(move, now, target) !== 'impossible') continue;
    const message = `Partition ${move.partition} is still being reassigned, and sending it to ${brokersNamed(target)} now would drop an in-sync replica`;
    const behind = brokersNamed(without(now.replicas, now.isr));
    const hint = `Let ${behind} catch up, or first replace each lagging replica with one on a broker that does not hold this partition`;
    return error('reassignment', message, { ...aboutReplicas(topic), hint });
  }
  return undefined;
}
