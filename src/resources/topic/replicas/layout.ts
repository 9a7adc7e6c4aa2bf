import type { Broker } from '../../../backends/kafka/brokers.ts';
import type { Partition } from '../../../backends/kafka/metadata.ts';
import type { ClusterInfo } from '../../../core/backend.ts';
import type { Desired } from '../../../core/desired.ts';
import { note, warning } from '../../../core/finding.ts';
import { assuming, possibly } from '../../../core/known.ts';
import type { Finding } from '../../../core/plan.ts';
import { at } from '../../../core/source.ts';
import type { State } from '../../../core/state.ts';
import { byText, count, listOf, sum } from '../../../core/words.ts';
import { stoppedBrokers } from '../../broker/index.ts';
import { existingTopics, type Reassignment, type TopicState } from '../state.ts';
import { isForeign } from './move-record.ts';
import { afterReassignments, byTopic } from './reassignment.ts';

/** The live cluster, as placement sees it. */
export class ClusterLayout {
  readonly state: State;
  readonly drain: readonly number[];
  readonly up: ReadonlySet<number>;
  /** The brokers that may take replicas. */
  readonly usable: readonly Broker[];
  private readonly moving: ReadonlyMap<string, readonly Reassignment[]>;
  private stopped: readonly number[] | undefined;

  constructor(state: State, cluster: ClusterInfo, drain: readonly number[]) {
    this.state = state;
    this.drain = drain;
    this.up = new Set(cluster.brokers.map(({ id }) => id));
    this.usable = cluster.brokers.filter(({ id }) => !drain.includes(id));
    this.moving = byTopic(assuming(state.reassignments, []));
  }

  /** Before Kafka 4.0, a stopped broker shows only in the replicas that it holds. */
  get down(): readonly number[] {
    const { fencedBrokers: fenced } = this.state;
    this.stopped ??= fenced.known ? fenced.value.filter((id) => !this.up.has(id)) : stoppedBrokers(this.state);
    return this.stopped;
  }

  partitionsOf(topic: TopicState | undefined): readonly Partition[] {
    return topic ? afterReassignments(topic.partitions, this.movesOn(topic)) : [];
  }

  movesOn(topic: TopicState | undefined): readonly Reassignment[] {
    return (topic && this.moving.get(topic.name)) ?? [];
  }

  /** The partitions that something other than kplan is moving. */
  foreignMoves(topic: TopicState | undefined): number[] {
    return this.movesOn(topic)
      .filter((move) => possibly(topic?.overrides, (own) => isForeign(move, own)))
      .map(({ partition }) => partition);
  }

  /** What the brokers give a topic that does not say: `num.partitions` or `default.replication.factor`. */
  brokerDefault(key: string): number | undefined {
    const values = [...this.state.brokers.values()].map((read) => assuming(read, null)?.described.get(key)?.value);
    const value = values.find((found) => found);
    return value ? Number(value) : undefined;
  }
}

/** What a drain leaves behind, since only declared topics move. */
export function drainFindings(desired: Desired, layout: ClusterLayout): Finding[] {
  const { everyTopic } = layout.state;
  const others = layout.drain.length > 0 ? [...existingTopics(layout.state)] : [];
  const undeclared = others.filter(({ name }) => !desired.topics.has(name));
  return [...new Set(layout.drain)].flatMap((id) => {
    const where = at(desired.drain?.origin);
    const left = undeclared
      .map((topic) => ({
        name: topic.name,
        replicas: layout.partitionsOf(topic).filter(({ replicas }) => replicas.includes(id)).length,
      }))
      .filter(({ replicas }) => replicas > 0)
      .sort((one, other) => byText(one.name, other.name));
    const unseen = everyTopic.known ? [] : [`It may hold topics that this plan cannot see: ${everyTopic.detail}`];
    if (left.length > 0) {
      const total = sum(left.map(({ replicas }) => replicas));
      const names = left.map(({ name, replicas }) => `${name} (${replicas})`);
      const held = `${count(total, 'replica')} of ${count(left.length, 'topic')}`;
      return warning('drain', `Broker ${id} keeps ${held} that no file declares`, {
        details: [`It holds replicas of ${listOf(names, 50)}`, ...unseen],
        hint: 'Declare those topics to move them too, before you stop the broker',
        ...where,
      });
    }
    if (unseen.length > 0) return warning('drain', `Broker ${id} may not end up empty`, { details: unseen, ...where });
    if (layout.up.has(id) || layout.down.includes(id)) return [];
    return note('drain', `Broker ${id} is not running and holds nothing`, {
      hint: 'Take it out of `drain` if it is gone for good',
      ...where,
    });
  });
}
