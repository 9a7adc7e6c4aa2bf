// Which offsets a `start` or a `reset` sets.

import { type Group, liveMembers, unreadIn } from '../../backends/kafka/groups/read.ts';
import { dayOf } from '../../core/consent/tokens.ts';
import type { Desired } from '../../core/desired.ts';
import { error, unreadable, warning } from '../../core/finding.ts';
import { assuming, isUnread, UNREAD } from '../../core/known.ts';
import type { Field, Finding } from '../../core/plan.ts';
import { at, sourceOf, type Written } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { suggest } from '../../core/suggest.ts';
import { capitalized, listOf } from '../../core/words.ts';
import { AND_PAST_IT, OFFSET, parseReset, RESET, START } from './fields.ts';
import { historyOfReset } from './once.ts';
import { queryKey } from './state.ts';

/** One topic of a `start` or a `reset`. */
export interface OffsetRequest extends Written<string> {
  readonly name: string;
  readonly topic: string;
  readonly group: Group | null;
  readonly state: State;
  readonly desired: Desired;
  readonly nearest: typeof suggest;
}

/** The fields that make a request, or why none does. */
export type OffsetOutcome = Field[] | Finding;

type Place = Pick<Finding, 'kind' | 'resource' | 'source' | 'excerpt' | 'hint'>;

const placeOf = ({ name, origin }: OffsetRequest, hint?: string): Place => ({
  kind: 'group',
  resource: name,
  hint,
  ...at(origin),
});

export function unknownGroupHint(name: string, ids: readonly string[], nearest = suggest): string {
  const meant = nearest(name, ids);
  return meant ? `Did you mean ${meant}?` : '"kplan show --groups" lists the groups';
}

export function refusalWithoutJournal({ past }: State, place: Place): Finding | undefined {
  if (past.known || past.why === 'offline') return undefined;
  return error('journal', 'A reset needs the journal, which alone can tell that it was made', {
    ...place,
    details: [isUnread(past) ? 'The journal is turned off' : capitalized(past.detail)],
    hint: 'Give this run the journal, or remove the reset',
  });
}

function declaredPartitions({ desired, topic }: OffsetRequest): number {
  const declared = desired.topics.get(topic);
  return declared?.deleted ? 0 : (declared?.partitions?.value ?? declared?.placement?.value.assignment?.length ?? 0);
}

function* topicsKnownTo({ desired, group }: OffsetRequest): Generator<string> {
  yield* desired.topics.keys();
  yield* group?.offsets.keys() ?? [];
}

/** The offset that the position stands for in each partition, those that the files are about to add too. */
function targetsOf(request: OffsetRequest): readonly number[] | Finding {
  const { topic, state, desired, value } = request;
  const { position } = parseReset(value);
  if (Date.parse(position) > Date.now())
    return error(
      'invalid-offset',
      `${position} is in the future`,
      placeOf(request, 'For the end of the log, write latest'),
    );
  const log = state.logs.get(topic) ?? UNREAD;
  if (!log.known) return unreadable(`the offsets of topic ${topic}`, log, placeOf(request));
  const declared = desired.topics.get(topic);
  const planned = declaredPartitions(request);
  if (!log.value && planned === 0) {
    const meant = declared ? undefined : request.nearest(topic, topicsKnownTo(request));
    const hint = meant ? `Did you mean ${meant}?` : 'Declare it with its `partitions`, or take it out here';
    return error('unknown-topic', `There is no topic ${topic}`, placeOf(request, hint));
  }
  const found = log.value && (state.positions.get(queryKey({ topic, position })) ?? UNREAD);
  if (found && !found.known) return unreadable(`the offsets of topic ${topic}`, found, placeOf(request));
  const offsets = found?.value ?? [];
  return Array.from({ length: Math.max(planned, offsets.length) }, (_, partition) => offsets[partition] ?? 0);
}

function offsetField({ topic }: OffsetRequest, partition: number, before: string | null, after: number): Field {
  return { path: OFFSET.path(`${topic}-${partition}`), before, after: String(after) };
}

export function startFields(request: OffsetRequest): OffsetOutcome {
  const { topic, group, value, origin } = request;
  // Members that read the topic have started, even where they have not committed yet.
  if (group && liveMembers(group, topic) > 0) return [];
  const committed = group?.offsets.get(topic);
  const partitions = request.state.partitionCounts.get(topic);
  // With an offset in every partition, the log does not matter, and a partition without a leader is no obstacle.
  if (committed && partitions && committed.size >= Math.max(partitions, declaredPartitions(request))) return [];
  const targets = targetsOf(request);
  if ('code' in targets) return targets;
  // A partition that was added after the start holds only newer records, and none of them may be passed over.
  const isAdded = committed && wasStarted(request);
  const firsts = (isAdded && assuming(request.state.logs.get(topic), null)?.earliest) || targets;
  const offsets = targets.flatMap((_, partition) =>
    committed?.has(partition) ? [] : offsetField(request, partition, null, firsts[partition] ?? 0),
  );
  return offsets.length === 0
    ? []
    : [{ path: START.path(topic), before: null, after: value, ...sourceOf(origin) }, ...offsets];
}

/** Whether an apply that finished had this topic under the group's `start`. */
export function wasStarted({ state: { past }, name, topic }: Pick<OffsetRequest, 'state' | 'name' | 'topic'>): boolean {
  const applied = past.known ? past.value.history.declarationsOf({ kind: 'group', name }, { attempted: false }) : [];
  return applied.some((values) => Object.hasOwn(values, START.path(topic)));
}

function movedOffset(request: OffsetRequest, group: Group, partition: number, target: number): Field[] {
  const { topic, state } = request;
  const offset = group.offsets.get(topic)?.get(partition);
  if (offset !== target) return [offsetField(request, partition, offset?.toString() ?? null, target)];
  const end = assuming(state.logs.get(topic), null)?.latest[partition] ?? target;
  const mayHaveRead = !group.lags || unreadIn(group, topic, partition, target, end) < end - target;
  const isPast = group.type === 'share' && end > target && mayHaveRead;
  return isPast ? [offsetField(request, partition, `${offset}${AND_PAST_IT}`, target)] : [];
}

export function resetFields(request: OffsetRequest): OffsetOutcome {
  const { name, topic, group, state, value, origin } = request;
  const { isMade, attempt } = historyOfReset(state.past, name, topic, value);
  const { lastDay } = parseReset(value);
  if (isMade) return [];
  if (lastDay < dayOf(Date.now())) {
    const hint = 'Remove it. If it is still to be made, give it a later `until`';
    return warning(
      'expired-reset',
      `The reset of ${topic} ended on ${lastDay}, so it is not made`,
      placeOf(request, hint),
    );
  }
  const refusal = refusalWithoutJournal(state, placeOf(request));
  if (refusal) return refusal;
  if (!group) {
    const message = `There is no group ${name}, and a reset never creates one`;
    const hints = [unknownGroupHint(name, state.groupIds, request.nearest)];
    if (request.desired.cluster) hints.push('If the reset is meant for another cluster, give the entry `only`');
    return error('unknown-group', message, placeOf(request, hints.join('\n')));
  }
  const targets = targetsOf(request);
  if ('code' in targets) return targets;
  const committed = group.offsets.get(topic);
  if (!committed) {
    const own = group.offsets.size > 0 ? `It has some on ${listOf([...group.offsets.keys()])}. ` : '';
    const hint = `${own}For a topic that is new to it, use \`start\``;
    return error('invalid-offset', `Group ${name} has no offsets on topic ${topic} to reset`, placeOf(request, hint));
  }
  const stands = [...(attempt?.moves ?? [])].map(([partition, move]) => ({
    partition,
    ...move,
    now: committed.get(partition),
  }));
  if (attempt && stands.some(({ from, to, now }) => now !== from && now !== to)) {
    const message = `The reset of ${topic} was begun at ${attempt.time} and not confirmed. The group has moved since, so it is not made again`;
    const hint = `Check "kplan show group:${name}". Then remove the reset, or give it another \`until\` to make it anew`;
    return warning('unfinished-reset', message, placeOf(request, hint));
  }
  const left = attempt && new Set(stands.filter(({ from, now }) => now === from).map(({ partition }) => partition));
  const offsets = targets.flatMap((target, partition) =>
    left?.has(partition) === false ? [] : movedOffset(request, group, partition, target),
  );
  return [{ path: RESET.path(topic), before: null, after: value, ...sourceOf(origin) }, ...offsets];
}
