import type { Group } from '../model/cluster.ts';
import { ifKnown, type Known, known } from '../model/known.ts';
import type { Impact } from '../model/plan.ts';
import type { Cut } from '../model/retention.ts';
import { type Holdings, liveMembers, sum } from '../model/risk.ts';
import type { TopicState } from '../model/state.ts';
import { roughBytes } from '../model/units.ts';
import { byText, count, digits } from '../model/words.ts';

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
  readonly impact: Impact;
}

export function isTiered(topic: TopicState): boolean {
  return ifKnown(topic.overrides)?.get('remote.storage.enable') === 'true';
}

function rangesAtRisk(holdings: Holdings, { by, limit }: Pick<Cut, 'by' | 'limit'>): Known<Range[]> {
  const { earliest, latest, boundary, sizes } = holdings;
  if (!earliest.known) return earliest;
  if (!latest.known) return latest;
  if (!boundary.known) return boundary;
  if (by === 'size' && !sizes.known && sum(latest.value) > sum(earliest.value)) return sizes;
  return known(
    earliest.value.map((start, partition) => {
      const last = latest.value[partition] ?? start;
      const size = ifKnown(sizes)?.[partition] ?? 0;
      const cutoff = boundary.value[partition] ?? -1;
      // Kafka tells no sizes by offset, so records are taken to be equally large.
      const bySize = start + (size > limit ? Math.ceil(((last - start) * (size - limit)) / size) : 0);
      const end = by === 'size' ? bySize : cutoff < 0 ? last : cutoff;
      return { start, end: Math.max(start, Math.min(end, last)), latest: last };
    }),
  );
}

/** A partition without a committed offset counts as unread. */
function unreadBy(group: Group, topic: string, ranges: readonly Range[]): number {
  const committed = group.offsets.get(topic);
  return sum(
    ranges.map(({ start, end }, partition) => Math.max(0, end - Math.max(start, committed?.get(partition) ?? start))),
  );
}

function groupLine(group: Group, topic: string, unread: number): string {
  const uncommitted = !group.offsets.has(topic) && liveMembers(group, topic) > 0;
  return uncommitted
    ? `group ${group.id} is consuming and has committed nothing, so it may not have read any of them`
    : `group ${group.id} has not read ${digits(unread)} of them`;
}

/** How many records and bytes a cut reaches, and which groups have yet to read them. */
export function exposureOf(topic: TopicState, holdings: Holdings, cut: Pick<Cut, 'by' | 'limit'>): Known<Exposure> {
  const read = rangesAtRisk(holdings, cut);
  if (!read.known) return read;
  const ranges = read.value;
  const records = sum(ranges.map(({ start, end }) => end - start));
  const total = sum(ranges.map(({ start, latest }) => latest - start));
  const share = ({ start, end, latest }: Range): number => (end - start) / (latest - start || 1);
  const sizes = ifKnown(holdings.sizes);
  const bytes = sizes && Math.round(sum(ranges.map((range, partition) => share(range) * (sizes[partition] ?? 0))));
  const behind = holdings.groups.items
    .map((group) => ({ group, unread: unreadBy(group, topic.name, ranges) }))
    .filter(({ unread }) => unread > 0)
    .sort((left, right) => right.unread - left.unread || byText(left.group.id, right.group.id));

  const details = behind.slice(0, GROUPS_SHOWN).map(({ group, unread }) => groupLine(group, topic.name, unread));
  if (behind.length > GROUPS_SHOWN)
    details.push(`${count(behind.length - GROUPS_SHOWN, 'more group has', 'more groups have')} not read some of them`);
  if (!holdings.groups.complete.known)
    details.push(`there may be groups that cannot be seen: ${holdings.groups.complete.detail}`);
  if (!holdings.sizes.known) details.push(`their size is not known: ${holdings.sizes.detail}`);
  const size = bytes === undefined ? '' : ` (about ${roughBytes(bytes)}${isTiered(topic) ? ', local only' : ''})`;
  const amount = `${records === total ? '' : `${digits(records)} of `}${count(total, 'record')}${size}`;
  return known({ records, amount, details, impact: { records, bytes, groups: behind.map(({ group }) => group.id) } });
}
