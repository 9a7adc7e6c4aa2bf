import { liveMembers } from '../../../backends/kafka/groups/read.ts';
import { about } from '../../../core/fields.ts';
import { blocked, type LossCode, warning } from '../../../core/finding.ts';
import { possibly, UNREAD } from '../../../core/known.ts';
import type { Change, Finding } from '../../../core/plan.ts';
import { DAY_MS } from '../../../core/units.ts';
import { count, listOf, sum } from '../../../core/words.ts';
import { existingTopic, type TopicState, topicChanges } from '../state.ts';
import { exposureOf } from './exposure.ts';
import { type Risk, type RiskCheck, type TopicContents, wasWritten } from './risk.ts';

/** A topic that has a record this young is taken to have a writer. */
const RECENT_MS = DAY_MS;
const UNPINNED = 'delete';

type DeletionLoss = Pick<Finding, 'message' | 'details' | 'gist' | 'impact'>;

/**
 * Keeps a consent from reaching a later topic of the same name. Where Kafka has no topic ids, what the topic holds
 * stands in: its first and last offsets, and the time of its newest first record.
 */
function detailOf({ id }: Change, { earliest, latest, firstTimes }: TopicContents): string {
  if (id) return `delete=${id}`;
  if (!earliest.known || !latest.known || !firstTimes?.known) return UNPINNED;
  const time = firstTimes.value.reduce((newest, each) => Math.max(newest, each), 0);
  return `delete=${sum(earliest.value)}..${sum(latest.value)},${time}`;
}

function lostRecords(change: Change, topic: TopicState, contents: TopicContents): DeletionLoss | undefined {
  const exposure = exposureOf(topic, contents, { by: 'all', limit: 0 });
  if (!exposure.known) {
    const details = [`The number of records cannot be measured: ${exposure.detail}`];
    return { message: 'Deleting the topic destroys any records that it holds', details };
  }
  const { records, amount, details, doubts, impact } = exposure.value;
  const gist = ['Deleting the topic destroys its records', ...doubts];
  if (records > 0) return { message: `Deleting the topic destroys up to ${amount}`, details, gist, impact };
  if (change.undeclared)
    return {
      message: 'Pruning deletes this empty topic only because no file declares it, and its clients would lose it',
      impact,
    };
  if (!possibly(wasWritten(contents), Boolean)) return undefined;
  return { message: 'The topic is empty now but has been written to, and whatever writes to it would lose it', impact };
}

function lostClients(
  { name }: Change,
  { groups: { items, complete }, recent }: TopicContents,
): DeletionLoss | undefined {
  const live = items.filter((group) => liveMembers(group, name) > 0);
  const idle = items.filter((group) => liveMembers(group, name) === 0);
  const readers = live.map((group) => `group ${group.id} (${count(liveMembers(group, name), 'member')})`);
  const uses = [
    live.length > 0 && `is being read now by ${listOf(readers)}`,
    idle.length > 0 &&
      `holds the committed offsets of ${listOf(idle.map(({ id }) => `group ${id}`))}, which would be lost`,
    recent?.known &&
      recent.value.some((offset) => offset >= 0) &&
      'was written to in the last 24 hours, so its producer would fail or create it again',
  ].filter((use) => typeof use === 'string');
  if (uses.length > 0)
    return { message: `The topic ${uses.join(', and ')}`, impact: { groups: items.map(({ id }) => id) } };
  if (!complete.known && complete.why !== 'offline')
    return { message: `The topic may have consumers that cannot be seen: ${complete.detail}` };
  if (recent?.known === false)
    return { message: `The topic may have a producer that cannot be seen: ${recent.detail}` };
  return undefined;
}

function judgeDeletion(change: Change, topic: TopicState, contents: TopicContents): Finding[] {
  const block = (code: LossCode, { message, ...rest }: DeletionLoss): Finding =>
    blocked(code, change.name, detailOf(change, contents), message, { ...about(change), ...rest });
  const [records, clients] = [lostRecords(change, topic, contents), lostClients(change, contents)];
  return [
    records
      ? block('data-loss', records)
      : warning('data-loss', 'The topic to delete has never been written to', about(change)),
    ...(clients ? [block('in-use', clients)] : []),
  ];
}

/** The detail of each deletion's token, by topic. */
function tokenDetailsIn(findings: readonly Finding[]): Map<string | undefined, string | undefined> {
  const losses = findings.filter(({ kind, token }) => kind === 'topic' && token);
  return new Map(losses.map(({ resource, token }) => [resource, token?.split(/[:@]/)[2]]));
}

/** The deletions without a topic id that cannot be shown to reach the topic that an earlier plan measured. */
export function unprovenDeletions(
  changes: readonly Change[],
  earlier: readonly Finding[],
  now: readonly Finding[],
): Change[] {
  const [was, is] = [tokenDetailsIn(earlier), tokenDetailsIn(now)];
  return changes.filter(
    ({ kind, action, id, name }) =>
      kind === 'topic' && action === 'delete' && !id && (was.get(name) !== is.get(name) || is.get(name) === UNPINNED),
  );
}

export const riskOfDeletion: RiskCheck = ({ before, changes }) =>
  [...topicChanges(changes).values()]
    .filter(({ action }) => action === 'delete')
    .map((change): Risk => {
      const topic = existingTopic(before, change.name) ?? {
        name: change.name,
        internal: false,
        partitions: [],
        overrides: UNREAD,
      };
      return { topic, window: RECENT_MS, judge: (contents) => judgeDeletion(change, topic, contents) };
    });
