import { type Group, groupsByTopic, readGroups, unreadIn } from '../../../backends/kafka/groups/read.ts';
import { readAllTopics } from '../../../backends/kafka/metadata.ts';
import type { Globs } from '../../../core/desired.ts';
import { fail, gapsIn, KplanError, unreadable } from '../../../core/finding.ts';
import { assuming, type Known, unknown } from '../../../core/known.ts';
import type { Listed, Part, ShowContext } from '../../../core/showing.ts';
import type { State } from '../../../core/state.ts';
import { suggest } from '../../../core/suggest.ts';
import { byText, sum } from '../../../core/words.ts';
import type { BrokerState } from '../../broker/index.ts';
import { COARSER_KEYS, type ConfigEntry, MIN_ISR, readTopicConfigs, TOPIC_CONFIGS } from '../../config/index.ts';
import { topicGaps, topicHealth } from '../audit/health.ts';
import { effectiveMinIsr, effectiveValues, writeMargin } from '../effective.ts';
import { isInternalTopic, topicNameProblem } from '../names.ts';
import { readOffsets } from '../read-offsets.ts';
import { readSizes } from '../replicas/read.ts';
import { partitionSizes, type ReplicaSizes, TIERED, wholeSizes } from '../sizes.ts';
import { existingTopics, type TopicState, targetsByTopic } from '../state.ts';
import type { ConfigDetail, GroupDetail, TopicDetail, TopicSummary } from './details.ts';
import { detailPart, summaryCells } from './layout.ts';

type Targets = ReturnType<typeof targetsByTopic>;
type Offsets = readonly number[] | null;

const SHOWN_KEYS = ['retention.ms', 'retention.bytes', 'cleanup.policy'];
const LEADERLESS = unknown('no-answer', 'a partition has no leader');

const least = (numbers: readonly number[]): number => numbers.reduce((low, number) => Math.min(low, number), Infinity);

export function retentionOf(state: State, { overrides }: TopicState): TopicSummary['retention'] {
  const [ms = null, bytes = null, cleanupPolicy = null] = SHOWN_KEYS.map(
    (key) => assuming(effectiveValues(state, overrides, key), null)?.[0],
  );
  return { ms, bytes, cleanupPolicy };
}

export function storedBytes(sizes: Known<ReplicaSizes>, topic: TopicState): number | null {
  const stored = assuming(partitionSizes(wholeSizes(topic, sizes), topic), null);
  return stored ? sum(stored) : null;
}

function summarize(state: State, topic: TopicState, sizes: Known<ReplicaSizes>, targets: Targets): TopicSummary {
  return {
    name: topic.name,
    internal: isInternalTopic(topic),
    partitionCount: topic.partitions.length,
    replicationFactor: topic.replicationFactor ?? null,
    bytes: storedBytes(sizes, topic),
    retention: retentionOf(state, topic),
    health: topicHealth(state, topic, targets.get(topic.name)),
  };
}

export async function listTopics(globs: Globs | undefined, { reader, read }: ShowContext): Promise<Listed> {
  const names = globs && [...(await read({ topicList: true })).topics.keys()].filter(globs.matches);
  const keys = [...SHOWN_KEYS, MIN_ISR, TIERED];
  const needs = { topics: names, everyOverride: !globs, topicKeys: keys, reassignments: true };
  const [state, sizes] = await Promise.all([read(needs), readSizes(reader.kafka, null)]);
  const targets = targetsByTopic(state.reassignments);
  const matches = [...existingTopics(state)].filter(({ name }) => globs?.matches(name) ?? true);
  const rows = matches.map((topic) => {
    const data = summarize(state, topic, sizes, targets);
    const amounts = { partitions: data.partitionCount, bytes: data.bytes };
    return { name: topic.name, data, cells: summaryCells(data), amounts };
  });
  return { rows, findings: [...topicGaps(state), ...gapsIn({ 'the sizes': sizes })] };
}

/** Kafka calls a value built in even when a broker's file sets it in coarser units, as with `log.retention.hours`. */
function configDetail(key: string, { value, source }: ConfigEntry, broker: BrokerState | null): ConfigDetail {
  const definition = TOPIC_CONFIGS.get(key);
  const coarser = COARSER_KEYS.get(definition?.brokerKey ?? '');
  if (source !== 'built-in' || !coarser) return { value, source };
  const inFile =
    value !== definition?.default || coarser.some(([name]) => broker?.described.get(name)?.source === 'static');
  return { value, source: inFile ? 'static' : source };
}

/** A partition that the group has no offset for counts in full. */
export function groupDetail(group: Group, topic: string, earliest: Offsets, latest: Offsets): GroupDetail {
  const { id, members, offsets } = group;
  const behind = (end: number, index: number): number => unreadIn(group, topic, index, earliest?.[index] ?? 0, end);
  return {
    id,
    members: members.filter((member) => member.topics.includes(topic)).length,
    lag: offsets.has(topic) && earliest && latest ? sum(latest.map(behind)) : null,
  };
}

function survival(state: State, { overrides, partitions }: TopicState): TopicDetail['survives'] {
  const minIsr = assuming(effectiveMinIsr(state, overrides), null);
  return {
    writes:
      minIsr === null
        ? null
        : Math.max(-1, least(partitions.map((partition) => writeMargin(state, partition, minIsr)))),
    data: Math.max(0, least(partitions.map(({ isr }) => isr.length)) - 1),
  };
}

async function readTopic(name: string, context: ShowContext): Promise<{ state: State; topic: TopicState }> {
  const problem = topicNameProblem(name);
  if (problem)
    fail('invalid-name', `"${name}" is not a valid topic name: ${problem}`, {
      hint: "Give one whole name, or a glob such as 'billing.*'",
    });
  const state = await context.read({ topics: [name], brokerConfigs: true, reassignments: true });
  const read = state.topics.get(name);
  if (read && !read.known) throw new KplanError([unreadable(`topic ${name}`, read)]);
  if (read?.value) return { state, topic: read.value };
  const meant = suggest(
    name,
    (await readAllTopics(context.reader.kafka)).items.map((topic) => topic.name),
  );
  fail('unknown-topic', `There is no topic ${name}`, {
    hint: meant
      ? `Did you mean ${meant}?`
      : '"kplan show" lists the topics. For another kind, write User:NAME, group:NAME, subject:NAME or connector:NAME',
  });
}

export async function describeTopic(name: string, context: ShowContext): Promise<Part> {
  const { reader } = context;
  const { state, topic } = await readTopic(name, context);
  const { partitions } = topic;
  // What a topic inherits depends on the broker that is asked, and a leader's answer is the one in force.
  const leader = partitions.find((partition) => partition.leader >= 0)?.leader;
  const ends = [
    { topic, at: 'earliest' },
    { topic, at: 'latest' },
  ] as const;
  const [offsets, sizes, groups, configs] = await Promise.all([
    partitions.every((partition) => partition.leader >= 0) ? readOffsets(reader.kafka, ends) : [LEADERLESS, LEADERLESS],
    readSizes(reader.kafka, [topic]),
    readGroups(reader.kafka),
    readTopicConfigs(leader === undefined ? reader.kafka : reader.kafka.via(leader), [name]),
  ]);
  const [earliest = null, latest = null] = offsets.map((read) => (read.known ? read.value : null));
  const targets = targetsByTopic(state.reassignments);
  const stored = assuming(partitionSizes(wholeSizes(topic, sizes), topic), null);
  const broker = assuming(state.brokers.get(leader ?? -1), null);
  const described = [...(assuming(configs.get(name), null) ?? [])].sort(([left], [right]) => byText(left, right));
  const detail: TopicDetail = {
    ...summarize(state, topic, sizes, targets),
    id: topic.id ?? null,
    records: earliest && latest ? sum(latest) - sum(earliest) : null,
    survives: survival(state, topic),
    partitions: partitions.map(({ leader, replicas, isr }, partition) => ({
      partition,
      leader: leader < 0 ? null : leader,
      replicas,
      isr: leader < 0 ? [] : isr,
      movingTo: targets.get(name)?.get(partition),
      earliest: earliest?.[partition] ?? null,
      latest: latest?.[partition] ?? null,
      bytes: stored?.[partition] ?? null,
    })),
    groups: (groupsByTopic(groups).get(name) ?? []).map((group) => groupDetail(group, name, earliest, latest)),
    config:
      described.length === 0
        ? null
        : Object.fromEntries(described.map(([key, entry]) => [key, configDetail(key, entry, broker)])),
  };
  const findings = gapsIn({
    'its config': configs.get(name),
    'its offsets': offsets.find((read) => !read.known),
    'its size': wholeSizes(topic, sizes),
    'every consumer group': groups.complete,
  });
  return { ...detailPart(detail), findings };
}
