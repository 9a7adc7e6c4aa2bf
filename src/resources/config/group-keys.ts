import { wordsIn } from '../../core/words.ts';
import type { ConfigDefinition } from './topic-keys.ts';

const WHOLE_NUMBERS = `
  consumer.assignment.interval.ms consumer.heartbeat.interval.ms consumer.session.timeout.ms
  share.assignment.interval.ms share.delivery.count.limit share.heartbeat.interval.ms share.partition.max.record.locks
  share.record.lock.duration.ms share.session.timeout.ms streams.assignment.interval.ms streams.heartbeat.interval.ms
  streams.initial.rebalance.delay.ms streams.num.standby.replicas streams.num.warmup.replicas streams.session.timeout.ms
  streams.task.offset.interval.ms`;

/** Every group config of Apache Kafka. One without a default here takes it from the broker's key `group.KEY`. */
export const GROUP_CONFIGS: ReadonlyMap<string, ConfigDefinition> = new Map<string, ConfigDefinition>([
  ...wordsIn(WHOLE_NUMBERS).map((key) => [key, { type: 'int', min: 0, max: 2 ** 31 - 1 }] as const),
  ...['consumer', 'share', 'streams'].map((type) => [`${type}.assignor.offload.enable`, { type: 'boolean' }] as const),
  ['errors.deadletterqueue.copy.record.enable', { type: 'boolean', default: 'false' }],
  ['errors.deadletterqueue.topic.name', { type: 'string', default: '' }],
  ['share.auto.offset.reset', { type: 'string', default: 'latest' }],
  [
    'share.isolation.level',
    { type: 'string', default: 'read_uncommitted', oneOf: ['read_committed', 'read_uncommitted'] },
  ],
  ['share.renew.acknowledge.enable', { type: 'boolean', default: 'true' }],
  ['streams.acceptable.recovery.lag', { type: 'long', min: 0 }],
  ['streams.assignor.name', { type: 'string' }],
  ['streams.rack.aware.assignment.tags', { type: 'list' }],
]);
