import { stringify } from 'yaml';
import { LOOPBACK } from '../../src/sandbox/network.ts';
import type { ConfigResource, DescribedKey, Witness } from '../support/index.ts';

/** Where a key is set: on one of the two sorts of topic, on the brokers, or in a quota. */
export type Place = 'stream' | 'table' | 'brokerDefaults' | 'broker' | 'client' | 'ip';

/** One value of one key. */
export type KeyFilter = (key: string) => boolean;

export interface Trial {
  place: Place;
  key: string;
  value: string;
  /** The value in force without it. */
  was: string | null;
  /** The topic that it has to itself, if it is a topic's key or a client's quota. That client has the same name. */
  topic?: string;
}

export const LISTENER = 'CLIENTS';
export const MONTH_MS = 30 * 86_400_000;
/** A table keeps a month of each key's history, so compacting it early loses records. */
export const TOPIC_CONFIG = { stream: {}, table: { 'cleanup.policy': 'compact', 'min.compaction.lag.ms': MONTH_MS } };

/** No limit, nothing, numbers whose unit was forgotten, and small ones. */
const SMALL = [-1, 0, 1, 10, 100_000, 2 ** 20];
const LARGEST: Record<string, bigint> = { SHORT: 2n ** 15n - 1n, INT: 2n ** 31n - 1n, LONG: 2n ** 63n - 1n };
const ALL_BROKERS = { type: 'BROKER', name: '' } as const;
const ONE_BROKER = { type: 'BROKER', name: '1' } as const;
const NONSENSE = 'nonsense';
const LIMITS =
  /(?<!local\.)retention\.ms$|max\.message\.bytes|message\.max\.bytes|timestamp\..*max\.ms$|min\.compaction/;

export const nameOf = ({ place, key, value }: Trial) => `${place} ${key}=${value}`;

/** Whether it raises a limit or lengthens a retention, and so must need no consent. */
export function isGenerous({ key, value, was, topic }: Trial) {
  if (/^(log\.)?retention\.(ms|bytes)$/.test(key) && value === '-1') return true;
  if (was === null) return key.endsWith('_rate') && value === String(LARGEST.INT);
  return (topic !== undefined && value === was) || (LIMITS.test(key) && Number(value) > Number(was));
}

const refusalOf = (java: Witness, resource: ConfigResource, config: Parameters<Witness['validateConfig']>[1]) =>
  java.validateConfig(resource, config).then(
    () => undefined,
    ({ message }: Error) => message,
  );

async function valuesOf(java: Witness, resource: ConfigResource, { key, type, value }: DescribedKey) {
  if (type === 'BOOLEAN') return ['true', 'false'];
  if (type === 'PASSWORD') return ['${env:SECRET}'];
  if (type === 'DOUBLE') return ['0', '0.01', '0.99', '1', '10', '100000'];
  if (type in LARGEST) {
    const near = Number(value) > 0 ? [BigInt(value as string) / 2n, BigInt(value as string) * 2n] : [];
    const all = [...SMALL.map(BigInt), ...near, LARGEST[type]];
    return [...new Set(all.filter((number) => number <= LARGEST[type]).map(String))];
  }
  // Kafka lists the choices when it refuses a word.
  const refusal = await refusalOf(java, resource, { [key]: NONSENSE });
  const choices = /must be one of[^:]*: ([\w, ]+\w)(?! *\w)/.exec(refusal ?? '')?.[1].split(', ');
  if (!choices) return ['', NONSENSE, '*', `${LOOPBACK}:0`];
  return type === 'LIST' ? [...choices, choices.join(), ''] : choices;
}

/** What Kafka takes, how many values were put to it, and of how many keys. */
export interface Candidates {
  trials: Trial[];
  keys: number;
  values: number;
}

/** Each value goes to the first of `places` at which Kafka takes it. */
async function candidates(
  java: Witness,
  described: ConfigResource,
  only: (key: string) => boolean,
  places: { place: Place; resource: ConfigResource; prefix?: string }[],
): Promise<Candidates> {
  const keys = (await java.dynamicKeys(described)).filter(({ key }) => only(key));
  const found: Candidates = { trials: [], keys: keys.length, values: 0 };
  for (const entry of keys) {
    const firstPlace = async (value: string) => {
      for (const { place, resource, prefix = '' } of places) {
        // Under a listener's prefix, Kafka stores any other key unchecked, and ignores it.
        if (prefix && !/^(ssl|sasl)\./.test(entry.key)) continue;
        const key = prefix + entry.key;
        if (!(await refusalOf(java, resource, { [key]: value }))) return [{ place, key, value, was: entry.value }];
      }
      return [];
    };
    const values = await valuesOf(java, described, entry);
    found.values += values.length;
    found.trials.push(...(await Promise.all(values.map(firstPlace))).flat());
  }
  return found;
}

/** A table is tried only with the keys that decide what is cleaned up. */
export async function topicTrials(java: Witness, keys: KeyFilter): Promise<Candidates> {
  const on = async (place: keyof typeof TOPIC_CONFIG, relevant: RegExp) => {
    const resource = { type: 'TOPIC', name: `sample-${place}` } as const;
    await java.createTopics([{ name: resource.name, config: TOPIC_CONFIG[place] }]);
    return candidates(java, resource, (key) => keys(key) && relevant.test(key), [{ place, resource }]);
  };
  const [stream, table] = [await on('stream', /./), await on('table', /compact|clean|^(delete\.)?retention/)];
  const trials = [...stream.trials, ...table.trials].map((trial, index) => ({ ...trial, topic: `trial-${index}` }));
  return { trials, keys: stream.keys, values: stream.values + table.values };
}

export function brokerTrials(java: Witness, keys: KeyFilter) {
  return candidates(java, ONE_BROKER, keys, [
    { place: 'brokerDefaults', resource: ALL_BROKERS },
    { place: 'broker', resource: ONE_BROKER },
    { place: 'broker', resource: ONE_BROKER, prefix: `listener.name.${LISTENER.toLowerCase()}.` },
  ]);
}

export async function quotaTrials(java: Witness, place: 'client' | 'ip', only: KeyFilter): Promise<Candidates> {
  const values = [0.01, ...SMALL.filter((number) => number > 0), LARGEST.INT].map(String);
  const keys = (await java.quotaKeys())[place].filter(only);
  const trials = keys
    .flatMap((key) => values.map((value) => ({ place, key, value, was: null })))
    .map((trial, index) => (place === 'client' ? { ...trial, topic: `client-${index}` } : trial));
  return { trials, keys: keys.length, values: trials.length };
}

export function configAt(place: Place, trials: Trial[]) {
  return Object.fromEntries(trials.filter((trial) => trial.place === place).map(({ key, value }) => [key, value]));
}

export async function kafkaTakes(java: Witness, trials: Trial[]) {
  const refusals = [
    await refusalOf(java, ALL_BROKERS, configAt('brokerDefaults', trials)),
    await refusalOf(java, ONE_BROKER, configAt('broker', trials)),
  ];
  return refusals.every((refusal) => refusal === undefined);
}

/** The file that asks for these values, and for nothing else. */
export function fileOf(trials: Trial[]) {
  const has = (place: Place) => trials.some((trial) => trial.place === place);
  const topics = trials.flatMap(({ topic, place, key, value }) =>
    place === 'stream' || place === 'table' ? [[topic, { config: { ...TOPIC_CONFIG[place], [key]: value } }]] : [],
  );
  return stringify({
    topics: Object.fromEntries(topics),
    ...(has('brokerDefaults') && { brokerDefaults: configAt('brokerDefaults', trials) }),
    ...(has('broker') && { brokers: { 1: configAt('broker', trials) } }),
    quotas: [
      ...trials.flatMap(({ place, topic, key, value }) =>
        place === 'client' ? { clientId: topic, [key]: value } : [],
      ),
      ...(has('ip') ? [{ ip: LOOPBACK, ...configAt('ip', trials) }] : []),
    ],
  });
}
