import type { ParseContext, PartOf } from '../../core/kind.ts';
import type { Metadata } from '../../core/ownership.ts';
import type { Origin, Written } from '../../core/source.ts';
import { listOf } from '../../core/words.ts';
import { readMetadata } from '../../files/metadata.ts';
import { child, entriesOf, given, isNull, itemsOf, type YamlEntry, type YamlNode } from '../../files/nodes.ts';
import { isHere, layersOf } from '../../files/per-cluster.ts';
import type { Reader } from '../../files/reader.ts';
import { allowing, refuseIfDeleted } from '../acl/index.ts';
import { topicNameProblem } from '../topic/index.ts';
import {
  CLASS,
  connectorNameProblem,
  type DesiredConnector,
  listIn,
  NOTES,
  OWN_KEYS,
  TARGET_STATES,
  TASKS,
  topicList,
} from './connector.ts';
import { rightsOf, topicsRead } from './flows.ts';
import { isLiteralSecret } from './secrets.ts';
import { asConnector } from './view.ts';

/** The start of what a config provider resolves, or of a placeholder of Connect's TimestampRouter. */
export const WORKERS_PLACEHOLDER = /(?<!\$)\$\{(?=[\w.-]+:|topic\}|timestamp\})/g;
export const SECRET_HINT =
  'Move it under `secrets` as "${env:NAME}", or have a config provider of the worker resolve it. Change the secret if it was ever committed';

type Parsed = PartOf<'connector', 'desired'>;
type Values = Map<string, Written<string>>;

/** Fills in kplan's variables, and leaves the worker's placeholders as they are. */
function readValue(node: YamlNode, reader: Reader): string | undefined {
  const items = itemsOf(node).map((item) =>
    reader.text(item.kind === 'scalar' ? { ...item, text: item.text.replace(WORKERS_PLACEHOLDER, '$$$&') } : item),
  );
  return items.includes(undefined) ? undefined : items.join(',');
}

function readKey(node: YamlNode, reader: Reader): string | undefined {
  const key = reader.name(node);
  if (key === undefined) return undefined;
  const own = OWN_KEYS.get(key);
  if (own)
    return reader.report('schema', `${key} has a key of its own`, node, `Write it as \`${own}\`, beside \`config\``);
  const isReserved = key === 'name' || Object.values<string>(NOTES).includes(key);
  return isReserved ? reader.report('schema', `kplan sets ${key} itself`, node, 'Remove it') : key;
}

/** Lays one layer's `config` and `secrets` over the earlier ones. A null unsets a key. */
function overlay(layer: YamlNode, config: Values, secrets: Values, reader: Reader): void {
  const inConfig = new Map<string, Origin>();
  for (const section of ['config', 'secrets']) {
    for (const { key: origin, value: node } of entriesOf(child(layer, section)).values()) {
      const key = readKey(origin, reader);
      if (key === undefined) continue;
      const [own, other] = section === 'config' ? [config, secrets] : [secrets, config];
      own.delete(key);
      if (isNull(node)) continue;
      const first = inConfig.get(key);
      const value = own === config ? readValue(node, reader) : reader.secret(node, key)?.secret;
      if (first) reader.duplicate(`The key ${key}`, first, origin);
      else if (value === undefined) continue;
      else if (own === config && isLiteralSecret(key, value))
        reader.report('secret', `${key} holds a secret, so it cannot be written in the file`, origin, SECRET_HINT);
      else own.set(key, { value, origin });
      inConfig.set(key, origin);
      other.delete(key);
    }
  }
}

function readName(origin: YamlNode | undefined, reader: Reader): Written<string> | undefined {
  const value = reader.name(origin);
  if (!origin || value === undefined) return undefined;
  const problem = connectorNameProblem(value);
  if (!problem) return { value, origin };
  return reader.report('invalid-name', `This cannot be the name of a connector: ${problem}`, origin, 'Choose another');
}

function readConnect(
  node: YamlNode | undefined,
  key: Origin,
  names: readonly string[],
  reader: Reader,
): string | undefined {
  const name = node ? reader.name(node) : names.length === 1 ? names[0] : undefined;
  if (name === undefined ? node : names.includes(name)) return name;
  // Files without `clusters` can still be validated, as one team's folder is.
  if (reader.context.cluster === undefined) return name ?? '';
  const hint =
    names.length === 0
      ? 'Add `connect: {main: {url: …}}` under the cluster, or keep the connector off it with `only`'
      : `Set \`connect\` to ${listOf(names, 12, 'or')}`;
  const message = node
    ? `There is no Connect cluster named ${name}`
    : 'This connector has no Connect cluster to run on';
  return reader.report('cluster', message, node ?? key, hint);
}

function readConnector(
  { key, value: body }: YamlEntry,
  connects: readonly string[],
  reader: Reader,
): DesiredConnector | undefined {
  const layers = layersOf(body, reader);
  const last = (field: string): YamlNode | undefined =>
    given(
      layers.findLast((layer) => child(layer, field)),
      field,
    );
  const name = readName(key, reader)?.value;
  const connect = readConnect(last('connect'), key, connects, reader);
  const deleted = reader.flag(last('deleted')) === true;
  const [config, secrets]: [Values, Values] = [new Map(), new Map()];
  const [type, topics, tasks, stateNode] = ['class', 'topics', 'tasks', 'state'].map(last);
  if (type) config.set(CLASS, { value: reader.name(type) ?? '', origin: type });
  else if (!deleted)
    reader.report('schema', 'This connector has no class', key, 'Add one, such as class: FileStreamSinkConnector');
  const listed = topics && topicList(listIn(readValue(topics, reader)));
  if (topics && listed) config.set('topics', { value: listed, origin: topics });
  config.set(TASKS, { value: String(reader.integer(tasks, 'tasks', 1) ?? 1), origin: tasks ?? key });
  for (const layer of layers) overlay(layer, config, secrets, reader);
  const word = reader.text(stateNode)?.toLowerCase() ?? 'running';
  const state = TARGET_STATES.find((each) => each === word);
  if (!state) reader.report('schema', `state must be ${listOf(TARGET_STATES, 3, 'or')}`, stateNode ?? key);
  if (name === undefined || connect === undefined) return undefined;
  const connector = {
    ...layers.reduce<Metadata>((base, layer) => readMetadata(layer, reader, base), {}),
    name,
    origin: key,
    connect,
    deleted,
    config,
    secrets,
    state: { value: state ?? 'running', origin: stateNode ?? key },
    renamedFrom: deleted ? undefined : readName(last('renamedFrom'), reader),
  };
  for (const topic of topicsRead(asConnector(connector))) {
    const problem = topicNameProblem(topic);
    const hint = 'For a pattern, set topics.regex under `config`';
    if (problem) reader.report('invalid-name', `"${topic}" is no topic name: ${problem}`, topics ?? key, hint);
  }
  return connector;
}

function checkRenames(connectors: ReadonlyMap<string, DesiredConnector>, reader: Reader): void {
  const renamed = new Map<string, Origin>();
  for (const { renamedFrom } of connectors.values()) {
    if (!renamedFrom) continue;
    const { value, origin } = renamedFrom;
    const first = renamed.get(value);
    if (first) reader.duplicate(`The rename of ${value}`, first, origin);
    if (connectors.get(value)?.deleted === false)
      reader.report(
        'rename',
        `The connector ${value} is renamed here, and is still declared`,
        origin,
        'Remove one of the two',
      );
    renamed.set(value, origin);
  }
}

export function parseConnectors(
  { documents, here, reader, earlier }: ParseContext,
  connectPrincipals: Parsed['connectPrincipals'],
): Parsed {
  const connectors = new Map<string, DesiredConnector>();
  const connectorsElsewhere = new Map<string, Origin>();
  for (const document of documents) {
    for (const entry of entriesOf(child(document, 'connectors')).values()) {
      if (!here.has(document) || !isHere(entry.value, reader)) {
        connectorsElsewhere.set(reader.quiet().name(entry.key) ?? entry.key.text, entry.key);
        continue;
      }
      const connector = readConnector(entry, [...connectPrincipals.keys()], reader);
      const first = connector && connectors.get(connector.name);
      if (first) reader.duplicate(`The connector ${first.name}`, first.origin, entry.key);
      else if (connector) connectors.set(connector.name, connector);
    }
  }
  checkRenames(connectors, reader);
  const grants = [...connectors.values()].flatMap((connector) => {
    const { connect, deleted, origin } = connector;
    const principal = connectPrincipals.get(connect);
    if (principal === undefined || deleted) return [];
    refuseIfDeleted(earlier.access, principal, 'a connector', origin, reader);
    return rightsOf(asConnector(connector)).map((right) => ({
      value: allowing(principal, right.operation, right),
      origin,
    }));
  });
  const access =
    grants.length > 0 ? { ...earlier.access, grants: [...earlier.access.grants, ...grants] } : earlier.access;
  return { connectors, connectorsElsewhere, connectPrincipals, access };
}
