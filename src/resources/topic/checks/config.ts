import type { Check } from '../../../core/check.ts';
import { about } from '../../../core/fields.ts';
import { error, warning } from '../../../core/finding.ts';
import { assuming, surely } from '../../../core/known.ts';
import type { Change, Field, Finding } from '../../../core/plan.ts';
import type { State } from '../../../core/state.ts';
import {
  CONFIG,
  type DescribedConfig,
  formatConfigValue,
  problemFinding,
  TOPIC_CONFIGS,
  valueProblem,
} from '../../config/index.ts';
import { effectiveValues } from '../effective.ts';
import { TIERED } from '../sizes.ts';
import { existingTopic, topicChanges } from '../state.ts';

const ENDS_TIERING = ['remote.log.copy.disable', 'remote.log.delete.on.disable'];

/** A broker's description, if it is Apache Kafka's own: only that lists the broker key behind every topic key. */
function apacheBroker(state: State): DescribedConfig | undefined {
  return [...state.brokers.values()]
    .map((read) => assuming(read, null)?.described)
    .find((described) => described?.has('process.roles') || described?.has('zookeeper.connect'));
}

const firstWord = (key: string): string => key.split('.')[0] ?? '';
const APACHE_FAMILIES = new Set([...TOPIC_CONFIGS.keys()].map(firstWord));

/** Whether this cluster has no such topic key, by what it describes. */
function isForeign(key: string, broker: DescribedConfig, { inherited, topicConfigKeys }: State): boolean {
  const words = new Set([...broker.keys(), ...inherited.keys()].flatMap((other) => other.split('.')));
  // A vendor may leave keys of its own family, such as `confluent`, out of a description.
  if (!APACHE_FAMILIES.has(firstWord(key))) return !words.has(firstWord(key));
  // With no topic to describe, the brokers' keys must do: a later release's topic keys come with some like them.
  return topicConfigKeys ? !topicConfigKeys.has(key) : !key.split('.').every((word) => words.has(word));
}

function unknownKeyFinding(key: string, broker: DescribedConfig | undefined, state: State): Finding {
  if (broker && isForeign(key, broker, state)) {
    return error('invalid-config', `${key} is not a topic config of this cluster`, { hint: 'Check its spelling' });
  }
  const hint = 'Check its spelling. kapply asks the cluster before it changes anything';
  return warning('unknown-config', `${key} is not a topic config of Apache Kafka, so the cluster decides`, { hint });
}

/** Why this release of Apache Kafka refuses the key. */
function keyRefusal(key: string, value: string, broker: DescribedConfig, { cluster }: State): string | undefined {
  const { brokerKey, cameWith = brokerKey, removedIn } = TOPIC_CONFIGS.get(key) ?? {};
  if (cameWith && !broker.has(cameWith)) {
    return removedIn ? `was removed in Kafka ${removedIn}` : 'needs a newer Kafka than this cluster runs';
  }
  if (ENDS_TIERING.includes(key) && !surely(cluster, ({ endsTiering }) => endsTiering)) {
    return 'needs Kafka 3.9 or later, under KRaft';
  }
  const isOff = broker.get('remote.log.storage.system.enable')?.value === 'false';
  return key === TIERED && value === 'true' && isOff ? 'needs tiered storage, which is off on this cluster' : undefined;
}

/** What depends on the cluster's release or vendor. */
function releaseFinding(
  key: string,
  { before, after }: Field,
  broker: DescribedConfig | undefined,
  state: State,
): Finding | undefined {
  if (after === null) return undefined;
  const why = broker && keyRefusal(key, after, broker, state);
  if (why) return error('invalid-config', `${key} ${why}`, { hint: 'Remove the key' });
  const problem = valueProblem(key, after, state);
  if (problem) return problemFinding(problem);
  const isKnown =
    TOPIC_CONFIGS.has(key) || before !== null || state.inherited.has(key) || state.topicConfigKeys?.has(key);
  return isKnown ? undefined : unknownKeyFinding(key, broker, state);
}

/** Kafka judges a topic's whole config at each change, so a value from before an upgrade can stand in the way. */
function keptFindings(change: Change, fields: ReadonlyMap<string, Field>, after: State): Finding[] {
  const kept = fields.size > 0 ? assuming(existingTopic(after, change.name)?.overrides, []) : [];
  return [...kept].flatMap(([key, value]) => {
    const problem = fields.has(key) ? undefined : valueProblem(key, value, after);
    return problem && !problem.mayPass ? { ...problemFinding(problem), ...about(change) } : [];
  });
}

function lagFindings(change: Change, fields: ReadonlyMap<string, Field>, after: State): Finding[] {
  const [minKey, maxKey] = ['min.compaction.lag.ms', 'max.compaction.lag.ms'];
  const field = fields.get(minKey) ?? fields.get(maxKey);
  const topic = field && existingTopic(after, change.name);
  if (!topic) return [];
  const [least, most] = [minKey, maxKey].map((key) => assuming(effectiveValues(after, topic.overrides, key), [])[0]);
  if (!least || !most || Number(least) <= Number(most)) return [];
  const message = `${minKey} (${formatConfigValue(minKey, least)}) is above ${maxKey} (${formatConfigValue(maxKey, most)})`;
  return [error('invalid-config', message, { hint: 'Lower the first or raise the second', ...about(change, field) })];
}

/** On a topic that exists, the check of losses speaks of such a value. */
function forgottenUnit(change: Change, field: Field | undefined): Finding[] {
  if (change.action !== 'create' || !/^[1-9]\d{0,2}$/.test(field?.after ?? '')) return [];
  const message = `retention.ms ${field?.after} is in milliseconds, so the topic would keep its records for under a second`;
  return [warning('invalid-config', message, { hint: `For days, write ${field?.after}d`, ...about(change, field) })];
}

export const checkTopicConfig: Check = ({ before, after, changes }) => {
  const broker = apacheBroker(before);
  const findings: Finding[] = [];
  for (const change of topicChanges(changes).values()) {
    const fields = CONFIG.among(change.fields);
    for (const [key, field] of fields) {
      const found = releaseFinding(key, field, broker, before);
      if (found) findings.push({ ...found, ...about(change, field) });
    }
    findings.push(...lagFindings(change, fields, after), ...keptFindings(change, fields, after));
    findings.push(...forgottenUnit(change, fields.get('retention.ms')));
  }
  return findings;
};
