// Consumer, share and streams groups: their configs, where they start, resets of their offsets, and their deletion.
// This file holds only what every plan needs. The rest is loaded when the files, a saved plan or a command touch a group.

import { onKafka } from '../../backends/kafka/cluster.ts';
import { EVERY_ACTION } from '../../core/change-form.ts';
import { partOfEach, tallyOf } from '../../core/inventory.ts';
import type { Kind } from '../../core/kind.ts';
import { lazyCode } from '../../core/lazy.ts';
import { ownedByName } from '../../core/ownership.ts';
import { child } from '../../files/nodes.ts';
import { sortedSection } from '../../files/write-yaml.ts';
import { CONFIG, type ConfigPath, configSection } from '../config/index.ts';
import { GROUP_WORDING, makes, OFFSET } from './fields.ts';
import { needs, needsToJudge, needsToView } from './needs.ts';
import {
  type BoundsQuery,
  type DesiredGroup,
  type GroupsState,
  groupNameProblem,
  type InventoryGroup,
} from './state.ts';
import type { GroupWrite } from './write.ts';

export type { ShownGroup } from './showing.ts';
export { groupNameProblem, type InventoryGroup } from './state.ts';

declare module '../../core/kind.ts' {
  interface KindTypes {
    group: {
      desired: { readonly groups: ReadonlyMap<string, DesiredGroup> };
      state: GroupsState;
      needs: {
        /** The members and offsets of these. */
        groups: readonly string[];
        groupConfigs: readonly string[];
        everyGroupConfig: boolean;
        logs: readonly BoundsQuery[];
      };
      path: ConfigPath | `${'start' | 'reset' | 'offset'}.${string}`;
      inventory: { readonly groups: Map<string, InventoryGroup> };
      write: GroupWrite;
    };
  }
}

const { load, code, ifLoaded } = lazyCode(() => import('./loaded.ts'));

export const groupKind: Kind<'group'> = {
  name: 'group',
  wording: GROUP_WORDING,
  ownership: ownedByName('groups', ({ groups }) => groups.values()),
  parse: async (context) =>
    context.documents.some((document) => child(document, 'groups'))
      ? (await load()).parseGroups(context)
      : { groups: new Map() },
  declare: (desired) => ifLoaded()?.declare(desired) ?? {},
  unread: (gap) => ({
    groups: new Map(),
    groupIds: [],
    groupConfigs: new Map(),
    everyGroupConfig: gap,
    logs: new Map(),
    partitionCounts: new Map(),
    positions: new Map(),
  }),
  needs,
  needsToJudge,
  needsToView,
  read: async ({ kafka }, wanted, { state }) =>
    wanted.groups || wanted.logs || wanted.everyGroupConfig ? (await load()).read(kafka, wanted, state) : undefined,
  diff: (desired, state) => ifLoaded()?.diff(desired, state) ?? { changes: [], findings: [] },
  viewer: (state) => (change) => code().view(state, change),
  project: (state, changes) => code().project(state, changes),
  explain: (change, before) => code().explain(change, before),
  abandoned: (old, now) => ifLoaded()?.abandoned(old, now) ?? [],
  validity: [(context) => ifLoaded()?.checkGroups(context) ?? []],
  cost: (context, measuring) => ifLoaded()?.cost(context, measuring) ?? [],
  form: { actions: EVERY_ACTION, mayLackFields: true, takesName: (name) => !groupNameProblem(name), makes },
  backend: {
    service: onKafka<never>({}).service,
    supports: (reader, write) => code().GROUP_BACKEND.supports(reader, write),
    write: (cluster, writes, options) => code().GROUP_BACKEND.write(cluster, writes, options),
  },
  steps: (changes, context) => code().steps(changes, context),
  recording: {
    declared: (desired) => ifLoaded()?.recorded(desired) ?? [],
    claims: ({ groups }) => [...groups.values()].flatMap(({ name, deleted }) => (deleted ? name : [])),
    deedsOf: (change) => code().deedsOf(change),
  },
  importing: {
    empty: () => ({ groups: new Map() }),
    needs: { everyGroupConfig: true },
    describe: (importer) => ifLoaded()?.describe(importer),
    write: (inventories) =>
      partOfEach(inventories, 'groups', ({ groups }) => ({
        groups: sortedSection(groups, ({ config, ...rest }) => ({
          ...rest,
          config: config && (configSection(config) ?? {}),
        })),
      })),
    tally: tallyOf('group', ({ groups }) => groups.size),
  },
  adopting: { edit: (adoption, changes) => code().adopt(adoption, changes) },
  auditing: {
    needs: (desired) => (desired?.groups.size ? { groups: [...desired.groups.keys()] } : {}),
    judge: (state, desired, reader) => (desired?.groups.size ? code().audit(state, desired, reader) : {}),
    originOf: (name, { groups }) => groups.get(name)?.origin,
  },
  showing: async () => (await import('./showing.ts')).GROUP_SHOWING,
  planning: {
    alignCauses: (fields) => code().alignCauses(fields),
    // What `latest` or `earliest` stands for moves on, and a saved plan sets the offsets that were reviewed.
    isChosen: OFFSET.has,
    dependency: (leftOut) => ifLoaded()?.dependency(leftOut) ?? (() => undefined),
  },
  applying: {
    shapeOf: (write) => (write.op === 'alter-group' ? `group ${JSON.stringify([...write.entries])}` : undefined),
    prepare: (steps, applying) => code().prepare(steps, applying),
    verifiesItself: (field) => !CONFIG.has(field),
    verify: (steps, applying) => code().verify(steps, applying),
  },
};
