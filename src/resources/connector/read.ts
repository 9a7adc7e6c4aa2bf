import type { HttpReader } from '../../backends/http/index.ts';
import type { ClusterReader } from '../../core/backend.ts';
import { groupBy } from '../../core/group-by.ts';
import { assuming, type Known, known } from '../../core/known.ts';
import type { Needs, State } from '../../core/state.ts';
import { listOf, sortedByKey } from '../../core/words.ts';
import { SENSITIVE } from '../config/index.ts';
import {
  CLASS,
  type ConnectCluster,
  type Connector,
  type DeclaredSecret,
  listIn,
  NOTES,
  pathOf,
  TASKS,
  topicList,
} from './connector.ts';
import { isDoubtful } from './doubtful.ts';
import { LIST, type ListedConnector, PLUGIN_KEYS } from './routes.ts';
import { causeIn, isMasked, MASKED, type RawConfig, secretKeysIn } from './secrets.ts';

const MOST_CAUSES = 2;

export function rawConfig(config: ListedConnector['info']['config']): Map<string, string> {
  return new Map(Object.entries(config).flatMap(([key, value]) => (typeof value === 'string' ? [[key, value]] : [])));
}

/** Every config and status of a Connect cluster, in one request. */
export async function listConnectors(worker: HttpReader): Promise<Known<Map<string, ListedConnector>>> {
  const read = await worker.read(LIST, { query: { expand: ['info', 'status'] } });
  return read.known ? known(new Map(Object.entries(read.value))) : read;
}

export function failuresOf({ status }: ListedConnector, raw: RawConfig, passwordKeys?: ReadonlySet<string>): string[] {
  const cause = ({ trace }: ListedConnector['status']['connector']): string => causeIn(trace ?? '', raw, passwordKeys);
  const tasks = groupBy(
    status.tasks.filter(({ state }) => state === 'FAILED'),
    cause,
  );
  return [
    ...(status.connector.state === 'FAILED' ? [`The connector failed with ${cause(status.connector)}`] : []),
    ...Array.from(
      tasks,
      ([why, own]) => `Task${own.length > 1 ? 's' : ''} ${listOf(own.map(({ id }) => id))} failed with ${why}`,
    ),
  ].slice(0, MOST_CAUSES);
}

/** No secret gets past this. */
function toConnector(
  connect: string,
  name: string,
  listed: ListedConnector,
  cluster: ConnectCluster['passwordKeys'],
  pluginKeys: ReadonlyMap<string, ReadonlySet<string>>,
  declared: readonly DeclaredSecret[] = [],
): Connector {
  const raw = rawConfig(listed.info.config);
  const passwordKeys = cluster.get(raw.get(CLASS) ?? '');
  const evident = secretKeysIn(raw, passwordKeys);
  const defined = pluginKeys.get(raw.get(CLASS) ?? '');
  const doubtful = new Set([...raw].flatMap(([key, value]) => (isDoubtful(key, value, defined) ? key : [])));
  // An import lists doubtful keys under `secrets`, and the plan of it must be empty.
  const isKnownSecret = (key: string): boolean => evident.has(key) || doubtful.has(key) || isMasked(raw.get(key) ?? '');
  const declaredKeys = declared.map(([, key]) => key);
  const unsent = declaredKeys.filter((key) => !isKnownSecret(key));
  const secretKeys = new Set([...evident, ...declaredKeys]);
  const config = new Map([[TASKS, '1']]);
  for (const [key, value] of sortedByKey(raw))
    config.set(key, isMasked(value) ? MASKED : secretKeys.has(key) ? SENSITIVE : value);
  for (const key of ['name', 'topics', ...Object.values(NOTES)]) config.delete(key);
  const topics = topicList(listIn(raw.get('topics')));
  if (topics) config.set('topics', topics);
  const { type } = listed.info;
  return {
    connect,
    name,
    config,
    unsent,
    doubtful,
    renamingFrom: raw.get(NOTES.renamingFrom),
    isSink: type === 'sink' || type === 'source' ? type === 'sink' : undefined,
    state: listed.status.connector.state.toLowerCase(),
    failures: failuresOf(listed, raw.set(NOTES.secretKeys, [...secretKeys, ...doubtful].join()), passwordKeys),
  };
}

/** Without this, an edit of a value that the worker masks would never be a change. The journal holds no secret. */
async function withAppliedValues(connectors: Connector[], reader: ClusterReader): Promise<Connector[]> {
  if (!connectors.some(({ config }) => [...config.values()].includes(MASKED))) return connectors;
  const last = assuming(await reader.recall?.(), null)?.last;
  return connectors.map((connector) => {
    const [applied] = last?.everyValues({ kind: 'connector', name: connector.name }) ?? [];
    const config = new Map(connector.config);
    for (const [key, value] of config) if (value === MASKED) config.set(key, applied?.[pathOf(key)] ?? MASKED);
    return { ...connector, config };
  });
}

/** One request for all connectors, and one for each class. */
async function readCluster(
  reader: ClusterReader,
  [connect, worker]: [string, HttpReader],
  { connectorClasses: classes = [], connectorSecrets = [], appliedConnectorValues }: Needs,
): Promise<Known<ConnectCluster>> {
  const listed = await listConnectors(worker);
  if (!listed.known) return listed;
  const types = new Set([...classes, ...Array.from(listed.value.values(), ({ info }) => info.config[CLASS] ?? '')]);
  const plugins = Array.from(
    types,
    async (type) => [type, await worker.read(PLUGIN_KEYS, { params: { type } })] as const,
  );
  const [passwordKeys, pluginKeys] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
  for (const [type, read] of await Promise.all(plugins)) {
    // Workers older than 3.2 do not describe their plugins.
    if (!read.known && read.why !== 'unsupported') return read;
    const keys = assuming(read, []);
    pluginKeys.set(type, new Set(keys.map(({ name }) => name)));
    passwordKeys.set(type, new Set(keys.flatMap((key) => (key.type === 'PASSWORD' ? key.name : []))));
  }
  const secrets = groupBy(connectorSecrets, ([name]) => name);
  const live = sortedByKey(listed.value).map(([name, one]) =>
    toConnector(connect, name, one, passwordKeys, pluginKeys, secrets.get(name)),
  );
  const connectors = appliedConnectorValues ? await withAppliedValues(live, reader) : live;
  return known({ connectors: new Map(connectors.map((one) => [one.name, one])), passwordKeys });
}

export async function readConnect(reader: ClusterReader, needs: Needs): Promise<State['connect']> {
  const reads = Array.from(
    reader.connect ?? [],
    async (entry) => [entry[0], await readCluster(reader, entry, needs)] as const,
  );
  return known(new Map(await Promise.all(reads)));
}
