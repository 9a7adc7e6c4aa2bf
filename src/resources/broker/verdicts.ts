import { DAY_MS } from '../../core/units.ts';
import {
  becomes,
  breaksUnder,
  falls,
  fallsSharply,
  fallsUnder,
  HARMLESS,
  type Harm,
  harms,
  isSecurityConfig,
  type KeyVerdict,
  LEAST_BYTE_RATE,
  listenerOf,
  risesOver,
  type Shift,
  type ShiftOf,
  withoutListener,
} from '../config/index.ts';

const MIB = 2 ** 20;

const LOCKED_OUT = 'may shut out the login that applies, which then could not undo it';

/** A TLS key does nothing on a listener without TLS, nor a SASL key on one without SASL. */
function mayBeInUse({ key }: Shift, beside: ShiftOf): boolean {
  const listener = listenerOf(key);
  if (!listener || !isSecurityConfig(key)) return true;
  const layer = withoutListener(key).startsWith('ssl.') ? 'ssl' : 'sasl';
  const { before, after } = beside('listener.security.protocol.map');
  return [before, after].some((map) => {
    const entry = items(map?.toLowerCase()).find((item) => item.startsWith(`${listener}:`));
    return entry?.slice(listener.length).includes(layer) ?? true;
  });
}

/** No value can be shown to fit the certificates, secrets and addresses that clients have. */
const CONNECTING: KeyVerdict = {
  harms: [
    { loss: 'access-loss', when: mayBeInUse, effect: 'may stop clients and other brokers from connecting' },
    { loss: 'lockout', when: mayBeInUse, effect: LOCKED_OUT },
  ],
};

/** Kafka does not tell how many connections are open, so only a limit that few clusters could live with blocks. */
function connectionLimit(
  floor: number,
  limits: (shift: Shift, beside: ShiftOf) => Shift[] = (shift) => [shift],
): KeyVerdict {
  const any =
    (when: Harm['when']): Harm['when'] =>
    (shift, beside) =>
      limits(shift, beside).some((limit) => when(limit, beside));
  const effect = 'keeps out the clients that connect beyond the limit';
  return {
    harms: [
      { loss: 'access-loss', when: any(fallsSharply(floor)), effect },
      { loss: 'access-loss', when: any(falls), effect, mild: true },
      { loss: 'lockout', when: any(fallsUnder(floor / 10)), effect: LOCKED_OUT },
    ],
  };
}

function items(list: string | undefined): string[] {
  return (list ?? '').split(',').flatMap((item) => item.trim() || []);
}

/** The limit of each address that a list of `address:count` names on either side. */
function limitsByAddress(shift: Shift, beside: ShiftOf): Shift[] {
  const general = beside('max.connections.per.ip');
  const counts = (list: string | undefined): Map<string, string> =>
    new Map(items(list).map((item) => [item.replace(/\s*:[^:]*$/, ''), item.replace(/.*:/, '')]));
  const [before, after] = [counts(shift.before), counts(shift.after)];
  return [...before.keys(), ...after.keys()].map((address) => ({
    key: shift.key,
    before: before.get(address) ?? general.before,
    after: after.get(address) ?? general.after,
  }));
}

function gainsItem({ before, after }: Shift): boolean {
  return after === undefined || items(after).some((item) => !items(before).includes(item));
}

const LOADS_CLASSES = harms(
  'availability',
  gainsItem,
  'makes brokers load a class, and one that lacks it or its settings may fail to start',
);
const REPLICATION_RATE = harms(
  'availability',
  fallsSharply(LEAST_BYTE_RATE),
  'may keep throttled replicas that fall behind from ever catching up',
);
const REMOTE_TIMEOUT = harms('availability', fallsSharply(100), 'makes reads from tiered storage time out');
const THREADS: KeyVerdict = { breaks: [breaksUnder(1, '1', 'leaves a broker no thread for that work')] };
const NO_COMPACTION = 'stops compaction, so that compacted topics and __consumer_offsets fill the disks';

/** Kafka does not tell the size of its heap, which is 1 GiB by default. */
function cleanerBuffer(least: number, written: string): KeyVerdict {
  return {
    ...harms(
      'availability',
      risesOver(256 * MIB),
      'takes that much heap, and a broker with less to spare runs out of memory',
    ),
    breaks: [
      breaksUnder(least, written, NO_COMPACTION),
      {
        when: (value, beside) => value / Number(beside('log.cleaner.threads') ?? 1) >= 2 ** 31 - 8,
        effect: 'asks for a buffer that Java cannot allocate, so the cleaner cannot start',
        hint: 'Stay under 2GiB for each cleaner thread, and well under the heap',
      },
    ],
  };
}

/** The dynamic broker keys of Apache Kafka up to 4.4 that are no default for topics. */
// biome-ignore format: a table reads best with a row a line
const BROKER_VERDICTS: ReadonlyMap<string, KeyVerdict> = new Map<string, KeyVerdict>([
  ['advertised.listeners', CONNECTING],
  ['listener.security.protocol.map', CONNECTING],
  ['listeners', CONNECTING],
  ['principal.builder.class', CONNECTING],
  ['max.connection.creation.rate', connectionLimit(10)],
  ['max.connections', connectionLimit(500)],
  ['max.connections.per.ip', connectionLimit(50)],
  ['max.connections.per.ip.overrides', connectionLimit(50, limitsByAddress)],

  ['follower.replication.throttled.rate', REPLICATION_RATE],
  ['leader.replication.throttled.rate', REPLICATION_RATE],
  ['replica.alter.log.dirs.io.max.bytes.per.second', harms('availability', fallsSharply(LEAST_BYTE_RATE), 'stalls moves of replicas between disks')],
  ['cordoned.log.dirs', harms('availability', gainsItem, 'keeps new partitions off those disks, so creating or moving a topic may fail')],
  ['config.providers', LOADS_CLASSES],
  ['metric.reporters', LOADS_CLASSES],

  ['log.cleaner.backoff.ms', harms('availability', risesOver(DAY_MS), NO_COMPACTION)],
  ['log.cleaner.dedupe.buffer.size', cleanerBuffer(MIB, '1MiB; the default is 128MiB')],
  ['log.cleaner.io.buffer.size', cleanerBuffer(1024, '1KiB; the default is 512KiB')],
  ['log.cleaner.io.buffer.load.factor', { breaks: [{ when: (value) => value < 0.01 || value >= 1, effect: NO_COMPACTION, hint: 'Use a share under 1, such as 0.9' }] }],
  ['log.cleaner.io.max.bytes.per.second', { ...harms('availability', fallsSharply(LEAST_BYTE_RATE), NO_COMPACTION), breaks: [breaksUnder(1, '10KiB', NO_COMPACTION)] }],

  // A producer retries for two minutes by default.
  ['producer.id.expiration.ms', harms('refused-writes', fallsUnder(120_000), 'makes brokers forget producers that still retry, whose writes then fail or are stored twice')],
  ['transaction.partition.verification.enable', harms('availability', becomes('false'), 'lets a late write leave a transaction open, which stalls read_committed consumers', true)],
  ['errors.deadletterqueue.auto.create.topics.enable', harms('refused-writes', becomes('false'), 'leaves share groups whose dead-letter topic is missing nowhere to write', true)],
  ['errors.deadletterqueue.topic.name.prefix', harms('refused-writes', ({ before, after }) => after === undefined || !(before ?? '').startsWith(after), 'stops share groups from writing to dead-letter topics with other names')],

  ['remote.fetch.max.wait.ms', REMOTE_TIMEOUT],
  ['remote.list.offsets.request.timeout.ms', REMOTE_TIMEOUT],
  ['remote.log.index.file.cache.total.size.bytes', harms('availability', fallsUnder(MIB), 'makes each read from tiered storage fetch its indexes again, and time out')],
  ['remote.log.manager.copy.max.bytes.per.second', harms('availability', fallsSharply(LEAST_BYTE_RATE), 'stalls copies to tiered storage, so that tiered topics fill the disks')],
  ['remote.log.manager.fetch.max.bytes.per.second', harms('availability', fallsSharply(LEAST_BYTE_RATE), 'stalls consumers that read from tiered storage')],

  ['background.threads', THREADS],
  ['log.cleaner.threads', THREADS],
  ['num.io.threads', THREADS],
  ['num.network.threads', THREADS],
  ['num.recovery.threads.per.data.dir', THREADS],
  ['num.replica.fetchers', THREADS],
  ['remote.log.manager.copier.thread.pool.size', THREADS],
  ['remote.log.manager.expiration.thread.pool.size', THREADS],
  ['remote.log.manager.follower.thread.pool.size', THREADS],
  ['remote.log.reader.threads', THREADS],

  // A new follower skips only what tiered storage has.
  ['follower.fetch.last.tiered.offset.enable', HARMLESS],
  // Kafka holds these within bounds from the brokers' own files.
  ['group.consumer.assignment.interval.ms', HARMLESS],
  ['group.share.assignment.interval.ms', HARMLESS],
  ['group.streams.assignment.interval.ms', HARMLESS],
  // These choose which thread does the work, and which buffers are kept for reuse.
  ['group.consumer.assignor.offload.enable', HARMLESS],
  ['group.share.assignor.offload.enable', HARMLESS],
  ['group.streams.assignor.offload.enable', HARMLESS],
  ['group.coordinator.cached.buffer.max.bytes', HARMLESS],
  ['share.coordinator.cached.buffer.max.bytes', HARMLESS],
]);

/** A key for one listener gets the verdict of the plain key, and all TLS and SASL keys share one. Defaults for topics are judged on the topics. */
export function brokerVerdict(key: string): KeyVerdict | undefined {
  const plain = withoutListener(key);
  return BROKER_VERDICTS.get(plain) ?? (plain !== key || isSecurityConfig(key) ? CONNECTING : undefined);
}
