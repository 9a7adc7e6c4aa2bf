import { WEEK_MS } from '../../core/units.ts';
import {
  type Breakage,
  becomes,
  breaksUnder,
  type ConfigValues,
  falls,
  formatConfigValue,
  HARMLESS,
  type Harm,
  harms,
  type KeyVerdict,
  measureFalls,
} from '../config/index.ts';
import { hasPolicy } from './retention.ts';

const KIB = 1024;
const MIB = KIB * KIB;
const MINUTE = 60_000;

const BECOMES_COMPACTED: Harm = {
  loss: 'refused-writes',
  when: ({ before, after }) => !hasPolicy(before, 'compact') && hasPolicy(after, 'compact') !== false,
  effect: 'makes writes without a key fail',
  unwritten: 'keyless-writes',
};

function sizeLimit(key: string, what: string): Harm {
  return {
    loss: 'refused-writes',
    when: (shift) => falls(shift) && !(Number(shift.before) <= MIB + LOG_OVERHEAD && Number(shift.after) >= MIB),
    effect: `makes writes of larger ${what} fail`,
    unwritten: 'message-size',
    // The record of a group's members takes some hundred bytes for each.
    hitsOwnTopics: (after) => Number(after(key) ?? 0) < 64 * KIB,
  };
}

/** Kafka's default size limit is this much over 1 MiB. The Java producer's default counts the whole batch, and stops at 1 MiB. */
const LOG_OVERHEAD = 12;

/** A follower appends all that it fetched at once, and that too must fit in a segment. */
const FOLLOWER_FETCH = MIB;

function segmentSize(values: ConfigValues, worst: number): number {
  return Number(values('internal.segment.bytes') ?? values('segment.bytes') ?? worst);
}

const SEGMENT_UNDER_BATCH: Harm = {
  loss: 'refused-writes',
  when(_, beside) {
    const { before, after } = beside('max.message.bytes');
    const largestBatch = Math.min(Number(before ?? Infinity), Number(after ?? Infinity));
    const largestAppend = Math.max(largestBatch, FOLLOWER_FETCH);
    return measureFalls(beside, (values, worst) => Math.min(segmentSize(values, worst) + LOG_OVERHEAD, largestAppend));
  },
  effect: 'makes writes, and copies to followers, fail when they are larger than a segment',
};

const OUT_OF_FILES = 'starts new segments so often that a broker runs out of open files or memory maps, and stops';
const SEGMENT_SIZE: KeyVerdict = {
  harms: [SEGMENT_UNDER_BATCH],
  breaks: [{ ...breaksUnder(16 * KIB, '1MiB', OUT_OF_FILES), gradual: true }],
};

/** Linux gives a process 65,530 memory maps by default, and a segment takes two. */
const MOST_SEGMENTS = 30_000;

/** How long the cleaner may take to merge the closed segments of a compacted topic. */
const CLEANER_DELAY = 30 * MINUTE;

/** Whether one partition that is written all the time gets that many segments within a week. */
function floodsWithSegments(rollMs: number, beside: ConfigValues): boolean {
  const policy = beside('cleanup.policy');
  const retention = hasPolicy(policy, 'delete') === false ? -1 : Number(beside('retention.ms') ?? WEEK_MS);
  const merged = hasPolicy(policy, 'compact') ? CLEANER_DELAY + Number(beside('min.compaction.lag.ms') ?? 0) : WEEK_MS;
  return Math.min(retention < 0 ? WEEK_MS : retention, merged, WEEK_MS) / rollMs > MOST_SEGMENTS;
}

const ROLLS_TOO_OFTEN: Omit<Breakage, 'when'> = {
  effect: OUT_OF_FILES,
  hint: 'A bare number is milliseconds. Write a time such as 1h or 7d',
  gradual: true,
};

/** Compacted topics roll at this age too. Any policy counts, since a default reaches them all and a policy can change. */
const COMPACTION_ROLL: Breakage = { ...ROLLS_TOO_OFTEN, when: (value) => CLEANER_DELAY / value > MOST_SEGMENTS };

const SEGMENT_AGE: KeyVerdict = {
  harms: [
    {
      loss: 'availability',
      // On Redpanda, -1 turns rolling by age off.
      when: (shift, beside) =>
        falls(shift) && shift.after !== '-1' && floodsWithSegments(Number(shift.after), (key) => beside(key).after),
      effect: `${OUT_OF_FILES}, if writes are steady`,
    },
  ],
  breaks: [{ ...ROLLS_TOO_OFTEN, when: (value, beside) => value < 1000 && floodsWithSegments(value, beside) }],
};

/** The bytes of one entry of the time index. */
const INDEX_ENTRY = 12;

/**
 * An open segment keeps its larger index, and at the next start Kafka cuts that to the new size. Earlier and later settings
 * decide how full it gets, so no smaller size is known to be enough. A replica that moves opens segments of its own.
 */
const INDEX_UNDER_ENTRIES: Harm = {
  loss: 'availability',
  when: (shift) => falls(shift) && shift.from === shift.to,
  unwritten: 'availability',
  effect: 'keeps a broker from starting again while an open segment has a larger index than that',
};

const INDEX_SIZE: readonly Breakage[] = [
  breaksUnder(
    INDEX_ENTRY,
    '1KiB; the default is 10MiB',
    'leaves an index no room, so writes fail or a broker cannot start again',
  ),
  { ...breaksUnder(KIB, '1KiB; the default is 10MiB', OUT_OF_FILES), gradual: true },
];

const EITHER_BOUND = 'message.timestamp.difference.max.ms';

/** Bounds hold only for CreateTime. Before Kafka 4.0, one that is not set falls back on the older key for both. */
function timestampBound(key: string, values: ConfigValues, worst: number): number {
  if (values('message.timestamp.type') === 'LogAppendTime') return Infinity;
  const own = Number(values(key) ?? worst);
  const bound = own < 2 ** 63 ? own : Number(values(EITHER_BOUND) ?? own);
  return bound < 2 ** 63 ? bound : Infinity;
}

function tighterTimestamps(key: string, direction: string): Harm {
  return {
    loss: 'refused-writes',
    when: (_, beside) => measureFalls(beside, (values, worst) => timestampBound(key, values, worst)),
    effect(after) {
      const source = Number(after(key)) >= 2 ** 63 ? EITHER_BOUND : key;
      const bound = after(source);
      return `makes writes fail whose timestamp is further in the ${direction} than ${source} (${bound ? formatConfigValue(source, bound) : 'unknown'})`;
    },
  };
}

const PAST_BOUND = 'message.timestamp.before.max.ms';
const TOO_OLD: Harm = {
  ...tighterTimestamps(PAST_BOUND, 'past'),
  hitsOwnTopics: (after) => timestampBound(PAST_BOUND, after, 0) < MINUTE,
};
const TOO_NEW = tighterTimestamps('message.timestamp.after.max.ms', 'future');

/** The codecs that match or beat each codec. The others have a shorter window or a weaker coding, and lose on some data. */
const AS_TIGHT_AS: Readonly<Record<string, readonly string[]>> = { snappy: ['gzip', 'zstd'], lz4: ['zstd'] };

function levelOf(codec: string, values: ConfigValues): number {
  const level = Number(values(`compression.${codec}.level`) ?? 0);
  // These two values stand for the codec's default.
  return codec === 'gzip' && level === -1 ? 6 : codec === 'zstd' && level === 0 ? 3 : level;
}

const BATCHES_GROW: Harm = {
  loss: 'refused-writes',
  when(_, beside) {
    const { before = 'producer', after = 'uncompressed' } = beside('compression.type');
    // `producer` leaves a batch at the size that already passed the limit.
    if (after === 'producer' || before === 'uncompressed') return false;
    if (before === after) return measureFalls(beside, (values) => levelOf(after, values));
    // Negative levels hardly compress.
    return !AS_TIGHT_AS[before]?.includes(after) || levelOf(after, (key) => beside(key).after) < 0;
  },
  effect: 'may make brokers store compressed batches less tightly, and refuse those that grow past max.message.bytes',
};

function usesUltraZstd(values: ConfigValues): boolean {
  return values('compression.type') === 'zstd' && Number(values('compression.zstd.level')) >= 20;
}

const SLOW_COMPRESSION: Harm = {
  loss: 'availability',
  when: (_, beside) => usesUltraZstd((key) => beside(key).after) && !usesUltraZstd((key) => beside(key).before),
  effect: 'makes brokers recompress with hundreds of megabytes for each batch, so that writes may time out',
};

const UNCLEAN_ELECTION: Harm = {
  loss: 'data-loss',
  when: becomes('true'),
  effect: 'lets a replica that is behind become the leader, which drops every record that it lacks',
  unwritten: 'data-loss',
};

const RETENTION: KeyVerdict = { ownCheck: 'data-loss' };

/** Every topic key of Apache Kafka up to 4.4. A broker's default for a key gets the same verdict. */
export const TOPIC_VERDICTS: ReadonlyMap<string, KeyVerdict> = new Map<string, KeyVerdict>([
  ['cleanup.policy', { ...RETENTION, harms: [BECOMES_COMPACTED] }],
  ['delete.retention.ms', RETENTION],
  ['max.compaction.lag.ms', { ...RETENTION, breaks: [COMPACTION_ROLL] }],
  ['min.compaction.lag.ms', RETENTION],
  ['remote.storage.enable', RETENTION],
  ['retention.bytes', RETENTION],
  ['retention.ms', RETENTION],
  ['min.insync.replicas', { ownCheck: 'availability' }],
  ['unclean.leader.election.enable', { harms: [UNCLEAN_ELECTION] }],
  ['max.message.bytes', { harms: [sizeLimit('max.message.bytes', 'batches')] }],
  ['max.decompressed.message.bytes', { harms: [sizeLimit('max.decompressed.message.bytes', 'compressed records')] }],
  [PAST_BOUND, { harms: [TOO_OLD] }],
  ['message.timestamp.after.max.ms', { harms: [TOO_NEW] }],
  [EITHER_BOUND, { harms: [TOO_OLD, TOO_NEW] }],
  // Stored records keep their timestamps, so none expires sooner.
  ['message.timestamp.type', { harms: [TOO_OLD, TOO_NEW] }],
  [
    'compression.type',
    {
      harms: [
        BATCHES_GROW,
        SLOW_COMPRESSION,
        {
          loss: 'access-loss',
          when: ({ after }) => after === 'zstd',
          effect: 'makes reads fail for consumers without zstd, such as those older than Kafka 2.1',
          mild: true,
        },
      ],
    },
  ],
  ['compression.gzip.level', { harms: [BATCHES_GROW] }],
  ['compression.lz4.level', { harms: [BATCHES_GROW] }],
  ['compression.zstd.level', { harms: [BATCHES_GROW, SLOW_COMPRESSION] }],
  [
    'errors.deadletterqueue.group.enable',
    harms('refused-writes', becomes('false'), 'stops share groups from writing their undeliverable records here'),
  ],
  [
    'message.format.version',
    harms(
      'refused-writes',
      ({ after }) => /^0\.(8|9|10)\b/.test(after ?? ''),
      'makes idempotent and transactional writes fail on brokers that still follow this key',
    ),
  ],
  [
    'message.downconversion.enable',
    harms('access-loss', becomes('false'), 'makes reads fail for consumers older than Kafka 0.11'),
  ],

  // Closing a segment sooner lets Kafka remove only what retention or compaction had already given up.
  ['segment.bytes', SEGMENT_SIZE],
  ['internal.segment.bytes', SEGMENT_SIZE],
  ['segment.ms', SEGMENT_AGE],
  ['segment.index.bytes', { harms: [INDEX_UNDER_ENTRIES], breaks: INDEX_SIZE }],
  ['min.cleanable.dirty.ratio', HARMLESS],
  // Kafka caps it at segment.ms, so a segment still lasts half of that on average.
  ['segment.jitter.ms', HARMLESS],

  // A local segment goes only once tiered storage has it.
  ['local.retention.bytes', HARMLESS],
  ['local.retention.ms', HARMLESS],
  ['remote.copy.lag.bytes', HARMLESS],
  ['remote.copy.lag.ms', HARMLESS],
  ['remote.log.copy.disable', HARMLESS],
  // It acts only when remote.storage.enable is turned off, which is judged.
  ['remote.log.delete.on.disable', HARMLESS],
  // Replicas in sync are never held back, and the brokers' rates are judged.
  ['follower.replication.throttled.replicas', HARMLESS],
  ['leader.replication.throttled.replicas', HARMLESS],
  // The file is sparse, so it takes no disk until it is written.
  ['preallocate', HARMLESS],
  // These trade speed against disk. Replicas, not flushes, keep records safe.
  ['file.delete.delay.ms', HARMLESS],
  ['flush.messages', HARMLESS],
  ['flush.ms', HARMLESS],
  ['index.interval.bytes', HARMLESS],
]);
