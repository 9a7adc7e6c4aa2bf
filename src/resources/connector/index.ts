// Kafka Connect's connectors: their configs, states and offsets. The rest loads once files or a worker have one.

import { overHttp } from '../../backends/http/index.ts';
import { sendSteps } from '../../core/applying/send.ts';
import { EVERY_ACTION } from '../../core/change-form.ts';
import type { Desired } from '../../core/desired.ts';
import { fieldAt } from '../../core/fields.ts';
import { partOfEach, tallyOf } from '../../core/inventory.ts';
import { type Kind, type ParseContext, type PartOf, PLAIN_DIFF } from '../../core/kind.ts';
import { isUnread, type Known, known } from '../../core/known.ts';
import { lazyCode } from '../../core/lazy.ts';
import type { Change } from '../../core/plan.ts';
import type { Origin } from '../../core/source.ts';
import type { Needs } from '../../core/state.ts';
import { child, entriesOf, given } from '../../files/nodes.ts';
import { sortedSection } from '../../files/write-yaml.ts';
import { readPrincipal } from '../acl/index.ts';
import { CONFIG } from '../config/index.ts';
import { topicNameProblem } from '../topic/index.ts';
import {
  type ConnectCluster,
  connectorNameProblem,
  type DeclaredSecret,
  type DesiredConnector,
  declaredSecrets,
  existingConnectors,
  type InventoryConnector,
  keyOf,
  listIn,
  pathOf,
  placeOf,
  SECRETS,
  TARGET_STATES,
} from './connector.ts';
import { CONNECTOR_OWNERSHIP } from './ownership.ts';
import type { ConnectorWrite } from './write.ts';

export { connectorNameProblem } from './connector.ts';
export { isLiteralSecret, variableFor } from './secrets.ts';

declare module '../../core/desired.ts' {
  interface Scopes {
    readonly connectors?: Globs;
  }
}

declare module '../../core/kind.ts' {
  interface KindTypes {
    connector: {
      desired: {
        readonly connectors: ReadonlyMap<string, DesiredConnector>;
        /** Connectors that `only` leaves out here. They are never pruned. */
        readonly connectorsElsewhere: ReadonlyMap<string, Origin>;
        /** Each Connect cluster by name, with the principal of its workers. */
        readonly connectPrincipals: ReadonlyMap<string, string | undefined>;
        /** With the grants that connectors need. */
        readonly access: KindTypes['acl']['desired']['access'];
      };
      state: { readonly connect: Known<ReadonlyMap<string, Known<ConnectCluster>>> };
      needs: {
        connectors: boolean;
        /** Which keys are passwords for these classes too. */
        connectorClasses: readonly string[];
        connectorSecrets: readonly DeclaredSecret[];
        /** What was last applied, in the place of each value that a worker masks. */
        appliedConnectorValues: boolean;
      };
      inventory: { readonly connectors: Map<string, InventoryConnector> };
      write: ConnectorWrite;
      path: 'class' | 'topics' | 'tasks' | 'state' | 'renamedFrom' | `${'config' | 'secrets'}.${string}`;
    };
  }
}

const { load, code, ifLoaded } = lazyCode(() => import('./loaded.ts'));

async function parse(context: ParseContext): Promise<PartOf<'connector', 'desired'>> {
  const { documents, cluster, reader, earlier } = context;
  const connectPrincipals = new Map(
    Array.from(entriesOf(child(cluster, 'connect')), ([name, { value }]) => [
      name,
      readPrincipal(given(value, 'principal'), reader),
    ]),
  );
  if (documents.some((document) => child(document, 'connectors') ?? child(child(document, 'manage'), 'connectors')))
    return (await load()).parseConnectors(context, connectPrincipals);
  return { connectors: new Map(), connectorsElsewhere: new Map(), connectPrincipals, access: earlier.access };
}

const valuesAt = (changes: readonly Change[], path: 'class' | 'topics'): string[] =>
  changes.flatMap((change) => listIn(fieldAt(change, path)?.after ?? ''));

function recorded({ connectors }: Desired): [string, Record<string, string>][] {
  return [...connectors.values()]
    .filter(({ deleted }) => !deleted)
    .map(({ name, config, state }) => {
      const values = Array.from(config, ([key, { value }]) => [pathOf(key), value]);
      return [name, { ...Object.fromEntries(values), state: state.value }];
    });
}

export const connectorKind: Kind<'connector'> = {
  name: 'connector',
  wording: {
    title: (name) => `connector ${name}`,
    field: (path) => CONFIG.keyOf(path) ?? SECRETS.keyOf(path) ?? path,
    value: (_path, value) => value,
    isSame: (_path, left, right) => left === right,
    isDeclaredDeleted: ({ undeclared }) => !undeclared,
  },
  aliasesOf: (change) => [placeOf(change).name, fieldAt(change, 'renamedFrom')?.after ?? []].flat(),
  scope: { key: 'connectors', namesSeen: (state) => existingConnectors(state).map(({ name }) => name) },
  ownership: {
    ...CONNECTOR_OWNERSHIP,
    uses: ({ connectors }) => [...connectors.values()].flatMap((one) => code().usesOf(one)),
  },
  parse,
  declare: (desired) => ifLoaded()?.declare(desired) ?? { connect: known(new Map()) },
  unread: (gap) => ({ connect: gap }),
  needs: (desired, options) => ifLoaded()?.needs(desired, options) ?? {},
  needsToJudge: (changes): Needs => ({
    connectors: true,
    connectorClasses: valuesAt(changes, 'class'),
    appliedConnectorValues: true,
    topics: valuesAt(changes, 'topics').filter((topic) => !topicNameProblem(topic)),
  }),
  needsToView: () => ({ connectors: true }),
  async read(reader, needs, { state }) {
    if (!needs.connectors || !isUnread(state.connect)) return undefined;
    return { connect: await (await load()).readConnect(reader, needs) };
  },
  diff: (desired, state, options) => ifLoaded()?.diff(desired, state, options) ?? { changes: [], findings: [] },
  viewer: (state) => code().viewer(state),
  project: (state, changes) => code().project(state, changes),
  abandoned: (old, now) => ifLoaded()?.abandoned(old, now) ?? [],
  validity: [(context) => ifLoaded()?.checkSinkTopics(context) ?? []],
  async cost(context, measuring) {
    const { reader } = measuring;
    const own = context.changes.filter(({ kind }) => kind === 'connector');
    const mayTakeAway = context.changes.some(({ kind, action }) => kind === 'acl' || action === 'delete');
    const hasWorkers = reader ? Boolean(reader.connect?.size) : existingConnectors(context.before).length > 0;
    const findings = await Promise.all([
      own.length > 0 && reader ? (await import('./validate.ts')).validateChanges(reader, own, context.before) : [],
      own.length > 0 ? (await import('./losses.ts')).connectorLosses(context, own, measuring) : [],
      hasWorkers && mayTakeAway ? (await import('./in-use.ts')).connectorsAtRisk(context, reader) : [],
    ]);
    return findings.flat();
  },
  form: {
    actions: EVERY_ACTION,
    makes({ path, after, secret }, change) {
      const isItsOwn =
        [placeOf(change).name, change.id].includes(change.name) && !connectorNameProblem(placeOf(change).name);
      if (!isItsOwn || (secret !== undefined) !== (SECRETS.keyOf(path) !== undefined)) return false;
      if (path === 'renamedFrom')
        return change.action === 'create' && !connectorNameProblem(after ?? '') && after !== change.name;
      return path === 'state' ? TARGET_STATES.some((state) => state === after) : keyOf(path) !== undefined;
    },
  },
  backend: overHttp<ConnectorWrite>({
    name: 'Kafka Connect',
    write: async (cluster, write, options) => (await import('./write.ts')).writeConnector(cluster, write, options),
  }),
  steps: (changes, { before }) =>
    changes.map((change) => ({
      phase: 'change-connectors',
      activity: 'changing connectors',
      write: { op: 'change-connector', change, passwordKeys: code().passwordKeysFor(before, change) },
      change,
    })),
  recording: { declared: recorded, claims: ({ connectors }) => [...connectors.keys()] },
  importing: {
    empty: () => ({ connectors: new Map() }),
    needs: { connectors: true },
    needsOfFiles: declaredSecrets,
    load,
    describe: (importer) => ifLoaded()?.describe(importer),
    write: (inventories) =>
      partOfEach(inventories, 'connectors', ({ connectors }) => ({
        connectors: sortedSection(connectors, (one, name) => code().connectorEntry(one, name)),
      })),
    tally: tallyOf('connector', ({ connectors }) => connectors.size),
  },
  adopting: { edit: (adoption, changes) => code().adoptConnectors(adoption, changes) },
  auditing: {
    // Connect is read only once, and the audit goes on to plan the files.
    needs: (desired) => ({ ...(desired && ifLoaded()?.needs(desired, PLAIN_DIFF)), topics: [], connectors: true }),
    judge: (state, desired) => ifLoaded()?.auditConnectors(state, desired) ?? {},
    originOf: (name, { connectors }) => connectors.get(name)?.origin,
  },
  showing: async () => (await import('./showing.ts')).CONNECTOR_SHOWING,
  planning: { dependency: (leftOut) => ifLoaded()?.connectorDependency(leftOut) ?? (() => undefined) },
  applying: {
    // A change takes several requests, so one that fails may have been made in part.
    send: (steps, applying, report) =>
      sendSteps(applying, steps, { ...applying.options, onProgress: (done) => report({ done, total: steps.length }) }),
  },
};
