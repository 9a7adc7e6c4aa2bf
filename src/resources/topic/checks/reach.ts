// For kinds whose changes reach the records of a topic.
import type { Measuring } from '../../../core/check.ts';
import { type Known, known, UNREAD } from '../../../core/known.ts';
import type { Impact } from '../../../core/plan.ts';
import type { State } from '../../../core/state.ts';
import { byText, count, listOf } from '../../../core/words.ts';
import { existingTopic, type TopicState } from '../state.ts';
import { exposureOf } from './exposure.ts';
import { contentsReaderOf, measure } from './measure.ts';
import { type TopicContents, wasWritten } from './risk.ts';

/** All the records of a topic, and all the groups that read it. */
export interface Reach {
  /** Undefined where that is not known. */
  readonly exists?: boolean;
  readonly wasWritten: Known<boolean>;
  readonly details: readonly string[];
  readonly impact?: Impact;
}

function reachIn(topic: TopicState, contents: TopicContents): Reach {
  const exposure = exposureOf(topic, contents, { by: 'all', limit: 0 });
  const groups = contents.groups.items.map(({ id }) => id).sort(byText);
  const readers = groups.length > 0 ? `, and is read by ${count(groups.length, 'group')}: ${listOf(groups, 10)}` : '';
  const reach = { exists: true, wasWritten: wasWritten(contents) };
  if (!exposure.known)
    return { ...reach, details: [`The records of topic ${topic.name} cannot be counted: ${exposure.detail}`] };
  const { amount, details, impact } = exposure.value;
  return {
    ...reach,
    details: [`Topic ${topic.name} holds ${amount}${readers}`, ...details],
    impact: { ...impact, groups },
  };
}

/** By topic name. `state` must have been read for these topics. */
export async function reachOf(
  names: readonly string[],
  state: State,
  { reader, now }: Measuring,
): Promise<Map<string, Reach>> {
  const topics = reader ? [...new Set(names)].flatMap((name) => existingTopic(state, name) ?? []) : [];
  const contents =
    reader && topics.length > 0
      ? await measure(
          topics.map((topic) => ({ topic })),
          contentsReaderOf(reader),
          state,
          now,
        )
      : [];
  const unmeasured = (name: string): Reach => {
    const read = state.topics.get(name) ?? UNREAD;
    if (!reader) return { wasWritten: UNREAD, details: [] };
    if (read.known) return { exists: false, wasWritten: known(false), details: [`There is no topic ${name}`] };
    return { wasWritten: read, details: [`Topic ${name} cannot be read: ${read.detail}`] };
  };
  return new Map([
    ...names.map((name) => [name, unmeasured(name)] as const),
    ...topics.map((topic, index) => [topic.name, reachIn(topic, contents[index] as TopicContents)] as const),
  ]);
}
