import type { Desired } from '../../core/desired.ts';
import { FieldFamily } from '../../core/fields.ts';
import type { Known } from '../../core/known.ts';
import type { Declared, Metadata } from '../../core/ownership.ts';
import type { Change, Field } from '../../core/plan.ts';
import type { Written } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { CONFIG } from '../config/index.ts';

export const TARGET_STATES = ['running', 'paused', 'stopped'] as const;
export type TargetState = (typeof TARGET_STATES)[number];

/** With Connect's own keys, such as `connector.class`. */
export type ConnectorConfig = ReadonlyMap<string, string>;

export interface Connector {
  /** The name of its Connect cluster. */
  readonly connect: string;
  readonly name: string;
  /** It holds no secret: SENSITIVE or MASKED stands in for each. */
  readonly config: ConnectorConfig;
  /** Keys that only the files call secret. kapply has not sent them, so the worker's config has no note of them. */
  readonly unsent?: readonly string[];
  /** Keys whose live values could be secrets. Only the files can vouch for one, and no output shows it until they do. */
  readonly doubtful?: ReadonlySet<string>;
  /** Absent until a worker has told. */
  readonly isSink?: boolean;
  /** A target state, or a passing one such as `unassigned`. */
  readonly state: string;
  /** Why it or its tasks have failed, a line for each cause. */
  readonly failures: readonly string[];
  /** It was made by a rename that has not finished, and so has never run. */
  readonly renamingFrom?: string;
}

export interface ConnectCluster {
  readonly connectors: ReadonlyMap<string, Connector>;
  /** By class, the keys that its plugin says are passwords. */
  readonly passwordKeys: ReadonlyMap<string, ReadonlySet<string>>;
}

export interface DesiredConnector extends Declared {
  readonly connect: string;
  readonly deleted: boolean;
  readonly config: ReadonlyMap<string, Written<string>>;
  /** References, by config key. */
  readonly secrets: ReadonlyMap<string, Written<string>>;
  readonly state: Written<TargetState>;
  readonly renamedFrom?: Written<string>;
}

/** A connector's name, and a key that the files have under its `secrets`. */
export type DeclaredSecret = readonly [name: string, key: string];

/** Every read that may be shown passes these on, since a connector that was made by hand has no note of its secrets. */
export function declaredSecrets(desired: Desired | undefined): { connectorSecrets: DeclaredSecret[] } {
  const connectorSecrets = [...(desired?.connectors.values() ?? [])].flatMap(({ name, renamedFrom, secrets }) =>
    [name, renamedFrom?.value ?? []]
      .flat()
      .flatMap((each) => Array.from(secrets.keys(), (key) => [each, key] as const)),
  );
  return { connectorSecrets };
}

export interface InventoryConnector extends Metadata {
  readonly connect?: string;
  readonly config: ConnectorConfig;
  readonly state?: string;
  readonly deleted?: boolean;
}

export const CLASS = 'connector.class';
export const TASKS = 'tasks.max';
export const SECRETS = new FieldFamily('secrets');

/** The keys of Connect's config that have a key of their own in a file. */
export const OWN_KEYS: ReadonlyMap<string, 'class' | 'topics' | 'tasks'> = new Map([
  [CLASS, 'class'],
  ['topics', 'topics'],
  [TASKS, 'tasks'],
]);

/** Connect stores keys that it does not know, so kplan keeps two notes in a connector's own config. */
export const NOTES = { secretKeys: 'kplan.secrets', renamingFrom: 'kplan.renaming.from' } as const;

export const pathOf = (key: string): Field['path'] => OWN_KEYS.get(key) ?? CONFIG.path(key);

/** The config key that a field sets, if it sets one. */
export function keyOf(path: string): string | undefined {
  return CONFIG.keyOf(path) ?? SECRETS.keyOf(path) ?? [...OWN_KEYS].find(([, own]) => own === path)?.[0];
}

export function listIn(text: string | undefined): string[] {
  return (text ?? '').split(',').flatMap((item) => item.trim() || []);
}

/** Two lists of the same topics are the same. */
export const topicList = (topics: readonly string[]): string => [...new Set(topics)].sort().join(',');

/** Connect takes some names that it cannot be asked about afterwards. */
export function connectorNameProblem(name: string): string | undefined {
  if (/[/%\\;\p{Cc}]/u.test(name)) return 'it cannot hold /, \\, %, ; or a control character';
  if (name !== name.trim()) return 'it cannot start or end with a space';
  return /^\.{0,2}$/.test(name) ? 'it cannot be empty, "." or ".."' : undefined;
}

/** A change's id says on which Connect cluster it is made. */
export const idOf = ({ connect, name }: Pick<Connector, 'connect' | 'name'>): string => `${connect}/${name}`;

export function placeOf({ id = '' }: Pick<Change, 'id'>): Pick<Connector, 'connect' | 'name'> {
  const cut = id.lastIndexOf('/');
  return { connect: id.slice(0, cut), name: id.slice(cut + 1) };
}

export function connectClusters({ connect }: State): [string, Known<ConnectCluster>][] {
  return connect.known ? [...connect.value] : [];
}

/** Those of every Connect cluster that was read. */
export function existingConnectors(state: State): Connector[] {
  return connectClusters(state).flatMap(([, read]) => (read.known ? [...read.value.connectors.values()] : []));
}

export function existingConnector(
  state: State,
  connect: string,
  name: string | null | undefined,
): Connector | undefined {
  const read = state.connect.known ? state.connect.value.get(connect) : undefined;
  return read?.known && name ? read.value.connectors.get(name) : undefined;
}

export const shownState = ({ state, failures }: Connector): string => (failures.length > 0 ? 'failed' : state);

/** Connect finds a class by its full name, its simple name, or that without "Connector". */
export function classAlias(config: ConnectorConfig): string {
  return (config.get(CLASS) ?? '').replace(/^.*\.|Connector$/g, '');
}
