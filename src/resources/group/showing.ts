import { type Group, readGroups, unreadIn } from '../../backends/kafka/groups/read.ts';
import type { Globs } from '../../core/desired.ts';
import { fail, gapsIn, KplanError, unreadable } from '../../core/finding.ts';
import { assuming, UNREAD } from '../../core/known.ts';
import type { Finding } from '../../core/plan.ts';
import {
  type CatalogContext,
  type Catalogued,
  type Cells,
  type Listed,
  type Part,
  type ShowContext,
  type Showing,
  shownNumber,
  type Table,
} from '../../core/showing.ts';
import { byText, digits, listOf, sortedByKey, sum } from '../../core/words.ts';
import { formatConfigValue } from '../config/index.ts';
import { unknownGroupHint } from './offsets.ts';
import type { LogBounds } from './state.ts';

interface ShownPartition {
  readonly topic: string;
  readonly partition: number;
  /** For a share group, its start offset. Null where it has none. */
  readonly offset: number | null;
  readonly latest: number | null;
  readonly lag: number | null;
}

interface GroupSummary {
  /** classic, consumer, share or streams. */
  readonly type: string;
  readonly memberCount: number;
  readonly topics: readonly string[];
  /** Over the topics that it has offsets on. */
  readonly lag: number | null;
}

export interface ShownGroup extends GroupSummary {
  readonly members: Group['members'];
  readonly partitions: readonly ShownPartition[];
  readonly config: Readonly<Record<string, string | null>> | null;
}

declare module '../../core/showing.ts' {
  interface Shown {
    readonly group?: ShownGroup & About & { readonly name: string };
    readonly groups?: readonly (GroupSummary & About & { readonly name: string })[];
  }
}

function partitionsOf(group: Group, topic: string, log: LogBounds | null): ShownPartition[] {
  const committed = group.offsets.get(topic);
  return [...(log?.latest.keys() ?? committed?.keys() ?? [])].map((partition) => {
    const latest = log?.latest[partition] ?? null;
    // Before Kafka 4.2, nothing tells how far a share group has read.
    const isTold = group.type !== 'share' || !committed?.has(partition) || group.lags?.get(topic)?.has(partition);
    const lag =
      latest !== null && isTold ? unreadIn(group, topic, partition, log?.earliest[partition] ?? 0, latest) : null;
    return { topic, partition, offset: committed?.get(partition) ?? null, latest, lag };
  });
}

interface Measured {
  readonly name: string;
  readonly summary: GroupSummary;
  readonly partitions: ShownPartition[];
}

async function measure(
  groups: readonly Group[],
  { read }: ShowContext,
): Promise<{ measured: Measured[]; findings: Finding[] }> {
  const { logs } = await read({
    logs: groups.flatMap(({ offsets }) => Array.from(offsets.keys(), (topic) => ({ topic }))),
  });
  const measured = groups.map((group) => {
    const { id, type, members, offsets } = group;
    const partitions = [...offsets.keys()]
      .sort(byText)
      .flatMap((topic) => partitionsOf(group, topic, assuming(logs.get(topic), null)));
    const lags = partitions.flatMap(({ lag }) => lag ?? []);
    const topics = [...new Set([...offsets.keys(), ...members.flatMap((member) => member.topics)])].sort(byText);
    const lag = lags.length > 0 && lags.length === partitions.length ? sum(lags) : null;
    return { name: id, partitions, summary: { type, memberCount: members.length, topics, lag } };
  });
  return { measured, findings: gapsIn({ 'the offsets of every topic': [...logs.values()].find((log) => !log.known) }) };
}

function cellsOf({ type, memberCount, topics, lag }: GroupSummary): Cells {
  return { Type: type, Members: digits(memberCount), Lag: shownNumber(lag), Topics: listOf(topics) };
}

async function list(globs: Globs | undefined, context: ShowContext): Promise<Listed> {
  const { items, complete } = await readGroups(context.reader.kafka);
  const { measured, findings } = await measure(
    items.filter(({ id }) => globs?.matches(id) ?? true),
    context,
  );
  const rows = measured.map(({ name, summary }) => ({
    name,
    data: summary,
    cells: cellsOf(summary),
    amounts: { members: summary.memberCount },
  }));
  return { rows, findings: [...gapsIn({ 'every consumer group': complete }), ...findings] };
}

function tablesOf({ members, partitions, config }: ShownGroup): Table[] {
  const tables = [
    {
      headings: ['Member', 'Host', 'Topics'],
      rows: members.map(({ clientId = '', clientHost = '', topics }) => [clientId, clientHost, listOf(topics)]),
    },
    {
      headings: ['Partition', 'Offset', 'End', 'Lag'],
      rows: partitions.map(({ topic, partition, offset, latest, lag }) => [
        `${topic}-${partition}`,
        offset === null ? 'none' : digits(offset),
        shownNumber(latest),
        shownNumber(lag),
      ]),
    },
    {
      headings: ['Config', 'Value'],
      rows: Object.entries(config ?? {}).map(([key, value]) => [key, formatConfigValue(key, value ?? '')]),
    },
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

async function describe(name: string, context: ShowContext): Promise<Part> {
  const state = await context.read({ groups: [name], groupConfigs: [name] });
  const [live = UNREAD, described = UNREAD] = [state.groups.get(name), state.groupConfigs.get(name)];
  if (!live.known) throw new KplanError([unreadable(`group ${name}`, live)]);
  const own = described.known ? sortedByKey(described.value.own) : undefined;
  if (!live.value && !own?.length)
    fail('unknown-group', `There is no group ${name}`, { hint: unknownGroupHint(name, state.groupIds) });
  const group = live.value ?? { id: name, type: 'not created', members: [], offsets: new Map() };
  const { measured, findings } = await measure([group], context);
  const { summary, partitions } = measured[0] as Measured;
  const data: ShownGroup = {
    ...summary,
    members: group.members,
    partitions,
    config: own ? Object.fromEntries(own) : null,
  };
  const gap = described.known || described.why === 'unsupported' ? undefined : described;
  return {
    data,
    facts: cellsOf(summary),
    sections: tablesOf(data),
    findings: [...findings, ...gapsIn({ 'its config': gap })],
  };
}

async function catalog({ desired, live }: CatalogContext): Promise<Catalogued> {
  const declared = [...desired.groups.values()].filter(({ deleted }) => !deleted);
  const facts = declared.map(({ name, start }) => {
    const cells = { Start: listOf(Array.from(start, ([topic, { value }]) => `${topic} at ${value}`)) };
    return { noun: 'group', name, listed: true, cells } as const;
  });
  if (!live || declared.length === 0) return { facts };
  const reads = [...(await live.read({ groups: declared.map(({ name }) => name) })).groups.values()];
  const { measured, findings } = await measure(
    reads.flatMap((read) => assuming(read, null) ?? []),
    live,
  );
  return {
    facts: [...facts, ...measured.map(({ name, summary }) => ({ noun: 'group', name, cells: cellsOf(summary) }))],
    findings: [...gapsIn({ 'every declared group': reads.find((read) => !read.known) }), ...findings],
  };
}

export const GROUP_SHOWING: Showing = { showable: { noun: 'group', plural: 'groups', describe, list }, catalog };
