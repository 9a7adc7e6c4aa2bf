// The records that a group would read again or pass over.

import { type Group, unreadIn } from '../../backends/kafka/groups/read.ts';
import { probeAnyTopic } from '../../backends/kafka/metadata.ts';
import type { CheckContext, Measuring } from '../../core/check.ts';
import { about } from '../../core/fields.ts';
import { assumesTheWorst, blocked, withDetail } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import { assuming, type Known, OFFLINE, surely, UNREAD, type Unknown } from '../../core/known.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { count, listOf, sum } from '../../core/words.ts';
import { topicChanges } from '../topic/index.ts';
import { groupChanges } from './checks.ts';
import { configLosses } from './configs.ts';
import { movesIn, type OffsetMove, parseReset, RESET, requestsIn } from './fields.ts';
import { wasStarted } from './offsets.ts';
import { historyOfReset } from './once.ts';
import type { LogBounds } from './state.ts';

const LOSSES = ['replay', 'skip'] as const;
type Loss = (typeof LOSSES)[number];
type Records = Record<Loss, number>;

const VERBS = { replay: 'read again', skip: 'skipped' };

/**
 * The stored records past the new offset that the group has read, and those before it that it has not. Without a new
 * offset, a consumer may start at either end.
 */
function recordsOf({ topic, partition, to }: OffsetMove, group: Group | null, log: LogBounds | null): Records {
  const [first = 0, end = 0] = [log?.earliest[partition], log?.latest[partition]];
  const unread = (start: number, stop: number): number =>
    group ? unreadIn(group, topic, partition, start, stop) : stop - start;
  const from = to ?? first;
  // A share group acknowledges out of order, so its lag bounds what it has not read, and tells nothing of where that is.
  const before = to === undefined ? 0 : unread(first, to);
  const isUntold = group?.type === 'share' && !group.lags && group.offsets.has(topic);
  const unreadPast = isUntold ? 0 : unread(first, end) - before;
  return { replay: Math.max(0, end - from - unreadPast), skip: unread(first, to ?? end) };
}

function totalOf(moves: readonly OffsetMove[], group: Group | null, log: LogBounds | null): Records {
  const each = moves.map((move) => recordsOf(move, group, log));
  return { replay: sum(each.map(({ replay }) => replay)), skip: sum(each.map(({ skip }) => skip)) };
}

function requestLosses(
  change: Change,
  topic: string,
  field: Field,
  moves: readonly OffsetMove[],
  state: State,
): Finding[] {
  const { name } = change;
  const isReset = RESET.has(field);
  const { position } = parseReset(field.after ?? '');
  const lead = `${isReset ? 'Resetting to' : 'Starting at'} ${position}`;
  const lose = (loss: Loss, message: string, records?: number): Finding =>
    blocked(loss, name, `${isReset ? 'reset' : 'start'}.${topic}=${position}`, message, {
      ...about(change, field),
      ...(records && { impact: { records } }),
    });
  if (!state.cluster.known) {
    const possible = LOSSES.filter((loss) =>
      loss === 'skip' ? position !== 'earliest' : isReset && position !== 'latest',
    );
    return possible.map((loss) => lose(loss, `${lead} may have records of topic ${topic} ${VERBS[loss]}`));
  }
  const [group, log] = [assuming(state.groups.get(name), null), assuming(state.logs.get(topic), null)];
  const total = totalOf(moves, group, log);
  const { attempt } = historyOfReset(state.past, name, topic, field.after);
  const resumed =
    attempt &&
    `An apply began this reset at ${attempt.time}. If consumers have run since, they may have done it already`;
  const losses = LOSSES.filter((loss) => total[loss] > 0).map((loss) => {
    const records = count(total[loss], 'record');
    const effect =
      loss === 'replay'
        ? `reads ${records} of topic ${topic} again`
        : `skips ${records} of topic ${topic} that the group has not read`;
    return withDetail(lose(loss, `${lead} ${effect}`, total[loss]), resumed);
  });
  // Kafka drops the offsets of a group that stays idle, and with them all that it knew of what was read.
  const ahead = sum(moves.map(({ partition, to = 0 }) => (log?.latest[partition] ?? 0) - to));
  if (isReset || ahead === 0 || group?.offsets.has(topic) || !wasStarted({ state, name, topic })) return losses;
  const message = `The group has lost its offsets on topic ${topic}. ${lead} may read ${count(ahead, 'record')} again`;
  return [lose('replay', message, ahead), ...losses];
}

function deletionLosses(change: Change, { before, changes }: CheckContext, hidden: Unknown | undefined): Finding[] {
  const live = before.cluster.known ? (before.groups.get(change.name) ?? UNREAD) : OFFLINE;
  if (surely(live, (group) => group === null)) return [];
  const deleted = topicChanges(changes.filter(({ action }) => action === 'delete'));
  const logOf = (topic: string): Known<LogBounds | null> => before.logs.get(topic) ?? UNREAD;
  const byTopic = [...groupBy(movesIn(change.fields), ({ topic }) => topic)].filter(([topic]) => !deleted.has(topic));
  const gap = hidden ?? [live, ...byTopic.map(([topic]) => logOf(topic))].find((read) => !read.known);
  const totals = byTopic.map(([topic, moves]) => ({
    topic,
    ...totalOf(moves, assuming(live, null), assuming(logOf(topic), null)),
  }));
  return LOSSES.flatMap((loss) => {
    const affected = totals.filter((total) => total[loss] > 0);
    if (affected.length === 0 && !gap) return [];
    const amounts =
      listOf(affected.map((total) => `${count(total[loss], 'record')} of topic ${total.topic}`)) || 'records';
    const effect =
      loss === 'replay' ? `at the earliest offset reads ${amounts} again` : `at the latest offset skips ${amounts}`;
    const message = `Deleting the group drops its offsets. A consumer that returns and starts ${effect}`;
    const impact = gap ? undefined : { records: sum(affected.map((total) => total[loss])) };
    return withDetail(
      blocked(loss, change.name, 'delete', message, { ...about(change), impact }),
      gap && assumesTheWorst(gap),
    );
  });
}

export async function cost(context: CheckContext, { reader }: Measuring): Promise<Finding[]> {
  const changes = groupChanges(context.changes);
  // Kafka leaves out the offsets on topics that this principal may not describe.
  const probe =
    reader && changes.some(({ action }) => action === 'delete') ? await probeAnyTopic(reader.kafka) : undefined;
  const losses = changes.flatMap((change) => {
    if (change.action === 'delete') return deletionLosses(change, context, probe?.known ? undefined : probe);
    const moves = groupBy(movesIn(change.fields), ({ topic }) => topic);
    return [...requestsIn(change.fields)].flatMap(([topic, field]) =>
      requestLosses(change, topic, field, moves.get(topic) ?? [], context.before),
    );
  });
  return [...losses, ...configLosses(changes, context)];
}
