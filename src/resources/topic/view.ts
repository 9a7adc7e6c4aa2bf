import type { Partition } from '../../backends/kafka/metadata.ts';
import { type Desired, seeksUndeclared } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import { warning } from '../../core/finding.ts';
import type { DiffOptions, ParseContext, View } from '../../core/kind.ts';
import { type Known, known, mapKnown, UNREAD } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { mergeNeeds, type Needs, type State } from '../../core/state.ts';
import { child, itemsOf } from '../../files/nodes.ts';
import { CONFIG, configEdits, TOPIC_CONFIGS, viewConfig, withFields, withInherited } from '../config/index.ts';
import { isUndeclared, NO_OVERRIDES } from './diff.ts';
import { topicNameProblem } from './names.ts';
import { declaredNames } from './parse.ts';
import { replicaNeeds, unfinishedMove } from './replicas/diff.ts';
import { placedBy } from './replicas/fields.ts';
import { without } from './replicas/reassignment.ts';
import { shiftsOf } from './retention.ts';
import { existingTopic, type TopicState, targetsByTopic } from './state.ts';
import { numberAfter } from './steps.ts';
import { configInForce } from './touched.ts';

export function needsToJudge(changes: readonly Change[], judgesLosses: boolean): Needs {
  const reshapes = changes.some(({ action, fields }) => action === 'create' || !fields.every(CONFIG.has));
  const hasStrangeKey = changes.some(({ fields }) =>
    [...CONFIG.among(fields).keys()].some((key) => !TOPIC_CONFIGS.has(key)),
  );
  return {
    topics: changes.map(({ name }) => name),
    topicConfigKeys: judgesLosses && hasStrangeKey,
    brokerConfigs: judgesLosses || reshapes,
    topicList: reshapes,
    reassignments: reshapes,
    fencedBrokers: reshapes,
  };
}

export function needsToView(changes: readonly Change[]): Needs {
  const keys = new Set(configEdits(changes).map(({ key }) => key));
  const everyKey = keys.size === 0 || changes.some((change) => fieldAt(change, 'move'));
  return { topics: changes.map(({ name }) => name), topicKeys: everyKey ? undefined : [...keys] };
}

export function viewer(state: State): (change: Change) => View {
  const targets = targetsByTopic(state.reassignments);
  return (change) => {
    const read = state.topics.get(change.name) ?? UNREAD;
    if (!read.known) return read;
    const topic = read.value;
    if (!topic) return known(null);
    const overrides = change.action === 'delete' ? NO_OVERRIDES : topic.overrides;
    return mapKnown(overrides, (config) => {
      const view = viewConfig(config, change.fields);
      view.set('partitions', String(topic.partitionCount)).set('replicationFactor', String(topic.replicationFactor));
      if (topic.id) view.set('id', topic.id);
      const move = unfinishedMove(topic, state);
      if (move?.before) view.set(move.path, move.before);
      for (const { field, partition } of placedBy(change)) {
        const replicas = targets.get(topic.name)?.get(partition) ?? topic.partitions[partition]?.replicas;
        if (replicas) view.set(field.path, replicas.join(','));
      }
      return view;
    });
  };
}

/** A move ends only once its new replicas are in sync. */
function moved(partition: Partition | undefined, replicas: readonly number[]): Partition {
  const isr = without(replicas, partition ? without(partition.replicas, partition.isr) : []);
  return { leader: isr[0] ?? -1, replicas, isr };
}

function projectTopic(
  live: TopicState | undefined,
  change: Change,
  moving: ReadonlyMap<number, readonly number[]> | undefined,
): TopicState {
  const partitions = [...(live?.partitions ?? [])];
  // A move that an earlier run began is seen to its end.
  for (const [index, target] of (fieldAt(change, 'move') && moving) ?? []) partitions[index] = moved(undefined, target);
  for (const { partition, replicas } of placedBy(change))
    partitions[partition] = moved(partitions[partition], replicas);
  return {
    name: change.name,
    internal: false,
    ...live,
    partitionCount: numberAfter(change, 'partitions') ?? live?.partitionCount,
    replicationFactor: numberAfter(change, 'replicationFactor') ?? live?.replicationFactor,
    partitions,
    overrides: mapKnown(live?.overrides ?? NO_OVERRIDES, (config) => withFields(config, change.fields)),
  };
}

export function declare(desired: Desired): Pick<State, 'topics'> {
  const topics = new Map<string, Known<TopicState | null>>();
  for (const { name, deleted, partitions, replicationFactor, config } of desired.topics.values()) {
    const overrides = known(new Map([...config].map(([key, { value }]) => [key, value])));
    const shape = { partitionCount: partitions?.value, replicationFactor: replicationFactor?.value, partitions: [] };
    topics.set(name, known(deleted ? null : { name, internal: false, ...shape, overrides }));
  }
  return { topics };
}

export function abandoned(old: Desired, now: Desired): Finding[] {
  return [...old.topics.values()]
    .filter(
      ({ name, deleted }) => !deleted && !now.topics.has(name) && !(now.manage.prune && isUndeclared(now, { name })),
    )
    .map(({ name }) =>
      warning('unmanaged', `This edit stops managing topic ${name}; it stays on the cluster`, {
        kind: 'topic',
        resource: name,
        hint: 'To delete it, keep its entry and give it "deleted: true"',
      }),
    );
}

export function explain(change: Change, before: State, after: State): Change {
  if (change.action !== 'update') return change;
  const was = configInForce(before, existingTopic(before, change.name));
  const will = configInForce(after, existingTopic(after, change.name));
  // An inherited value is shown only if it is known, and the same, on every broker that holds a replica.
  const agreed =
    (side: 'before' | 'after') =>
    (key: string): string | undefined => {
      const values = new Set(shiftsOf(was, will, key).map((shift) => shift[side]));
      return values.size === 1 ? [...values][0] : undefined;
    };
  const fields = change.fields.map((field) => withInherited(field, agreed('before'), agreed('after')));
  return { ...change, fields };
}

export function project(state: State, changes: readonly Change[]): Partial<State> {
  const topics = new Map(state.topics);
  const targets = targetsByTopic(state.reassignments);
  for (const change of changes) {
    const [live, moving] = [existingTopic(state, change.name), targets.get(change.name)];
    topics.set(change.name, known(change.action === 'delete' ? null : projectTopic(live, change, moving)));
  }
  return { topics };
}

const isLegal = (name: string): boolean => !topicNameProblem(name);

export function needsByName(context: ParseContext, outline: Pick<Desired, 'manage'>, options: DiffOptions): Needs {
  const placesAll = options.rebalance || itemsOf(child(context.cluster, 'drain')).length > 0;
  return {
    topics: declaredNames(context).filter(isLegal),
    topicList: placesAll || seeksUndeclared(outline, 'topics', options),
  };
}

export function needs(desired: Desired, options: DiffOptions): Needs {
  const topics = [...desired.topics.keys()].filter(isLegal);
  // A rule may look at inherited values.
  const brokerConfigs = Boolean(desired.policy?.rules.length);
  return mergeNeeds([
    { topics, topicList: seeksUndeclared(desired, 'topics', options), brokerConfigs },
    replicaNeeds(desired, options),
  ]);
}
