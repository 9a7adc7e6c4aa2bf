import type { DescribedConfig } from '../model/cluster.ts';
import { isPerBrokerOnly, THREAD_POOL_KEYS, withoutListener } from '../model/config-broker.ts';
import { staticConfigProblem, unknownKeyProblem } from '../model/config-keys.ts';
import { isThrottleConfig, MIN_SEGMENT_BYTES } from '../model/config-topic.ts';
import { type Problem, parseValue } from '../model/config-values.ts';
import type { SecretRef } from '../model/desired.ts';
import { MIN_ISR } from '../model/effective.ts';
import { ifKnown } from '../model/known.ts';
import type { State } from '../model/state.ts';
import { suggest } from '../model/suggest.ts';

/** Where a key would be set, and how a broker there describes its config. */
interface Place {
  readonly clusterWide: boolean;
  readonly state: State;
  readonly described: DescribedConfig;
}

/** With eligible leader replicas, Kafka keeps `min.insync.replicas` cluster-wide and nowhere else. */
export function tracksEligibleLeaders(state: State): boolean {
  return (ifKnown(state.cluster)?.features.get('eligible.leader.replicas.version') ?? 0) > 0;
}

function invalid(message: string, hint: string): Problem {
  return { code: 'invalid-config', message, hint };
}

function misplaced(key: string, clusterWide: boolean, state: State): Problem | undefined {
  if (key.startsWith('ssl.')) {
    return invalid(
      `${key} can be changed only for one listener of one broker`,
      `Write listener.name.<listener>.${key} under brokers`,
    );
  }
  if (clusterWide && isPerBrokerOnly(key)) {
    return invalid(`${key} cannot be a cluster-wide default`, 'Move it under brokers, for each broker id');
  }
  if (!clusterWide && key === MIN_ISR && tracksEligibleLeaders(state)) {
    return invalid(
      `${key} cannot be set per broker while eligible leader replicas are on`,
      'Move it to brokerDefaults',
    );
  }
  return undefined;
}

/** Kafka stores any broker key and then ignores those it does not know, so its own description is the judge. */
function undescribed(key: string, value: string | SecretRef, described: DescribedConfig): Problem | undefined {
  if (described.size === 0 || isThrottleConfig(key)) return undefined;
  const entry = described.get(withoutListener(key));
  // A key that Kafka merely stored has no type.
  if (!entry || (entry.type === undefined && entry.sensitive && entry.readOnly)) {
    const others = [...described.keys()].filter((other) => other !== key);
    return unknownKeyProblem('broker', key, suggest(key, others));
  }
  if (entry.readOnly && withoutListener(key) === key) return staticConfigProblem(key);
  if (typeof value !== 'string') return undefined;
  const parsed = parseValue(key, value, entry.type);
  return 'value' in parsed ? undefined : parsed;
}

/** Limits that depend on the broker's release, or on the value that it has now. */
function outOfReach(key: string, value: string | SecretRef, { described, clusterWide }: Place): Problem | undefined {
  const entry = described.get(key);
  const [current, wanted] = [Number(entry?.value), Number(value)];
  // A broker's own value hides the default, which then resizes nothing there.
  if (!entry || !described.has('process.roles') || (clusterWide && entry.source === 'broker')) return undefined;
  // Kafka 4.0 dropped that key, and raised this minimum.
  if (key === 'log.segment.bytes' && wanted < MIN_SEGMENT_BYTES && !described.has('log.message.format.version')) {
    return wanted === current ? undefined : invalid(`${key} must be at least 1MiB on this cluster`, 'Raise the value');
  }
  const [least, most] = [Math.max(1, Math.floor(current / 2)), current * 2];
  if (!THREAD_POOL_KEYS.has(key) || !(current > 0) || (wanted >= least && wanted <= most)) return undefined;
  return invalid(
    `${key} is ${current}, and Kafka can change it only to between ${least} and ${most} at a time`,
    'Apply a value in that range first',
  );
}

/** Why the cluster would refuse or ignore this dynamic broker config. */
export function brokerKeyProblem(key: string, value: string | SecretRef, where: Place): Problem | undefined {
  return (
    undescribed(key, value, where.described) ??
    misplaced(key, where.clusterWide, where.state) ??
    outOfReach(key, value, where)
  );
}
