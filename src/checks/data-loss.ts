import { CONFIG } from '../model/fields.ts';
import { blocked, warning } from '../model/finding.ts';
import { ifKnown, unknown } from '../model/known.ts';
import type { Finding } from '../model/plan.ts';
import { type Cut, cutsBetween, hasPolicy, keepsAlike, RETENTION_KEYS, type Route } from '../model/retention.ts';
import { type Holdings, type Risk, type RiskCheck, recordsHeld } from '../model/risk.ts';
import type { Touched } from '../model/touched.ts';
import { exposureOf, isTiered } from './exposure.ts';
import { shiftDetail, shiftWords } from './shift-words.ts';

const REMOTE_SIZE = unknown('unsupported', 'Kafka tells only the local size of a tiered topic');
const OTHER_DEFAULT = 'a broker that gets a replica has that default; an override on the topic would hold there too';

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

/** A replica that moves comes under the defaults of its new broker, which may keep less. */
function cutsByMoving({ topic, next, before, after }: Touched): Cut[] {
  if (next.partitions.every((partition, index) => partition === topic.partitions[index])) return [];
  if (keepsAlike(after)) return [];
  const ids = [...before.state.brokers.keys()];
  const routes = new Map<string, Route>();
  for (const [index, { replicas }] of topic.partitions.entries()) {
    for (const to of next.partitions[index]?.replicas.filter((id) => !replicas.includes(id)) ?? []) {
      for (const from of replicas) routes.set(`${from} ${to}`, [ids.indexOf(from), ids.indexOf(to)]);
    }
  }
  return cutsBetween(before, after, new Set(RETENTION_KEYS), [...routes.values()]).filter((cut) => !cut.gap);
}

function risksOf(touched: Touched): Risk[] {
  const direct = cutsBetween(touched.before, touched.after, touched.keys);
  const moved = cutsByMoving(touched).filter(
    ({ key, limit }) => !direct.some((cut) => cut.key === key && cut.limit <= limit),
  );
  return [...direct, ...moved].map((cut) => ({
    topic: touched.topic,
    age: cut.by === 'age' ? cut.limit : undefined,
    judge(holdings) {
      const finding = judgeCut(touched, cut, holdings);
      const details = moved.includes(cut) ? [OTHER_DEFAULT, ...(finding.details ?? [])] : finding.details;
      return [{ ...finding, details }];
    },
  }));
}

export const riskOfCuts: RiskCheck = (_, touched) => touched.flatMap(risksOf);
