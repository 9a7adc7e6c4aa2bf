import { type Group, liveMembers, unreadIn } from '../../../backends/kafka/groups/read.ts';
import { assuming, type Known, known, UNREAD } from '../../../core/known.ts';
import type { Impact } from '../../../core/plan.ts';
import { roughBytes } from '../../../core/units.ts';
import { byText, count, digits, sum } from '../../../core/words.ts';
import type { Cut } from '../retention.ts';
import { wholeSizes } from '../sizes.ts';
import type { TopicState } from '../state.ts';
import { proven, type TopicContents } from './risk.ts';

const GROUPS_SHOWN = 10;

/** The offsets of one partition: records from `start` up to `end` are at risk, and the log goes on to `latest`. */
interface Range {
  readonly start: number;
  readonly end: number;
  readonly latest: number;
}

export interface Exposure {
  readonly records: number;
  /** Such as "1,204 of 1,410 records (about 4.1 GiB)". */
  readonly amount: string;
  readonly details: string[];
  /** Those of the details that tell what could not be seen. */
  readonly doubts: string[];
  readonly impact: Impact;
}

/** The offset that a search by time found, where -1 stands for the end of the log. */
function offsetAt(found: readonly number[], partition: number, latest: number): number {
  const offset = found[partition] ?? -1;
  return offset < 0 ? latest : offset;
}

/** For each partition, the records that a week like the last would add, and those that expire by age meanwhile. */
function weekAhead({
  earliest,
  latest,
  recent = UNREAD,
  boundaryAhead,
}: TopicContents): Known<[added: number, expired: number][]> {
  if (!earliest.known) return earliest;
  if (!latest.known) return latest;
  if (!recent.known) return recent;
  if (boundaryAhead && !boundaryAhead.known) return boundaryAhead;
  return known(
    latest.value.map((last, partition) => [
      last - offsetAt(recent.value, partition, last),
      boundaryAhead ? offsetAt(boundaryAhead.value, partition, last) - (earliest.value[partition] ?? 0) : 0,
    ]),
  );
}

function rangesAtRisk(
  contents: TopicContents,
  { by, limit }: Pick<Cut, 'by' | 'limit'>,
  ahead: boolean,
): Known<Range[]> {
  const { earliest, latest, sizes, doubt } = contents;
  const boundary = by !== 'age' ? latest : ahead ? (contents.boundaryAhead ?? UNREAD) : contents.boundary;
  const week = by === 'size' && ahead ? weekAhead(contents) : known([]);
  if (!earliest.known) return doubt ?? earliest;
  if (!latest.known) return doubt ?? latest;
  if (!boundary.known) return boundary;
  if (!week.known) return week;
  if (by === 'size' && !sizes.known) return sizes;
  return known(
    earliest.value.map((start, partition) => {
      const last = latest.value[partition] ?? start;
      const size = assuming(sizes, [])[partition] ?? 0;
      const [added, expired] = week.value[partition] ?? [0, 0];
      // Kafka tells no sizes by offset, so records are taken to be equally large.
      const excess = size > 0 ? Math.ceil(last - start + added - ((last - start) * limit) / size) : 0;
      const end = by === 'size' ? start + (excess > expired ? excess : 0) : offsetAt(boundary.value, partition, last);
      return { start, end: Math.max(start, Math.min(end, last)), latest: last };
    }),
  );
}

/** When the first records go under a cut that takes none at once, in words. */
export function onsetOf(contents: TopicContents, { by, limit }: Pick<Cut, 'by' | 'limit'>): string {
  if (by === 'age') {
    const times = assuming(contents.firstTimes, []).filter((time) => time >= 0);
    const first = times.reduce((least, time) => Math.min(least, time), Infinity);
    if (first === Infinity) return 'within a week';
    return `from ${new Date(first + limit).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  }
  const weeks = assuming(weekAhead(contents), []).map(([added, expired], partition) => {
    const [start = 0, last = 0, size = 0] = [contents.earliest, contents.latest, contents.sizes].map(
      (read) => assuming(read, [])[partition],
    );
    return added > expired && size > 0 ? ((limit / size - 1) * (last - start)) / (added - expired) : 1;
  });
  const days = Math.max(1, Math.ceil(7 * weeks.reduce((least, share) => Math.min(least, share), 1)));
  return `within about ${count(days, 'day')}, if the topic grows as it did last week`;
}

/** A partition without a committed offset counts as unread. */
function unreadBy(group: Group, topic: string, ranges: readonly Range[]): number {
  return sum(ranges.map(({ start, end }, partition) => unreadIn(group, topic, partition, start, end)));
}

function groupLine(group: Group, topic: string, unread: number): string {
  const uncommitted = !group.offsets.has(topic) && liveMembers(group, topic) > 0;
  return uncommitted
    ? `Group ${group.id} is consuming and has committed nothing, so it may not have read any of them`
    : `Group ${group.id} has not read ${digits(unread)} of them`;
}

/** How many records and bytes a cut reaches, now or a week `ahead`, and which groups have yet to read them. */
export function exposureOf(
  topic: TopicState,
  contents: TopicContents,
  cut: Pick<Cut, 'by' | 'limit'>,
  ahead = false,
): Known<Exposure> {
  const read = rangesAtRisk(contents, cut, ahead);
  if (!read.known) return read;
  const ranges = read.value;
  const records = sum(ranges.map(({ start, end }) => end - start));
  const proof = proven(contents, true);
  if (records === 0 && !proof.known) return proof;
  const total = sum(ranges.map(({ start, latest }) => latest - start));
  const share = ({ start, end, latest }: Range): number => (end - start) / (latest - start || 1);
  const sizes = wholeSizes(topic, contents.sizes);
  const bytes = sizes.known
    ? Math.round(sum(ranges.map((range, partition) => share(range) * (sizes.value[partition] ?? 0))))
    : undefined;
  const behind = contents.groups.items
    .map((group) => ({ group, unread: unreadBy(group, topic.name, ranges) }))
    .filter(({ unread }) => unread > 0)
    .sort((left, right) => right.unread - left.unread || byText(left.group.id, right.group.id));

  const details = behind.slice(0, GROUPS_SHOWN).map(({ group, unread }) => groupLine(group, topic.name, unread));
  if (behind.length > GROUPS_SHOWN)
    details.push(`${count(behind.length - GROUPS_SHOWN, 'more group has', 'more groups have')} not read some of them`);
  const doubts: string[] = [];
  if (!contents.groups.complete.known)
    doubts.push(`There may be groups that cannot be seen: ${contents.groups.complete.detail}`);
  if (contents.doubt) doubts.push(`There may be more records: ${contents.doubt.detail}`);
  if (!sizes.known) doubts.push(`Their size is not known: ${sizes.detail}`);
  const size = bytes === undefined || total === 0 ? '' : ` (about ${roughBytes(bytes)})`;
  const amount = `${records === total ? '' : `${digits(records)} of `}${count(total, 'record')}${size}`;
  const [groups, unread] = [behind.map(({ group }) => group.id), behind.map((each) => each.unread)];
  const impact = { records, bytes, groups, ...(behind.length > 0 && { unread }) };
  return known({ records, amount, details: [...details, ...doubts], doubts, impact });
}
