import { readAllTopics } from '../../../backends/kafka/metadata.ts';
import type { ClusterReader } from '../../../core/backend.ts';
import { type Desired, type Globs, inScope } from '../../../core/desired.ts';
import { belongsToOtherFiles } from '../../../core/journal/lineage.ts';
import type { Kinds } from '../../../core/kinds.ts';
import { assuming, possibly, surely } from '../../../core/known.ts';
import type { Change } from '../../../core/plan.ts';
import type { Comparison } from '../../../core/planning/compare.ts';
import { readOverrides } from '../../config/index.ts';
import { existingTopic, existingTopics, type Reassignment, topicChanges } from '../state.ts';
import { UNFINISHED_NOTE, unfinishedMove } from './diff.ts';
import { REPLICAS } from './fields.ts';
import { LISTS } from './move-configs.ts';
import { hasMoveRecord, isForeign } from './move-record.ts';
import { byTopic, hasAll } from './reassignment.ts';

function movesReplicas({ fields }: Change): boolean {
  return fields.some((field) => field.path === 'move' || (REPLICAS.has(field) && field.before !== null));
}

/**
 * Adds a change for each move that a kapply left on a topic which is no longer declared. Only the topic's own record
 * tells of it, so this reads two keys of each undeclared topic. A topic is left to the files that own it if it is outside
 * `manage`, or if the journal knows it only from other files.
 */
export async function withLeftoverMoves(
  kinds: Kinds,
  reader: ClusterReader,
  { topics, manage }: Desired,
  compared: Comparison,
  targets?: Globs,
): Promise<Comparison> {
  const changed = topicChanges(compared.changes);
  const isOurs = (name: string): boolean =>
    manage.topics ? inScope(manage, 'topics', name) : !manage.except?.matches(name);
  const listed = compared.state.everyTopic.known ? [...existingTopics(compared.state)] : undefined;
  const undeclared = (listed ?? (await readAllTopics(reader.kafka)).items)
    .map(({ name }) => name)
    .filter((name) => !topics.has(name) && !changed.has(name) && isOurs(name) && (targets?.matches(name) ?? true));
  if (undeclared.length === 0) return compared;
  const lists = (await readOverrides(reader.kafka, undeclared, LISTS)).byTopic;
  const recorded = undeclared.filter((name) => surely(lists.get(name), (own) => own && hasMoveRecord(own)));
  if (recorded.length === 0) return compared;

  const needs = kinds.needsToJudge(recorded.map((name) => ({ kind: 'topic', name, action: 'create', fields: [] })));
  const state = await kinds.read(reader, needs, compared.state);
  if (!state.reassignments.known) return compared;
  const inFlight = byTopic(state.reassignments.value);
  // A running move is left to a later apply if it would delay this plan's moves, or needs a stopped broker.
  const hasOwnMoves = compared.changes.some(movesReplicas);
  const up = assuming(state.cluster, null)?.brokers.map(({ id }) => id) ?? [];
  const mayWaitFor = ({ adding }: Reassignment): boolean => !hasOwnMoves && hasAll(up, adding);
  const leftovers = recorded.flatMap((name): Change[] => {
    if (!manage.topics && surely(state.past, (past) => belongsToOtherFiles(past, { kind: 'topic', name }))) return [];
    const topic = existingTopic(state, name);
    const field = topic && unfinishedMove(topic, state);
    const moves = inFlight.get(name) ?? [];
    if (!field || moves.some((move) => !mayWaitFor(move) || possibly(topic.overrides, (own) => isForeign(move, own))))
      return [];
    const notes = [UNFINISHED_NOTE, 'No file declares this topic, so nothing else of it changes'];
    return [{ kind: 'topic', name, action: 'update', id: topic.id, fields: [field], notes }];
  });
  return { ...compared, state, changes: [...compared.changes, ...leftovers] };
}
