import type { Assignment } from '../model/cluster.ts';
import { CONFIG, fieldAt, fieldsUnder, withFields } from '../model/fields.ts';
import type { Phase, Step, StepContext } from '../model/kind.ts';
import { type Placed, placedBy } from '../model/placement-fields.ts';
import type { Change, Field } from '../model/plan.ts';
import { existingTopic, type State } from '../model/state.ts';
import { earlyFields } from './config-order.ts';
import { resumeWrite } from './replicas.ts';

export function numberAfter(change: Change, path: string): number | undefined {
  const after = fieldAt(change, path)?.after;
  return after ? Number(after) : undefined;
}

function newPartitions(change: Change): Placed[] {
  return placedBy(change).filter(({ field }) => field.before === null);
}

function newAssignment(change: Change): Assignment | undefined {
  const added = newPartitions(change);
  return added.length > 0 ? added.map(({ replicas }) => replicas) : undefined;
}

function creation(change: Change): Step {
  const assignment = newAssignment(change);
  const shape = assignment
    ? { assignment }
    : { partitions: numberAfter(change, 'partitions'), replicationFactor: numberAfter(change, 'replicationFactor') };
  const config = withFields(new Map<string, string>(), change.fields);
  return { phase: 'topics', change, write: { op: 'create-topic', topic: change.name, ...shape, config } };
}

function alteration(change: Change, phase: Phase, fields: readonly Field[]): Step[] {
  const entries = new Map([...fieldsUnder(CONFIG, fields)].map(([key, field]) => [key, field.after]));
  const paths = [...entries.keys()].map((key) => CONFIG + key);
  return entries.size > 0 ? [{ phase, change, paths, write: { op: 'alter-topic', topic: change.name, entries } }] : [];
}

function moves(change: Change, before: State): Step[] {
  const unfinished = fieldAt(change, 'move') && existingTopic(before, change.name);
  const resumed: Step[] = unfinished
    ? [{ phase: 'move', change, paths: ['move'], write: resumeWrite(unfinished, before) }]
    : [];
  const fresh = placedBy(change)
    .filter(({ field }) => field.before !== null)
    .map(
      ({ field, partition, replicas }): Step => ({
        phase: 'move',
        change,
        paths: [field.path],
        write: { op: 'reassign', topic: change.name, partition, replicas },
      }),
    );
  return resumed.concat(fresh);
}

function growth(change: Change): Step[] {
  const field = fieldAt(change, 'partitions');
  if (!field) return [];
  const paths = [field.path, ...newPartitions(change).map((added) => added.field.path)];
  const counts = { from: Number(field.before), to: Number(field.after) };
  return [
    {
      phase: 'grow',
      change,
      paths,
      write: { op: 'add-partitions', topic: change.name, ...counts, assignment: newAssignment(change) },
    },
  ];
}

export function topicSteps(changes: readonly Change[], context: StepContext): Step[] {
  const early = earlyFields(context.before, context.changes);
  return changes.flatMap((change): Step[] => {
    if (change.action === 'create') return [creation(change)];
    if (change.action === 'delete')
      return [{ phase: 'delete', change, write: { op: 'delete-topic', topic: change.name, id: change.id } }];
    const first = early.get(change.name) ?? [];
    const rest = change.fields.filter((field) => !first.includes(field));
    return [
      ...alteration(change, 'pin-topics', first),
      ...alteration(change, 'topics', rest),
      ...moves(change, context.before),
      ...growth(change),
    ];
  });
}
