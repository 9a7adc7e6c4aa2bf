// Connectors as a declaration has them, as a change looks them up, and as a plan leaves them.

import type { Desired } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import { mapAt } from '../../core/group-by.ts';
import type { View } from '../../core/kind.ts';
import { assuming, type Known, known, mapKnown, unknown } from '../../core/known.ts';
import type { Change, Field } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { SENSITIVE } from '../config/index.ts';
import {
  CLASS,
  type ConnectCluster,
  type Connector,
  type ConnectorConfig,
  type DesiredConnector,
  existingConnector,
  idOf,
  keyOf,
  pathOf,
  placeOf,
  shownState,
} from './connector.ts';
import { MASKED } from './secrets.ts';

export function asConnector({ connect, name, config, secrets, state }: DesiredConnector): Connector {
  const values = Array.from(config, ([key, { value }]) => [key, value] as const);
  const hidden = Array.from(secrets.keys(), (key) => [key, SENSITIVE] as const);
  return { connect, name, config: new Map([...values, ...hidden]), state: state.value, failures: [] };
}

export function declare({ connectors }: Desired): Pick<State, 'connect'> {
  const byCluster = new Map<string, Map<string, Connector>>();
  for (const connector of connectors.values())
    if (!connector.deleted) mapAt(byCluster, connector.connect).set(connector.name, asConnector(connector));
  const clusters = Array.from(
    byCluster,
    ([name, own]) => [name, known({ connectors: own, passwordKeys: new Map() })] as const,
  );
  return { connect: known(new Map(clusters)) };
}

export function clusterIn({ connect, cluster }: State, name: string): Known<ConnectCluster> {
  if (!connect.known) return connect;
  const read = connect.value.get(name);
  if (read || !cluster.known) return read ?? known({ connectors: new Map(), passwordKeys: new Map() });
  return unknown(
    'unsupported',
    `the cluster's entry in the files has no Connect cluster${name && ` ${name}`} under \`connect\``,
  );
}

export function viewer(state: State): (change: Change) => View {
  return (change) => {
    const { connect, name } = placeOf(change);
    return mapKnown(clusterIn(state, connect), ({ connectors }) => {
      const live = connectors.get(name);
      // A rename that was cut short is made again from its start.
      if (!live || (change.action === 'create' && live.renamingFrom !== undefined)) return null;
      const view = new Map<string, string>(Array.from(live.config, ([key, value]) => [pathOf(key), value]));
      for (const { path, before, after } of change.fields) {
        if (before === SENSITIVE && view.has(path) && ![after, MASKED].includes(view.get(path) as string))
          view.set(path, SENSITIVE);
        const isTakenAsMade = view.get(path) === MASKED || (path === 'renamedFrom' && !connectors.has(after ?? ''));
        if (after !== null && isTakenAsMade) view.set(path, after);
      }
      return view.set('id', idOf(live)).set('state', shownState(live));
    });
  };
}

/** `secret` gives what to put for a reference. */
export function editedConfig(
  config: ConnectorConfig,
  fields: readonly Field[],
  secret: (reference: string) => string,
): Map<string, string> {
  const edited = new Map(config);
  for (const field of fields) {
    const key = keyOf(field.path);
    const value = field.secret === undefined ? field.after : secret(field.secret);
    if (key !== undefined && value === null) edited.delete(key);
    else if (key !== undefined && value !== null) edited.set(key, value);
  }
  return edited;
}

/** The connector whose work a change carries on: itself, or the one that it is renamed from. */
export function predecessor(state: State, change: Change): Connector | undefined {
  const { connect, name } = placeOf(change);
  return existingConnector(state, connect, change.action === 'create' ? fieldAt(change, 'renamedFrom')?.after : name);
}

/** The connector as a creation or an update leaves it. */
export function changed(state: State, change: Change): Connector {
  const live = change.action === 'update' ? predecessor(state, change) : undefined;
  const config = editedConfig(live?.config ?? new Map(), change.fields, () => SENSITIVE);
  return {
    ...placeOf(change),
    config,
    isSink: config.get(CLASS) === live?.config.get(CLASS) ? live?.isSink : undefined,
    state: fieldAt(change, 'state')?.after ?? live?.state ?? 'running',
    failures: [],
  };
}

export function project(state: State, changes: readonly Change[]): Partial<State> {
  const projectOn = (connect: string, cluster: ConnectCluster): ConnectCluster => {
    const connectors = new Map(cluster.connectors);
    for (const change of changes.filter((each) => placeOf(each).connect === connect)) {
      connectors.delete(fieldAt(change, 'renamedFrom')?.after ?? '');
      if (change.action === 'delete') connectors.delete(placeOf(change).name);
      else connectors.set(placeOf(change).name, changed(state, change));
    }
    return { ...cluster, connectors };
  };
  const connect = mapKnown(state.connect, (clusters) => {
    const after = new Map(clusters);
    for (const name of new Set(changes.map((change) => placeOf(change).connect)))
      after.set(
        name,
        mapKnown(clusterIn(state, name), (cluster) => projectOn(name, cluster)),
      );
    return after;
  });
  return { connect };
}

/** The keys that the connector's plugin says are passwords. */
export function passwordKeysFor(state: State, change: Change): ReadonlySet<string> | undefined {
  const type = fieldAt(change, 'class')?.after ?? predecessor(state, change)?.config.get(CLASS) ?? '';
  return assuming(clusterIn(state, placeOf(change).connect), null)?.passwordKeys.get(type);
}
