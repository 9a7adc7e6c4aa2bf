import { type Desired, inScope, safeguardOf, seeksUndeclared } from '../../core/desired.ts';
import { error, note, unreadable, warning } from '../../core/finding.ts';
import type { Diff, DiffOptions } from '../../core/kind.ts';
import { assuming, type Known, known, surely } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { at, locate, sourceOf } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { byText } from '../../core/words.ts';
import { type Config, diffConfig, isThrottleConfig } from '../config/index.ts';
import { isInternalTopic, isKafkaOwnTopic, topicNameProblem } from './names.ts';
import { diffReplicas } from './replicas/diff.ts';
import { numberField } from './replicas/fields.ts';
import { hasMoveRecord, listBeforeMove } from './replicas/move-record.ts';
import { type DesiredTopic, existingTopics, type TopicState } from './state.ts';

export const NO_OVERRIDES: Known<Config> = known(new Map());

/** While kapply moves replicas it adds to the throttle lists, which is no drift from what a file declares for them. */
function beforeMove(overrides: Config): Config {
  if (!hasMoveRecord(overrides)) return overrides;
  const earlier = [...overrides].map(([key, value]) => [key, isThrottleConfig(key) ? listBeforeMove(value) : value]);
  return new Map(earlier.filter((entry): entry is [string, string] => entry[1] !== null));
}

function withoutKeys(config: DesiredTopic['config'], keys: readonly string[]): DesiredTopic['config'] {
  return keys.length === 0 ? config : new Map([...config].filter(([key]) => !keys.includes(key)));
}

/** One warning for a key, however many topics declare it. */
function discardWarning(key: string, { topics, manage }: Desired): Finding[] {
  const written = [...topics.values()].find(({ config }) => config.has(key))?.config.get(key);
  if (!written || manage.ignoreConfig?.matches(key)) return [];
  const message = `This server accepts ${key} and then discards it, so it is never sent or compared`;
  return [warning('ignored-config', message, { hint: 'Remove the key for this cluster', ...at(written.origin) })];
}

function deletion(name: string, live: TopicState | undefined): Change {
  const moving = surely(live?.overrides, hasMoveRecord);
  const notes = moving ? ['An earlier kapply stopped during a move. This ends it and removes its throttle'] : undefined;
  return { kind: 'topic', name, action: 'delete', id: live?.id, fields: [], notes };
}

/** Whether `manage` claims a topic that no file declares for any cluster. */
export function isUndeclared(desired: Desired, topic: { name: string; internal?: boolean }): boolean {
  const { name } = topic;
  return (
    !desired.topics.has(name) &&
    !desired.topicsElsewhere.has(name) &&
    inScope(desired.manage, 'topics', name) &&
    name !== safeguardOf(desired.cluster, 'journal')?.name &&
    !isInternalTopic(topic)
  );
}

function diffUndeclared(desired: Desired, state: State, diff: Diff): void {
  const { manage, topics } = desired;
  if (manage.prune && [...topics.values()].every((topic) => topic.deleted)) {
    const hint =
      'Check that every file was passed. To delete topics one by one, declare each with "deleted: true" and turn prune off';
    diff.findings.push(
      error('empty-prune', 'Pruning is on and no topic is declared, which would delete every topic in scope', {
        hint,
        ...at(manage.origin),
      }),
    );
    return;
  }
  const undeclared = [...existingTopics(state)].filter((live) => isUndeclared(desired, live));
  for (const live of undeclared.sort((left, right) => byText(left.name, right.name))) {
    diff.changes.push({ ...deletion(live.name, live), undeclared: true, ...sourceOf(manage.origin) });
  }
  if (!state.everyTopic.known && state.cluster.known) {
    diff.findings.push(
      note(
        'unseen',
        `There may be undeclared topics that cannot be seen: ${state.everyTopic.detail}`,
        at(manage.origin),
      ),
    );
  }
}

export function diffTopics(desired: Desired, state: State, options: DiffOptions): Diff {
  const replicas = diffReplicas(desired, state, options);
  const diff: Diff = { changes: [], findings: replicas.findings };
  const rules = { manage: desired.manage };
  const discarded = assuming(state.cluster, null)?.discardedTopicKeys ?? [];
  diff.findings.push(...discarded.flatMap((key) => discardWarning(key, desired)));
  for (const topic of desired.topics.values()) {
    const { name, origin } = topic;
    const read = state.topics.get(name);
    const live = read?.known ? (read.value ?? undefined) : undefined;
    const subject = { kind: 'topic', resource: name } as const;
    const overrides = live?.overrides ?? NO_OVERRIDES;
    if (topic.deleted && (isKafkaOwnTopic(name) || live?.internal)) {
      const hint = 'Remove this entry. Without the topic, groups or transactions would lose their state';
      diff.findings.push(
        error('internal-topic', `${name} belongs to Kafka itself and cannot be deleted`, {
          ...subject,
          hint,
          ...at(origin),
        }),
      );
    } else if (topic.deleted && name === safeguardOf(desired.cluster, 'journal')?.name) {
      const hint = 'To delete it, also set `journal: false` under this cluster';
      diff.findings.push(error('internal-topic', `${name} is the journal`, { ...subject, hint, ...at(origin) }));
    } else if (read && !read.known) {
      diff.findings.push(unreadable(`topic ${name}`, read, { ...subject, ...at(origin) }));
    } else if (topic.deleted) {
      // Without a cluster, a topic that the older files did not mention may well exist.
      if (live || (!read && !state.cluster.known)) diff.changes.push({ ...deletion(name, live), ...sourceOf(origin) });
    } else if (!overrides.known) {
      diff.findings.push(unreadable(`the config of topic ${name}`, overrides, { ...subject, ...at(origin) }));
    } else if (live || !topicNameProblem(name)) {
      const fields = numberField('partitions', live?.partitionCount, topic.partitions).concat(
        live ? [] : numberField('replicationFactor', undefined, topic.replicationFactor),
        diffConfig(withoutKeys(topic.config, discarded), beforeMove(overrides.value), rules),
        replicas.fields.get(name) ?? [],
      );
      if (live && fields.length === 0) continue;
      const action = live ? 'update' : 'create';
      diff.changes.push({
        kind: 'topic',
        name,
        action,
        id: live?.id,
        fields,
        notes: replicas.notes.get(name),
        source: locate(origin),
      });
    }
  }
  if (seeksUndeclared(desired, 'topics', options)) diffUndeclared(desired, state, diff);
  return diff;
}
