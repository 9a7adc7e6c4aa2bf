import { blocked, warning, withDetail } from '../../../core/finding.ts';
import { assuming, possibly, type Unknown, unknown } from '../../../core/known.ts';
import type { Finding } from '../../../core/plan.ts';
import { WEEK_MS } from '../../../core/units.ts';
import { listOf } from '../../../core/words.ts';
import { CONFIG, shiftDetail, shiftWords } from '../../config/index.ts';
import { effectiveValues, unseenDefaults } from '../effective.ts';
import { type Cut, cutByBlindMove, cutsBetween, hasPolicy } from '../retention.ts';
import { brokersWithNewRole } from '../routes.ts';
import { isTiered } from '../sizes.ts';
import type { Touched } from '../touched.ts';
import { exposureOf, onsetOf } from './exposure.ts';
import { type Risk, type RiskCheck, recordsHeld, type TopicContents } from './risk.ts';

const REMOTE_SIZE = unknown('unsupported', 'Kafka tells only the local size of a tiered topic');
const OTHER_DEFAULT =
  'That is the default of the broker that takes over; an override on the topic would hold there too';
const OTHER_LIMITS = 'Its limits on writes are not known either, so writes that pass today may fail';

/** What Kafka does to the records. Without an amount, it is not known whether there are any. */
function effectOf({ key, before, after }: Cut, amount?: string): string {
  const records = amount ?? 'records';
  if (before === undefined || after === undefined) return `may remove ${records}`;
  if (key.startsWith('retention.')) return `${amount ? 'expires' : 'may expire'} ${records}`;
  if (key === 'delete.retention.ms') return `${amount ? 'drops' : 'may drop'} the tombstones among ${records}`;
  if (key === 'remote.storage.enable') return `${amount ? 'drops' : 'may drop'} the remote copy of ${records}`;
  if (key !== 'cleanup.policy') return `lets compaction remove ${records}`;
  const compacts = !hasPolicy(before, 'compact') && hasPolicy(after, 'compact');
  return compacts
    ? `lets compaction remove ${records}, and every one without a key`
    : `lets retention expire ${records}, kept for good until now`;
}

function judgeCut({ topic, about }: Touched, cut: Cut, contents: TopicContents): Finding {
  const subject = about(CONFIG.path(cut.key));
  const gap = cut.gap ?? (topic.overrides.known ? undefined : topic.overrides);
  const doubt = gap ? [`This assumes the worst, since a value is not known: ${gap.detail}`] : [];
  const block = (effect: string, details: string[], rest?: Pick<Finding, 'gist' | 'impact'>): Finding =>
    blocked('data-loss', topic.name, shiftDetail(cut), `${shiftWords(cut)} ${effect}`, {
      ...subject,
      details: [...details, ...doubt],
      ...rest,
    });
  const gistOf = (lines: string[]): string[] => [
    `${shiftWords(cut)} ${effectOf(cut, 'stored records')}`,
    ...lines,
    ...doubt,
  ];
  const unmeasured = ({ detail }: Unknown): Finding =>
    block(effectOf(cut), [`The number of records cannot be measured: ${detail}`]);
  if (isTiered(topic) && cut.by === 'size' && possibly(recordsHeld(contents), (records) => records > 0))
    return unmeasured(REMOTE_SIZE);
  const [now, ahead] = [exposureOf(topic, contents, cut), exposureOf(topic, contents, cut, true)];
  if (now.known && now.value.records > 0) {
    const { records, amount, details, doubts, impact } = now.value;
    const more = ahead.known && ahead.value.records > records ? ahead.value : undefined;
    const groups = listOf(more?.impact.groups?.map((id) => `group ${id}`) ?? []);
    const unread = groups && `, not yet all read by ${groups}`;
    const later = more ? [`The first records go at once, and up to ${more.amount} go within a week${unread}`] : [];
    const gist = gistOf([...doubts, ...(groups ? [`More records go within a week${unread}`] : [])]);
    return block(effectOf(cut, `up to ${amount}`), [...details, ...later], { gist, impact });
  }
  if (!ahead.known) return unmeasured(ahead);
  const { records, amount, details, doubts, impact } = ahead.value;
  if (records > 0) {
    const onset = onsetOf(contents, cut);
    return block(`${effectOf(cut, `up to ${amount}`)} within a week`, [`The first records go ${onset}`, ...details], {
      gist: gistOf(doubts),
      impact: { ...impact, onset },
    });
  }
  if (!now.known) return unmeasured(now);
  return warning(
    'data-loss',
    `${shiftWords(cut)} removes nothing that is stored now, at once or within a week`,
    subject,
  );
}

/** The age at which records expire anyway, which keeps a topic from growing into a size limit. */
function expiryAge({ after }: Touched): number | undefined {
  const ages = assuming(effectiveValues(after.state, after.overrides, 'retention.ms'), ['-1']).map(Number);
  return ages.every((age) => age >= 0) ? Math.max(...ages) : undefined;
}

function risksOf(touched: Touched): Risk[] {
  const { topic, next, before, after, keys, routes } = touched;
  const cuts = cutsBetween(before, after, keys, routes);
  const unseen = unseenDefaults(before.state, brokersWithNewRole(topic, next));
  const blind = unseen && cutByBlindMove(before, after, unseen);
  if (blind && !cuts.some(({ key, limit }) => key === blind.key && limit === 0)) cuts.push(blind);
  return cuts.map((cut) => ({
    topic,
    age: cut.by === 'age' ? cut.limit : cut.by === 'size' ? expiryAge(touched) : undefined,
    window: cut.by === 'size' ? WEEK_MS : undefined,
    judge(contents) {
      const finding = judgeCut(touched, cut, contents);
      const note = cut === blind ? OTHER_LIMITS : cut.from !== cut.to && OTHER_DEFAULT;
      return [note ? withDetail(finding, note) : finding];
    },
  }));
}

export const riskOfCuts: RiskCheck = (_, touched) => touched.flatMap(risksOf);
