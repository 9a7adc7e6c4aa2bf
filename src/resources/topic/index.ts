// Topics: their partitions, configs and replicas, and what a change to them would cost in records and clients.

import { onKafka } from '../../backends/kafka/cluster.ts';
import type { Kind } from '../../core/kind.ts';
import type { Known } from '../../core/known.ts';
import type { Origin, Written } from '../../core/source.ts';
import type { Config, ConfigPath } from '../config/index.ts';
import { adoptTopics } from './adopt.ts';
import { TOPIC_APPLYING } from './applying.ts';
import { TOPIC_AUDITING } from './audit/auditing.ts';
import { checkBreakage } from './checks/breakage.ts';
import { checkTopicConfig } from './checks/config.ts';
import { topicCost } from './checks/cost.ts';
import { checkLocalRetention } from './checks/local-retention.ts';
import { checkMinIsr } from './checks/min-isr.ts';
import { checkMode } from './checks/mode.ts';
import { checkDeclaredNames, checkNewNames, checkTopicsInScope } from './checks/names.ts';
import { checkPartitionDecrease } from './checks/partitions.ts';
import { checkTiering } from './checks/tiering.ts';
import { diffTopics } from './diff.ts';
import type { InventoryTopic } from './draw-profiles.ts';
import { TOPIC_FORM } from './form.ts';
import { TOPIC_IMPORTING } from './import.ts';
import { TOPIC_OWNERSHIP } from './ownership.ts';
import { parseTopics, type TopicClients } from './parse.ts';
import { TOPIC_PLANNING } from './planning.ts';
import { TOPIC_POLICY } from './policy.ts';
import { completeTopicState, readTopicState } from './read.ts';
import { TOPIC_RECORDING } from './recording.ts';
import { reassign } from './replicas/write.ts';
import { type DesiredTopic, existingTopics, type Reassignment, type TopicState } from './state.ts';
import { topicSteps } from './steps.ts';
import { abandoned, declare, explain, needs, needsByName, needsToJudge, needsToView, project, viewer } from './view.ts';
import { TOPIC_WORDING } from './wording.ts';
import { addPartitions, alterTopic, createTopic, deleteTopic, type TopicWrite } from './write.ts';

export { type Reach, reachOf } from './checks/reach.ts';
export type { InventoryTopic } from './draw-profiles.ts';
export { effectiveValues } from './effective.ts';
export { topicNameProblem } from './names.ts';
export type { TopicClients } from './parse.ts';
export { readOffsets } from './read-offsets.ts';
export type { ShownTopic } from './show/details.ts';
export { existingTopic, existingTopics, type Placement, topicChanges } from './state.ts';

declare module '../../core/desired.ts' {
  interface Scopes {
    readonly topics?: Globs;
  }
}

declare module '../../core/kind.ts' {
  interface KindTypes {
    topic: {
      desired: {
        readonly topics: ReadonlyMap<string, DesiredTopic>;
        /** Topics that `only` leaves out here. They are never pruned. */
        readonly topicsElsewhere: ReadonlyMap<string, Origin>;
        readonly topicClients: readonly TopicClients[];
        /** The brokers that should keep no replica. */
        readonly drain?: Written<readonly number[]>;
      };
      state: {
        /** Null for a topic known not to exist. A name that is missing here was not asked for. */
        readonly topics: ReadonlyMap<string, Known<TopicState | null>>;
        /** Known when `topics` holds every topic of the cluster. */
        readonly everyTopic: Known<true>;
        /** What topics were seen to inherit, for when the brokers' own configs cannot be read. */
        readonly inherited: Config;
        /** Every key in the description of a topic. It is read only to judge a key that Apache Kafka lacks. */
        readonly topicConfigKeys?: ReadonlySet<string>;
        readonly reassignments: Known<readonly Reassignment[]>;
      };
      needs: {
        /** Metadata and overrides of these. */
        topics: readonly string[];
        /** Only these keys of their overrides, which is far less to send. */
        topicKeys: readonly string[];
        /** Metadata of every topic. */
        topicList: boolean;
        /** Overrides of every topic too. */
        everyOverride: boolean;
        /** Look on the brokers' disks for topics that the list left out. */
        hiddenTopics: boolean;
        topicConfigKeys: boolean;
        reassignments: boolean;
      };
      inventory: { readonly topics: Map<string, InventoryTopic> };
      write: TopicWrite;
      path: 'partitions' | 'replicationFactor' | 'placement' | 'drain' | 'move' | `replicas.${string}` | ConfigPath;
    };
  }
}

export const topicKind: Kind<'topic'> = {
  name: 'topic',
  wording: TOPIC_WORDING,
  scope: { key: 'topics', namesSeen: (state) => Array.from(existingTopics(state), ({ name }) => name) },
  ownership: TOPIC_OWNERSHIP,
  policy: TOPIC_POLICY,
  parse: parseTopics,
  declare,
  unread: (gap) => ({ topics: new Map(), everyTopic: gap, inherited: new Map(), reassignments: gap }),
  needs,
  needsToJudge,
  needsToView,
  read: readTopicState,
  completeRead: completeTopicState,
  diff: diffTopics,
  viewer,
  project,
  explain,
  abandoned,
  validity: [
    checkDeclaredNames,
    checkNewNames,
    checkTopicsInScope,
    checkPartitionDecrease,
    checkTopicConfig,
    checkBreakage,
    checkLocalRetention,
    checkTiering,
    checkMode,
    checkMinIsr,
  ],
  cost: topicCost,
  form: TOPIC_FORM,
  backend: onKafka<TopicWrite>({
    'create-topic': createTopic,
    'add-partitions': addPartitions,
    'delete-topic': deleteTopic,
    'alter-topic': alterTopic,
    reassign,
  }),
  steps: topicSteps,
  recording: TOPIC_RECORDING,
  importing: TOPIC_IMPORTING,
  adopting: { edit: adoptTopics, uneditable: 'move' },
  auditing: TOPIC_AUDITING,
  showing: async () => (await import('./show/showing.ts')).TOPIC_SHOWING,
  planning: { ...TOPIC_PLANNING, needsByName },
  applying: TOPIC_APPLYING,
};
