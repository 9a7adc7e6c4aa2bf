import { CONFIG } from '../model/fields.ts';
import { blocked, warning } from '../model/finding.ts';
import { ifKnown, unknown } from '../model/known.ts';
import type { Finding } from '../model/plan.ts';
import { type Cut, cutsBetween, hasPolicy } from '../model/retention.ts';
import { type Holdings, type Risk, type RiskCheck, recordsHeld } from '../model/risk.ts';
import type { Touched } from '../model/touched.ts';
import { exposureOf, isTiered } from './exposure.ts';
import { shiftDetail, shiftWords } from './shift-words.ts';

const REMOTE_SIZE = unknown('unsupported', 'Kafka tells only the local size of a tiered topic');

/** What Kafka does to the records. */
function effectOf({ key, before, after }: Cut, records: string): string {
  if (before === undefined || after === undefined) return `may remove ${records}`;
  if (key.startsWith('retention.')) return `expires ${records}`;
  if (key === 'delete.retention.ms') return `drops the tombstones among ${records}`;
  if (key === 'remote.storage.enable') return `drops the remote copy of ${records}`;
  if (key !== 'cleanup.policy') return `lets compaction remove ${records}`;
  const compacts = !hasPolicy(before, 'compact') && hasPolicy(after, 'compact');
  return compacts
    ? `lets compaction remove ${records}, and every one without a key`
    : `lets retention expire ${records}, kept for good until now`;
}

function judgeCut({ topic, about }: Touched, cut: Cut, holdings: Holdings): Finding {
  const subject = about(CONFIG + cut.key);
  const block = (records: string, rest: Partial<Finding>): Finding =>
    blocked('data-loss', topic.name, shiftDetail(cut), `${shiftWords(cut)} ${effectOf(cut, records)}`, {
      ...subject,
      ...rest,
    });
  const sizeIsRemote = isTiered(topic) && cut.by === 'size' && ifKnown(recordsHeld(holdings)) !== 0;
  const exposure = sizeIsRemote ? REMOTE_SIZE : exposureOf(topic, holdings, cut);
  if (!exposure.known) return block('records', { details: [`how many cannot be measured: ${exposure.detail}`] });
  const { records, amount, details, impact } = exposure.value;
  if (records === 0) return warning('data-loss', `${shiftWords(cut)} removes nothing that is stored now`, subject);
  const gap = cut.gap ?? (topic.overrides.known ? undefined : topic.overrides);
  const doubt = gap ? [`this assumes the worst, since a value is not known: ${gap.detail}`] : [];
  return block(`up to ${amount}`, { details: [...details, ...doubt], impact });
}

export const riskOfCuts: RiskCheck = (_, touched) =>
  touched.flatMap((one) =>
    cutsBetween(one.before, one.after, one.keys).map(
      (cut): Risk => ({
        topic: one.topic,
        age: cut.by === 'age' ? cut.limit : undefined,
        judge: (holdings) => [judgeCut(one, cut, holdings)],
      }),
    ),
  );
