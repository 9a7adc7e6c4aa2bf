// What a change to a connector costs: a pipeline that stops, and records that are delivered again or never.

import { isDeepStrictEqual } from 'node:util';
import type { ClusterReader } from '../../core/backend.ts';
import type { CheckContext, Measuring } from '../../core/check.ts';
import { about, fieldAt } from '../../core/fields.ts';
import { blocked, error } from '../../core/finding.ts';
import { listAt } from '../../core/group-by.ts';
import { assuming, type Known, known, mapKnown, surely, type Unknown } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { count, listOf, sum } from '../../core/words.ts';
import {
  CLASS,
  type Connector,
  classAlias,
  existingConnector,
  existingConnectors,
  idOf,
  placeOf,
  TASKS,
} from './connector.ts';
import { GROUP_OVERRIDE, groupOf, isSink, topicNames, topicPrefix, topicsUsed } from './flows.ts';
import { type Locate, measurePositions, RESET_OVERRIDE, type SinkPosition, startsAtEnd } from './positions.ts';
import { GET_OFFSETS } from './routes.ts';
import { changed, predecessor } from './view.ts';

const HOUR_MS = 3_600_000;

/** A connector with the topics that its records flow through. */
interface Pipeline extends Connector {
  readonly topics: readonly string[];
}

/** A loss to judge once these topics have been measured. */
interface Risk {
  readonly topics: readonly string[];
  judge(locate: Locate): Finding[];
}

function roughly(ms: number): string {
  if (ms >= 48 * HOUR_MS) return count(Math.floor(ms / 24 / HOUR_MS), 'day');
  return ms >= 2 * HOUR_MS ? count(Math.floor(ms / HOUR_MS), 'hour') : count(Math.floor(ms / 60_000), 'minute');
}

function lagLine(topic: string, position: Known<SinkPosition>): string {
  if (!position.known) return `The lag on topic ${topic} cannot be measured: ${position.detail}`;
  const { lag, keptMs, isCapped } = position.value;
  const byTime =
    keptMs === undefined ? undefined : keptMs < 60_000 ? 'at any time' : `in ${roughly(keptMs)} at the earliest`;
  const limits = [byTime, isCapped && 'once the topic reaches retention.bytes'].filter(Boolean).join(', or ');
  const expiry = limits && `, and retention deletes ${lag > 0 ? 'the oldest' : 'new records'} ${limits}`;
  return `It has ${count(lag, 'record')} of topic ${topic} left to deliver${expiry}`;
}

function stopRisk(change: Change, was: Pipeline, topics: readonly string[], detail: string, message: string): Risk {
  const measured = isSink(was) ? topics : [];
  const judge = (locate: Locate): Finding[] => {
    const positions = measured.map((topic) => locate(was, topic));
    const records = sum(positions.map((position) => assuming(position, null)?.lag ?? 0));
    const impact =
      measured.length > 0 && positions.every(({ known }) => known) ? { records, groups: [groupOf(was)] } : undefined;
    const details = measured.map((topic) => lagLine(topic, locate(was, topic)));
    return [
      blocked('pipeline-stop', change.name, detail, message, { ...about(change), details, gist: [message], impact }),
    ];
  };
  return { topics: measured, judge };
}

function stopRisks(change: Change, was: Pipeline, will: Pipeline | undefined): Risk[] {
  const work = isSink(was) ? 'delivering' : 'writing';
  const flow = `${work} ${was.topics.length > 0 ? `${isSink(was) ? '' : 'to '}${listOf(was.topics)}` : 'records'}`;
  if (!will) return [stopRisk(change, was, was.topics, 'delete', `The connector is deleted, and stops ${flow}`)];
  const lost = was.topics.filter((topic) => isSink(was) !== isSink(will) || !will.topics.includes(topic));
  const history = isSink(was) ? '' : ', and a new topic does not get what it wrote so far';
  const halts = will.state !== 'running' && will.state !== was.state && !['paused', 'stopped'].includes(was.state);
  return [
    ...(halts
      ? [stopRisk(change, was, was.topics, `state=${will.state}`, `The connector is ${will.state}, and stops ${flow}`)]
      : []),
    ...(lost.length > 0
      ? [stopRisk(change, was, lost, `drop=${lost}`, `The connector loses ${listOf(lost)}${history}`)]
      : []),
  ];
}

/** The loss of records that a sink delivers again or never, given their number in each topic. */
function misdelivery(
  code: 'replay' | 'skip',
  change: Change,
  detail: string,
  counts: readonly [string, Known<number>][],
  hint: string,
): Finding[] {
  const lines = counts.flatMap(([topic, read]) => {
    if (!read.known) return [`The records of topic ${topic} cannot be counted: ${read.detail}`];
    return read.value > 0 ? [`This affects ${count(read.value, 'record')} of topic ${topic}`] : [];
  });
  if (lines.length === 0) return [];
  const records = counts.every(([, read]) => read.known) ? sum(counts.map(([, read]) => assuming(read, 0))) : undefined;
  const say = (amount: string): string =>
    code === 'replay' ? `The sink could deliver ${amount} again` : `The sink could pass over ${amount}`;
  const message = say(records === undefined ? 'stored records' : count(records, 'record'));
  const rest = {
    details: lines,
    gist: [say('stored records')],
    hint,
    impact: records === undefined ? undefined : { records },
  };
  return [blocked(code, change.name, detail, message, { ...about(change), ...rest })];
}

/** How far the first position is ahead of the second. */
function recordsAhead(first: Known<SinkPosition>, second: Known<SinkPosition>): Known<number> {
  if (!first.known || !second.known) return (first.known ? second : first) as Unknown;
  return known(sum(first.value.next.map((next, partition) => Math.max(0, next - (second.value.next[partition] ?? 0)))));
}

/** A sink that carries on another's work from the offsets of a different group. */
function regrouped(change: Change, was: Pipeline, will: Pipeline, hint: string): Risk {
  const topics = groupOf(was) === groupOf(will) ? [] : will.topics.filter((topic) => was.topics.includes(topic));
  const detail = `group=${groupOf(was)}..${groupOf(will)}`;
  const replayed = (topic: string, locate: Locate): Known<number> => {
    const [from, to] = [locate(was, topic), locate(will, topic)];
    // A sink delivers for a minute before its first commit.
    const isUncommitted = was.state === 'running' && surely(from, ({ hasOffsets, lag }) => !hasOffsets && lag > 0);
    return isUncommitted ? mapKnown(to, ({ lag }) => lag) : recordsAhead(from, to);
  };
  // The workers do not tell their own auto.offset.reset, so a sink that sets none may also start at the end.
  const isOpen = !will.config.has(RESET_OVERRIDE);
  const latest = isOpen ? { ...will, config: new Map(will.config).set(RESET_OVERRIDE, 'latest') } : will;
  const skipHint = isOpen ? `${hint}. Unless it sets ${RESET_OVERRIDE}, the workers may start it at the end` : hint;
  const judge = (locate: Locate): Finding[] => [
    ...misdelivery(
      'replay',
      change,
      detail,
      topics.map((topic) => [topic, replayed(topic, locate)]),
      hint,
    ),
    ...misdelivery(
      'skip',
      change,
      detail,
      topics.map((topic) => [topic, recordsAhead(locate(latest, topic), locate(was, topic))]),
      skipHint,
    ),
  ];
  return { topics, judge };
}

/** The old connector of a rename is gone, so nothing is copied. A sink's group outlives it, and tells how far it got. */
function orphanedSink(change: Change, oldName: string, will: Pipeline): Risk {
  const hint = `To go on where ${oldName} stopped, set consumer.override.group.id to its group`;
  const { topics, judge } = regrouped(change, { ...will, name: oldName, state: 'stopped' }, will, hint);
  return { topics, judge: (locate) => judge(locate).filter(({ code }) => code === 'replay') };
}

/** A sink that starts at the end passes over what is stored wherever its group has no offset when its tasks start. */
function lateStart(change: Change, was: Pipeline | undefined, will: Pipeline, isRename: boolean): Risk {
  // A rename copies the old group's offsets. Any other change of group is judged by `regrouped`.
  const keepsOffsets = was !== undefined && (isRename || groupOf(was) === groupOf(will));
  const isFirstStart = keepsOffsets && (!startsAtEnd(was) || (was.state === 'stopped' && will.state !== 'stopped'));
  const topics = startsAtEnd(will) ? will.topics.filter((topic) => isFirstStart || !was?.topics.includes(topic)) : [];
  const sink = keepsOffsets ? { ...will, config: new Map(will.config).set(GROUP_OVERRIDE, groupOf(was)) } : will;
  const hint = `To deliver them, set ${RESET_OVERRIDE} to earliest`;
  const judge = (locate: Locate): Finding[] => {
    const counts = topics.map((topic): [string, Known<number>] => [
      topic,
      mapKnown(locate(sink, topic), ({ passedOver }) => passedOver),
    ]);
    return misdelivery('skip', change, `latest=${topics}`, counts, hint);
  };
  return { topics, judge };
}

/** Only its plugin knows what a source's offsets mean, so the records in its topics stand in for a count. */
function rewritten(change: Change, will: Pipeline, detail: string, whose: string, hint: string): Risk {
  const message = `The source may write every record again, since it does not go on from the offsets of ${whose}`;
  const judge = (locate: Locate): Finding[] => {
    const details = will.topics.flatMap((topic) => {
      const position = locate(will, topic);
      return position.known ? `Topic ${topic} holds ${count(position.value.stored, 'record')}` : [];
    });
    return [blocked('replay', change.name, detail, message, { ...about(change), details, hint })];
  };
  return { topics: will.topics, judge };
}

/** The old source of a rename is gone, and its offsets cannot be read. Empty topics show that it never ran here. */
function orphanedSource(change: Change, oldName: string, will: Pipeline): Risk {
  const hint = `Its offsets outlive it. To carry them over, first create ${oldName} again with "state: stopped"`;
  const { topics, judge } = rewritten(change, will, `from=${oldName}`, `${oldName}, which is gone`, hint);
  const isUnwritten = (locate: Locate): boolean =>
    (topics.length > 0 || topicPrefix(will) !== undefined) &&
    topics.every((topic) => surely(locate(will, topic), ({ stored }) => stored === 0));
  return { topics, judge: (locate) => (isUnwritten(locate) ? [] : judge(locate)) };
}

/** A rename that was cut short may have copied them. A source that was applied before has left its own. */
async function hasOwnOffsets(change: Change, reader: ClusterReader, state: State): Promise<boolean> {
  const { connect, name } = placeOf(change);
  if (!existingConnector(state, connect, name))
    return surely(state.past, ({ history }) => history.declarationsOf(change, { attempted: false }).length > 0);
  const read = await reader.connect?.get(connect)?.read(GET_OFFSETS, { params: { name } });
  return surely(read, (text) => /"offset"\s*:\s*\{/.test(text));
}

const unmeasured = (finding: Finding): Risk => ({ topics: [], judge: () => [finding] });

function misdeliveries(change: Change, was: Pipeline | undefined, twin: Pipeline | undefined, will: Pipeline): Risk[] {
  const isRename = change.action === 'create' && was !== undefined;
  if (isRename && isSink(was) !== isSink(will))
    return [unmeasured(error('rename', 'A sink and a source cannot take over each other’s offsets', about(change)))];
  const hint = !twin
    ? 'To keep its place, leave its group and class as they are'
    : twin.connect === will.connect
      ? `If it takes the place of ${twin.name}, add "renamedFrom: ${twin.name}" to carry the offsets over`
      : 'Offsets are not carried from one Connect cluster to another';
  const earlier = was ?? twin;
  if (isSink(will))
    return [
      ...(earlier && !isRename ? [regrouped(change, earlier, will, hint)] : []),
      lateStart(change, earlier, will, isRename),
    ];
  if (!earlier || isSink(earlier) || (was && classAlias(was.config) === classAlias(will.config))) return [];
  const [detail, whose] = was
    ? [`class=${will.config.get(CLASS)}`, 'its former class']
    : [`from=${earlier.name}`, idOf(earlier)];
  return [rewritten(change, will, detail, whose, hint)];
}

const workOf = ({ config }: Connector): Map<string, string> =>
  new Map([...config].filter(([key]) => key !== CLASS && key !== TASKS));

export async function connectorLosses(
  context: CheckContext,
  own: readonly Change[],
  { reader, now }: Measuring,
): Promise<Finding[]> {
  const { kinds, desired, before, planned = own } = context;
  const involved = own.flatMap((change) =>
    [predecessor(before, change) ?? [], change.action === 'delete' ? [] : changed(before, change)].flat(),
  );
  const topicList = involved.some(({ config }) => config.has('topics.regex') || config.has('topic.prefix'));
  const listed = reader ? await kinds.read(reader, { topicList }, before) : before;
  const names = topicNames(listed);
  const pipeline = (connector: Connector): Pipeline => ({
    ...connector,
    topics: topicsUsed(connector, names)[isSink(connector) ? 'Read' : 'Write'],
  });
  const deleted = new Set(
    planned.flatMap(({ kind, action, id }) => (kind === 'connector' && action === 'delete' ? [id] : [])),
  );
  const existing = existingConnectors(before).map(pipeline);
  const flowsOf = ({ config, topics }: Pipeline): string[] =>
    (topics.length > 0 ? topics : [null]).map((topic) => JSON.stringify([classAlias(config), topic]));
  const byFlow = new Map<string, number[]>();
  for (const [place, other] of existing.entries()) for (const flow of flowsOf(other)) listAt(byFlow, flow).push(place);
  /** The connector that a new one plainly replaces or repeats. They share a class and a topic, or have no topics. */
  const twinOf = (will: Pipeline): Pipeline | undefined =>
    [...new Set(flowsOf(will).flatMap((flow) => byFlow.get(flow) ?? []))]
      .sort((left, right) => left - right)
      .map((place) => existing[place] as Pipeline)
      .find(
        (other) =>
          deleted.has(idOf(other)) || other.name === will.name || isDeepStrictEqual(workOf(other), workOf(will)),
      );
  const risksOf = async (change: Change): Promise<Risk[]> => {
    const live = predecessor(before, change);
    const was = live && pipeline(live);
    if (change.action === 'delete') return was ? stopRisks(change, was, undefined) : [];
    const will = pipeline(changed(before, change));
    if (was) return [...stopRisks(change, was, will), ...misdeliveries(change, was, undefined, will)];
    const begunFrom = fieldAt(change, 'renamedFrom')?.after;
    const oldName = begunFrom ?? desired?.connectors.get(change.name)?.renamedFrom?.value;
    const twin = begunFrom ? undefined : twinOf(will);
    const others = misdeliveries(change, undefined, twin, will);
    if (!reader || !oldName || twin) return others;
    if (isSink(will)) return [orphanedSink(change, oldName, will), ...others];
    return (await hasOwnOffsets(change, reader, before)) ? others : [orphanedSource(change, oldName, will), ...others];
  };
  const risks = (await Promise.all(own.map(risksOf))).flat();
  const topics = risks.flatMap((risk) => risk.topics);
  const state = reader ? await kinds.read(reader, { topics }, listed) : before;
  const locate = await measurePositions(reader, state, topics, now);
  return risks.flatMap(({ judge }) => judge(locate));
}
