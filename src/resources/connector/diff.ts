import type { Check } from '../../core/check.ts';
import { type Desired, inScope, seeksUndeclared } from '../../core/desired.ts';
import { about } from '../../core/fields.ts';
import { error, targetHint, unreadable, warning } from '../../core/finding.ts';
import type { Diff, DiffOptions } from '../../core/kind.ts';
import { surely } from '../../core/known.ts';
import type { Change, Field, Finding } from '../../core/plan.ts';
import { at, sourceOf } from '../../core/source.ts';
import type { Needs, State } from '../../core/state.ts';
import { limitedSuggest, type suggest } from '../../core/suggest.ts';
import { byText } from '../../core/words.ts';
import { CONFIG, SENSITIVE } from '../config/index.ts';
import {
  CLASS,
  type ConnectCluster,
  type Connector,
  connectorNameProblem,
  type DesiredConnector,
  declaredSecrets,
  existingConnector,
  existingConnectors,
  idOf,
  pathOf,
  SECRETS,
  shownState,
} from './connector.ts';
import { shownConfig } from './doubtful.ts';
import { topicsRead } from './flows.ts';
import { SECRET_HINT } from './parse.ts';
import { isLiteralSecret, isWithheld, MASKED } from './secrets.ts';
import { asConnector, changed, clusterIn, predecessor } from './view.ts';

const kept = ({ connectors }: Desired): DesiredConnector[] =>
  [...connectors.values()].filter(({ deleted }) => !deleted);

export function needs(desired: Desired, options: DiffOptions): Needs {
  if (desired.connectors.size === 0 && !seeksUndeclared(desired, 'connectors', options)) return {};
  const connectors = kept(desired).map(asConnector);
  const connectorClasses = connectors.flatMap(({ config }) => config.get(CLASS) ?? []);
  const topics = connectors.flatMap(topicsRead);
  return { connectors: true, connectorClasses, appliedConnectorValues: true, ...declaredSecrets(desired), topics };
}

function configFields(wanted: DesiredConnector, live: Connector | undefined, rotate: readonly string[]): Field[] {
  const fields: Field[] = [];
  for (const [key, { value, origin }] of wanted.config) {
    const before = live?.config.get(key) ?? null;
    if (before !== value && before !== MASKED)
      fields.push({ path: pathOf(key), before, after: value, ...sourceOf(origin) });
  }
  for (const [key, { value, origin }] of wanted.secrets) {
    const isSet = isWithheld(live?.config.get(key) ?? null) && !live?.unsent?.includes(key);
    if (isSet && !rotate.includes(wanted.name) && !rotate.includes(key)) continue;
    fields.push({ path: SECRETS.path(key), before: null, after: null, secret: value, ...sourceOf(origin) });
  }
  for (const [key, before] of live?.config ?? [])
    if (!wanted.config.has(key) && !wanted.secrets.has(key)) fields.push({ path: pathOf(key), before, after: null });
  return fields;
}

/** Hides each live value that could be a secret, unless the journal shows that it came from the files. */
function concealed(fields: readonly Field[], live: Connector, wanted: DesiredConnector, { past }: State): Field[] {
  const shown = shownConfig(live, wanted.config);
  const resource = { kind: 'connector', name: wanted.name };
  return fields.map((field) => {
    if (field.before === null || shown.get(CONFIG.keyOf(field.path) ?? '') !== SENSITIVE) return field;
    const applied = past.known ? past.value.history.declarationsOf(resource, { attempted: true }) : [];
    return applied.some((values) => values[field.path] === field.before) ? field : { ...field, before: SENSITIVE };
  });
}

function upsert(
  wanted: DesiredConnector,
  { connectors }: ConnectCluster,
  state: State,
  options: DiffOptions,
  nearest: typeof suggest,
): Diff {
  const { name, origin, state: target, renamedFrom } = wanted;
  const found = connectors.get(name);
  const old = connectors.get(renamedFrom?.value ?? '');
  const from = found ? found.renamingFrom : old?.name;
  const live = from === undefined ? found : undefined;
  const here = { kind: 'connector', resource: name, ...at(renamedFrom?.origin ?? origin) } as const;
  if (live && old) {
    const hint = `Delete one of the two, or remove \`renamedFrom\` if ${old.name} is another connector by now`;
    const message = `Both ${name} and ${old.name} exist, so the offsets of ${old.name} cannot be carried over`;
    return { changes: [], findings: [error('rename', message, { ...here, hint })] };
  }
  if (from !== undefined && from !== renamedFrom?.value && connectors.has(from)) {
    const message = `${name} is from an unfinished rename of ${from}, which the files no longer ask for`;
    const hint = `To finish it, add "renamedFrom: ${from}". To keep ${from}, delete ${name} first`;
    return { changes: [], findings: [error('rename', message, { ...here, hint })] };
  }
  const findings: Finding[] = [];
  if (!found && renamedFrom && !old) {
    const meant = nearest(renamedFrom.value, connectors.keys());
    const message = `There is no connector ${renamedFrom.value}, so ${name} starts without its offsets`;
    const hint = meant ? `Did you mean ${meant}?` : 'Remove `renamedFrom` once every cluster has the new name';
    findings.push(warning('rename', message, { ...here, hint }));
  }
  const differing = configFields(wanted, live, options.rotate);
  const fields = live ? concealed(differing, live, wanted, state) : differing;
  const before = live ? shownState(live) : null;
  if (before !== target.value) fields.push({ path: 'state', before, after: target.value, ...sourceOf(target.origin) });
  if (from !== undefined)
    fields.unshift({ path: 'renamedFrom', before: null, after: from, ...sourceOf(renamedFrom?.origin) });
  const notes =
    from === undefined
      ? [...(live?.failures ?? [])]
      : [`Connector ${from} is stopped, hands over its offsets, and is deleted`];
  const change: Change = {
    kind: 'connector',
    name,
    id: idOf(wanted),
    action: live ? 'update' : 'create',
    fields,
    ...sourceOf(origin),
  };
  return { changes: fields.length > 0 ? [{ ...change, ...(notes.length > 0 && { notes }) }] : [], findings };
}

/** Only the plugin can tell that a key with a harmless name is a password. The line is not quoted. */
function literalPasswords({ name, config }: DesiredConnector, { passwordKeys }: ConnectCluster): Finding[] {
  const keys = passwordKeys.get(config.get(CLASS)?.value ?? '');
  return [...config]
    .filter(([key, { value }]) => keys?.has(key) && isLiteralSecret(key, value, keys))
    .map(([key, { origin }]) =>
      error('secret', `${key} is a password, so it cannot be written in the file`, {
        kind: 'connector',
        resource: name,
        hint: SECRET_HINT,
        excerpt: `${key}: ***`,
        ...sourceOf(origin),
      }),
    );
}

function deletion(live: Connector, name: string): Change {
  const fields = [CLASS, 'topics'].flatMap((key): Field[] => {
    const before = live.config.get(key);
    return before === undefined ? [] : [{ path: pathOf(key), before, after: null }];
  });
  return { kind: 'connector', name, id: idOf(live), action: 'delete', fields };
}

function isUndeclared(desired: Desired, { connect, name }: Connector): boolean {
  const isDeclared = desired.connectors.get(name)?.connect === connect || desired.connectorsElsewhere.has(name);
  return !isDeclared && inScope(desired.manage, 'connectors', name) && !connectorNameProblem(name);
}

export function diff(desired: Desired, state: State, options: DiffOptions): Diff {
  const seeks = seeksUndeclared(desired, 'connectors', options);
  const used = [
    ...Array.from(desired.connectors.values(), ({ connect }) => connect),
    ...(seeks ? desired.connectPrincipals.keys() : []),
  ];
  const findings = [...new Set(used)].flatMap((connect) => {
    const read = clusterIn(state, connect);
    if (read.known || read.why === 'offline') return [];
    if (seeks) return unreadable('the connectors', read);
    if (!options.targets) return unreadable('the connectors', read, { hint: targetHint(read) });
    return [...desired.connectors.values()]
      .filter((wanted) => wanted.connect === connect)
      .map(({ name, origin }) =>
        unreadable(`connector ${name}`, read, { kind: 'connector', resource: name, ...at(origin) }),
      );
  });
  const changes: Change[] = [];
  const renamed = new Set<string>();
  const nearest = limitedSuggest();
  for (const wanted of kept(desired)) {
    const { connect, name, renamedFrom } = wanted;
    const read = clusterIn(state, connect);
    if (!read.known) continue;
    for (const old of [renamedFrom?.value, existingConnector(state, connect, name)?.renamingFrom])
      if (old !== undefined) renamed.add(idOf({ connect, name: old }));
    const leaks = literalPasswords(wanted, read.value);
    const own =
      leaks.length > 0 ? { changes: [], findings: leaks } : upsert(wanted, read.value, state, options, nearest);
    changes.push(...own.changes);
    findings.push(...own.findings);
  }
  for (const live of used.length > 0 ? existingConnectors(state) : []) {
    const wanted = desired.connectors.get(live.name);
    if (wanted?.deleted && wanted.connect === live.connect) {
      if (!renamed.has(idOf(live))) changes.push({ ...deletion(live, live.name), ...sourceOf(wanted.origin) });
    } else if (seeks && isUndeclared(desired, live) && !renamed.has(idOf(live))) {
      // Two Connect clusters may each have a connector of this name.
      changes.push({
        ...deletion(live, desired.connectPrincipals.size > 1 ? idOf(live) : live.name),
        undeclared: true,
      });
    }
  }
  return { changes: changes.sort((left, right) => byText(left.name, right.name)), findings };
}

/** A topic that this plan deletes under a sink that already reads it is a loss instead, which can be allowed. */
export const checkSinkTopics: Check = ({ desired, before, after, changes }) => {
  const isMissing = (state: State, topic: string): boolean =>
    surely(state.topics.get(topic), (found) => found === null);
  const own = changes.filter(({ kind, action }) => kind === 'connector' && action !== 'delete');
  const sinks = new Map<string, { connector: Connector; was?: Connector; place: Partial<Finding> }>();
  for (const { connect, name, origin } of desired ? kept(desired) : []) {
    const was = existingConnector(before, connect, name);
    if (was)
      sinks.set(name, { connector: was, was, place: { kind: 'connector', resource: name, ...sourceOf(origin) } });
  }
  for (const change of own)
    sinks.set(change.name, {
      connector: changed(before, change),
      was: predecessor(before, change),
      place: about(change),
    });
  const nearest = limitedSuggest();
  function* declaredBut(topic: string): Generator<string> {
    for (const name of desired?.topics.keys() ?? []) if (name !== topic) yield name;
  }
  return [...sinks.values()].flatMap(({ connector, was, place }) =>
    topicsRead(connector)
      .filter(
        (topic) => isMissing(after, topic) && (isMissing(before, topic) || !was || !topicsRead(was).includes(topic)),
      )
      .map((topic) => {
        const meant = nearest(topic, declaredBut(topic));
        const message = `The sink reads topic ${topic}, which does not exist, and a broker may create it with its defaults`;
        const hint = meant ? `Did you mean ${meant}?` : 'Declare the topic, or take it out of `topics`';
        return error('missing-topic', message, { ...place, hint });
      }),
  );
};

export function abandoned(old: Desired, now: Desired): Finding[] {
  const renamed = new Set(kept(now).map(({ renamedFrom }) => renamedFrom?.value));
  const isPruned = (connector: Connector): boolean =>
    seeksUndeclared(now, 'connectors') && isUndeclared(now, connector);
  return kept(old)
    .map(asConnector)
    .filter(
      (each) => now.connectors.get(each.name)?.connect !== each.connect && !renamed.has(each.name) && !isPruned(each),
    )
    .map(({ name, connect }) =>
      warning('unmanaged', `This edit stops managing connector ${name}; it stays on the Connect cluster ${connect}`, {
        kind: 'connector',
        resource: name,
        hint: 'To delete it, keep its entry with "deleted: true". To rename it, give the new entry `renamedFrom`',
      }),
    );
}
