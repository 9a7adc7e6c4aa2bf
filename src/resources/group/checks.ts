// What stands in the way of setting offsets, or of deleting a group. A saved plan and the apply meet these checks again.

import type { CheckContext } from '../../core/check.ts';
import { dayOf } from '../../core/consent/tokens.ts';
import { about, fieldAt } from '../../core/fields.ts';
import { error, unreadable } from '../../core/finding.ts';
import { assuming, UNREAD } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { stale } from '../../core/planning/recheck.ts';
import type { State } from '../../core/state.ts';
import { count, listOf } from '../../core/words.ts';
import { topicChanges } from '../topic/index.ts';
import { checkConfigs } from './configs.ts';
import { movesIn, OFFSET, parseReset, RESET } from './fields.ts';
import { refusalWithoutJournal } from './offsets.ts';
import { historyOfReset } from './once.ts';
import { queryKey } from './state.ts';

export const groupChanges = (changes: readonly Change[]): Change[] => changes.filter(({ kind }) => kind === 'group');

export function checkIdle(change: Change, state: State): Finding | undefined {
  const { name, action, fields } = change;
  // What is left of an unfinished reset may be only to record it.
  const beginsReset = [...RESET.among(fields)].some(
    ([topic, { after }]) => !historyOfReset(state.past, name, topic, after).attempt,
  );
  const members = assuming(state.groups.get(name), null)?.members ?? [];
  if (members.length === 0 || !(action === 'delete' || beginsReset || fields.some(OFFSET.has))) return undefined;
  const what = action === 'delete' ? 'it cannot be deleted' : 'its offsets cannot be set';
  return error('active-group', `Group ${name} has ${count(members.length, 'live member')}, so ${what}`, {
    ...about(change),
    details: [`It is in use by ${listOf(members.map(({ clientId, clientHost }) => `${clientId} at ${clientHost}`))}`],
    hint: 'Stop its consumers first',
  });
}

/** Kafka takes any offset, and a consumer that meets one outside the log jumps to one of its ends. */
export function checkWithinLog(
  change: Change,
  { logs }: State,
  topics: ReadonlyMap<string, Change>,
): Finding | undefined {
  const refuse = (message: string, hint: string): Finding =>
    error('invalid-offset', message, { ...about(change), hint });
  for (const { topic, partition, to } of movesIn(change.fields)) {
    if (to === undefined) continue;
    const [log = UNREAD, planned] = [logs.get(topic), topics.get(topic)];
    if (!log.known) return unreadable(`the offsets of topic ${topic}`, log, about(change));
    if (planned?.action === 'delete')
      return refuse(`This plan deletes topic ${topic}`, "Take it out of the group's entry");
    const isPlanned = partition < Number(fieldAt(planned, 'partitions')?.after ?? 0);
    const [first = 0, end = isPlanned ? 0 : undefined] = [log.value?.earliest[partition], log.value?.latest[partition]];
    if (end === undefined) return refuse(`There is no partition ${topic}-${partition}`, 'Apply the topic too');
    if (to < first || to > end)
      return refuse(
        `Offset ${to} is outside ${topic}-${partition}, which now runs from ${first} to ${end}`,
        'Make a new plan and review it',
      );
  }
  return undefined;
}

function checkReset(change: Change, state: State): Finding | undefined {
  const lastDays = change.fields.filter(RESET.has).map(({ after }) => parseReset(after ?? '').lastDay);
  const over = lastDays.find((day) => day < dayOf(Date.now()));
  if (over && state.cluster.known) return error('expired-reset', `This reset ended on ${over}`, about(change));
  return lastDays.length > 0 ? refusalWithoutJournal(state, about(change)) : undefined;
}

/** A saved plan has no field for a partition that was in place already, and the group may have read on in it since. */
function checkStillInPlace(change: Change, { groups, positions, past }: State): Finding | undefined {
  const { name, fields } = change;
  const moving = OFFSET.among(fields);
  for (const [topic, { after }] of RESET.among(fields)) {
    if (historyOfReset(past, name, topic, after).attempt) continue;
    const targets = assuming(positions.get(queryKey({ topic, position: parseReset(after ?? '').position })), []);
    for (const [partition, offset] of assuming(groups.get(name), null)?.offsets.get(topic) ?? []) {
      if (!moving.has(`${topic}-${partition}`) && offset > (targets[partition] ?? offset))
        return stale(change, `Since this plan was made, group ${name} has read on in ${topic}-${partition}`);
    }
  }
  return undefined;
}

export function checkGroups(context: CheckContext): Finding[] {
  const { before, changes } = context;
  const own = groupChanges(changes);
  if (own.length === 0) return [];
  const topics = topicChanges(changes);
  const findings = own.flatMap((change) => [
    checkReset(change, before),
    checkIdle(change, before),
    checkStillInPlace(change, before),
    checkWithinLog(change, before, topics),
  ]);
  return [...findings.filter((finding) => finding !== undefined), ...checkConfigs(own, context)];
}
