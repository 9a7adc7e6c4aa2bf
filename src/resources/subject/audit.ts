import type { Audited } from '../../core/audit.ts';
import { gapsIn, note, warning } from '../../core/finding.ts';
import { assuming, surely } from '../../core/known.ts';
import type { Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { byText } from '../../core/words.ts';
import { existingTopic } from '../topic/index.ts';
import { topicOf } from './names.ts';

export function audit(state: State): Audited {
  const names = (assuming(state.subjectNames, null) ?? []).toSorted(byText);
  const risks: Finding[] = [];
  for (const resource of names) {
    const topic = topicOf(resource);
    if (surely(state.subjectLevels.get(resource), (level) => level === 'none')) {
      const message = 'Its compatibility is none, so any client can register a schema that breaks its readers';
      const hint = 'Declare `compatibility: backward`, or a stricter level';
      risks.push(warning('unguarded-subject', message, { kind: 'subject', resource, hint }));
    }
    // The topic of a subject in a shared registry may be on another cluster.
    if (topic !== undefined && state.everyTopic.known && !existingTopic(state, topic) && !state.isRegistryShared) {
      const message = 'No topic that this login can see is named after it';
      const hint = 'If nothing uses it, declare `deleted: true`';
      risks.push(note('orphan-subject', message, { kind: 'subject', resource, hint }));
    }
  }
  const unseenLevel = names.map((name) => state.subjectLevels.get(name)).find((level) => !level?.known);
  const gaps = gapsIn({ 'the subjects': state.subjectNames, 'the compatibility of some subjects': unseenLevel });
  return { risks: [...risks, ...gaps] };
}
