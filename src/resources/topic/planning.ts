import type { Desired } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import type { PlanningHooks } from '../../core/hooks.ts';
import type { FieldPath } from '../../core/kind.ts';
import { mapKnown } from '../../core/known.ts';
import type { Change, Field } from '../../core/plan.ts';
import type { CompareOptions } from '../../core/planning/compare.ts';
import { stale } from '../../core/planning/recheck.ts';
import { sampleOf } from '../../core/sample.ts';
import type { State } from '../../core/state.ts';
import { CONFIG } from '../config/index.ts';
import { unprovenDeletions } from './checks/deletion.ts';
import { diffTopics } from './diff.ts';
import { unfinishedMove } from './replicas/diff.ts';
import { withLayoutEdits } from './replicas/edits.ts';
import { placedBy, REPLICAS } from './replicas/fields.ts';
import { withLeftoverMoves } from './replicas/move-leftovers.ts';
import { existingTopic, topicChanges } from './state.ts';

/**
 * Replica fields share a cause, or half of a change could be kept as drift. New partitions take the cause of the
 * partition count, and moves that of the replication factor. Other moves are drift only if the older files
 * would make them all.
 */
function withOneReplicaCause(fields: readonly Field[], drifted: ReadonlyMap<string, Field>): Field[] {
  const causeOf = (wanted: FieldPath): Field['cause'] => fields.find(({ path }) => path === wanted)?.cause;
  const replicas = fields.filter(REPLICAS.has);
  if (replicas.length === 0) return [...fields];
  const factor = causeOf('replicationFactor');
  const moves = replicas.filter(({ before }) => before !== null);
  const moved = factor ?? (moves.every(({ cause }) => cause === 'drift') ? 'drift' : 'edit');
  const added = causeOf('partitions') ?? (drifted.size > 0 ? 'drift' : 'edit');
  return fields.map((field) =>
    REPLICAS.has(field) ? { ...field, base: undefined, cause: field.before === null ? added : moved } : field,
  );
}

const placesReplicas = (change: Change): boolean => placedBy(change).length > 0;

/** The saved changes after which the files would still move replicas. */
function misplaced(saved: readonly Change[], desired: Desired, after: State, options: CompareOptions): Change[] {
  const placing = saved.filter(placesReplicas);
  if (placing.length === 0) return [];
  const changed = topicChanges(saved);
  const reassignments = mapKnown(after.reassignments, (all) => all.filter(({ topic }) => !changed.has(topic)));
  // A rebalance that --target cut short is uneven by design.
  const rebalance = options.rebalance && !options.targets;
  const { changes } = diffTopics(desired, { ...after, reassignments }, { ...options, rebalance });
  const unsettled = topicChanges(changes.filter(placesReplicas));
  return placing.filter(({ name }) => unsettled.has(name));
}

function sample(desired: Desired): Desired | undefined {
  const few = sampleOf([...desired.topics]);
  // Without a scope, the other topics do not count as undeclared.
  const manage = { ...desired.manage, topics: undefined };
  return few.length < desired.topics.size ? { ...desired, topics: new Map(few), manage } : undefined;
}

export const TOPIC_PLANNING: PlanningHooks = {
  sample,
  addLeftovers: withLeftoverMoves,
  unfinished(change, state) {
    const topic = placesReplicas(change) ? existingTopic(state, change.name) : undefined;
    return topic && !fieldAt(change, 'move') ? unfinishedMove(topic, state) : undefined;
  },
  addOfflineEdits: withLayoutEdits,
  alignCauses: withOneReplicaCause,
  // A move that kapply began is finished in any case.
  isNeverKept: (field, change) => !CONFIG.has(field) && fieldAt(change, 'move') !== undefined,
  isChosen: REPLICAS.has,
  badlyChosen: misplaced,
  replacedSince: (changes, then, now) =>
    unprovenDeletions(changes, then, now).map((change) =>
      stale(
        change,
        `Topic ${change.name} may have been created again since this plan was made: this Kafka has no topic ids, and its records are not shown to be the same`,
      ),
    ),
};
