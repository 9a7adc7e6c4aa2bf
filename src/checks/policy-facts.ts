import type { Config } from '../model/cluster.ts';
import { TOPIC_CONFIGS } from '../model/config-topic.ts';
import { canonicalValue } from '../model/config-values.ts';
import type { Desired } from '../model/desired.ts';
import { inheritedValue } from '../model/effective.ts';
import { ifKnown } from '../model/known.ts';
import type { Facts, LiveFacts, Policy, TypedConfig } from '../model/policy.ts';
import { bestFit } from '../model/policy-naming.ts';
import type { State, TopicState } from '../model/state.ts';
import { overridesOf, type Subject } from './policy-subjects.ts';

type Typed = NonNullable<ReturnType<TypedConfig['get']>>;

/** By the key's type; a vendor's key goes by the look of its value. */
function typed(key: string, text: string): Typed {
  const type = TOPIC_CONFIGS.get(key)?.type;
  if (type === 'list') return text === '' ? [] : canonicalValue(key, text).split(',');
  if (type === 'string') return text;
  if (type === 'double') return Number(text);
  if (/^-?\d+$/.test(text)) return BigInt(text);
  return /^(?:true|false)$/i.test(text) ? text.toLowerCase() === 'true' : text;
}

function typedConfig(config: Config | undefined): TypedConfig | undefined {
  return config && new Map(Array.from(config, ([key, text]) => [key, typed(key, text)]));
}

function integer(value: number | undefined): bigint | undefined {
  return value === undefined ? undefined : BigInt(value);
}

function liveFacts({ partitionCount, replicationFactor, overrides }: TopicState): LiveFacts {
  const config = typedConfig(ifKnown(overrides));
  return { partitions: integer(partitionCount), replicationFactor: integer(replicationFactor), config };
}

function segmentsOf(policy: Policy, name: string): Map<string, string> {
  const fit = policy.naming && bestFit(policy.naming.patterns, name);
  return new Map(fit?.segments.map(({ segment, text }) => [segment.name, text]));
}

/** Gives what the rules see of each topic. What no rule reads is not worked out. */
export function topicDescriber(desired: Desired, policy: Policy, state: State): (subject: Subject) => Facts {
  const paths = policy.rules.flatMap((rule) => rule.reads);
  const reads = (variable: string, field?: string): boolean =>
    paths.some((path) => path[0] === variable && (!field || !path[1] || path[1] === field));
  const [readsLive, readsEffective, readsSegments] = [
    reads('live'),
    reads('topic', 'effective'),
    reads('topic', 'segments'),
  ];
  const named = paths
    .filter(([variable, field]) => variable === 'topic' && (field ?? 'effective') === 'effective')
    .map((path) => path[2]);
  const inherited = [...TOPIC_CONFIGS.keys()].flatMap((key): [string, Typed][] => {
    const text = named.includes(key) || named.includes(undefined) ? inheritedValue(state, key) : undefined;
    return text === undefined ? [] : [[key, typed(key, text)]];
  });

  return (subject) => {
    const { name, declared, asFound } = subject;
    const live = ifKnown(subject.live);
    const wanted = asFound ? undefined : declared;
    const config = typedConfig(overridesOf(subject));
    return {
      cluster: desired.cluster?.name ?? '',
      source: declared && policy.sourceFacts(declared.origin.file),
      live: readsLive ? live && liveFacts(live) : undefined,
      topic: {
        name,
        description: declared?.description ?? '',
        owner: declared?.owner ?? '',
        partitions: integer(
          wanted?.partitions?.value ?? wanted?.placement?.value.assignment?.length ?? live?.partitionCount,
        ),
        replicationFactor: integer(
          wanted?.replicationFactor?.value ??
            wanted?.placement?.value.assignment?.[0]?.length ??
            live?.replicationFactor,
        ),
        config,
        effective: readsEffective && config ? new Map([...inherited, ...config]) : undefined,
        segments: readsSegments ? segmentsOf(policy, name) : undefined,
      },
    };
  };
}
