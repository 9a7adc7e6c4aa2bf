import { about, topicChanges } from '../model/fields.ts';
import { blocked, type LossCode, warning } from '../model/finding.ts';
import { UNREAD } from '../model/known.ts';
import type { Change, Finding } from '../model/plan.ts';
import { type Holdings, liveMembers, type Risk, type RiskCheck } from '../model/risk.ts';
import { existingTopic, type TopicState } from '../model/state.ts';
import { count, listOf } from '../model/words.ts';
import { exposureOf } from './exposure.ts';

/** The id keeps the consent from reaching a later topic of the same name. */
function block(code: LossCode, change: Change, message: string, rest: Partial<Finding> = {}): Finding {
  return blocked(code, change.name, change.id ? `delete=${change.id}` : 'delete', message, {
    ...about(change),
    ...rest,
  });
}

function lostRecords(change: Change, topic: TopicState, holdings: Holdings): Finding {
  const exposure = exposureOf(topic, holdings, { by: 'all', limit: 0 });
  if (!exposure.known) {
    return block('data-loss', change, 'Deleting the topic destroys its records', {
      details: [`how many cannot be measured: ${exposure.detail}`],
    });
  }
  const { records, amount, details, impact } = exposure.value;
  if (records === 0) return warning('data-loss', 'The topic to delete holds no records now', about(change));
  return block('data-loss', change, `Deleting the topic destroys up to ${amount}`, { details, impact });
}

function lostConsumers(change: Change, { groups: { items, complete } }: Holdings): Finding[] {
  const live = items.filter((group) => liveMembers(group, change.name) > 0);
  if (live.length > 0) {
    const names = live.map((group) => `group ${group.id} (${count(liveMembers(group, change.name), 'member')})`);
    return [
      block('in-use', change, `The topic is being read now by ${listOf(names)}`, {
        impact: { groups: live.map(({ id }) => id) },
      }),
    ];
  }
  if (complete.known || complete.why === 'offline') return [];
  return [block('in-use', change, `The topic may have consumers that cannot be seen: ${complete.detail}`)];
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
      return { topic, judge: (holdings) => [lostRecords(change, topic, holdings), ...lostConsumers(change, holdings)] };
    });
