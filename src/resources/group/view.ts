import { fieldAt } from '../../core/fields.ts';
import type { View } from '../../core/kind.ts';
import { assuming, known, mapKnown, UNREAD } from '../../core/known.ts';
import type { Change, Field } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { CONFIG, viewConfig, withFields } from '../config/index.ts';
import { topicChanges } from '../topic/index.ts';
import { movesIn, RESET, requestsIn, START } from './fields.ts';
import { historyOfReset } from './once.ts';
import type { GroupsState } from './state.ts';

/** A reset that the journal calls made shows as made, wherever the group has moved since. */
export function view(state: State, { name, action, fields }: Change): View {
  const config = fields.some(CONFIG.has) ? (state.groupConfigs.get(name) ?? UNREAD) : undefined;
  const live = action === 'delete' || !fields.every(CONFIG.has) ? (state.groups.get(name) ?? UNREAD) : undefined;
  if (config?.known === false) return config;
  if (live?.known === false) return live;
  const group = assuming(live, null);
  const values = config ? viewConfig(config.value.own, fields) : new Map<string, string>();
  const show = ({ path }: Field, value: string | null | undefined): unknown => value && values.set(path, value);

  const resets = [...RESET.among(fields)].filter(
    ([topic, { after }]) => historyOfReset(state.past, name, topic, after).isMade,
  );
  const made = new Set(resets.map(([topic]) => topic));
  const open = new Set<string>();
  for (const { field, topic, partition, from } of movesIn(fields)) {
    const offset = group?.offsets.get(topic)?.get(partition);
    if (offset === undefined) open.add(topic);
    show(field, made.has(topic) ? field.after : offset === from ? field.before : offset?.toString());
  }
  for (const [topic, field] of requestsIn(fields))
    if (START.has(field) ? !open.has(topic) : made.has(topic)) show(field, field.after);
  const isAbsent = values.size === 0 && (action === 'delete' ? !group : action === 'create' && fields.length > 0);
  return known(isAbsent ? null : values);
}

export function project(state: State, changes: readonly Change[]): Partial<GroupsState> {
  const groupConfigs = new Map(state.groupConfigs);
  for (const { name, fields } of changes) {
    const before = groupConfigs.get(name);
    if (before)
      groupConfigs.set(
        name,
        mapKnown(before, (config) => ({ ...config, own: withFields(config.own, fields) })),
      );
  }
  return { groupConfigs };
}

/** An offset has the cause of its request. A reset is never drift, since it is not made until the journal says so. */
export function alignCauses(fields: Field[]): Field[] {
  const causeOf = (request: Field): Field['cause'] =>
    RESET.has(request) && request.cause === 'drift' ? 'pending' : request.cause;
  const requests = requestsIn(fields);
  const requestOf = new Map(movesIn(fields).map(({ field, topic }) => [field, requests.get(topic)]));
  return fields.map((field) => {
    const request = START.has(field) || RESET.has(field) ? field : requestOf.get(field);
    return request ? { ...field, cause: causeOf(request), base: undefined } : field;
  });
}

/** Finds the creation of a topic, or of partitions, that a group's offsets need. */
export function dependency(leftOut: readonly Change[]): (change: Change) => Change | undefined {
  const growing = topicChanges(leftOut.filter((change) => fieldAt(change, 'partitions')));
  return ({ fields }) => [...requestsIn(fields).keys()].flatMap((topic) => growing.get(topic) ?? [])[0];
}
