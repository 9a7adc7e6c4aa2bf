// A kind, a backend and a cluster that live in memory, for tests of the core. Nothing here knows Kafka.
//
// The kind is "item": a name with fields of text. A value that starts with `${` is a secret's reference, and the value
// "lossy" needs consent. Adding the kind to `KindTypes` would add it to the product's types, so it is cast instead.

import { type ApplyOptions, applySteps } from '../../src/core/applying/apply.ts';
import type { Cluster, ClusterInfo, ClusterReader, WriteOptions, WriteResult } from '../../src/core/backend.ts';
import { EVERY_ACTION } from '../../src/core/change-form.ts';
import type { Desired } from '../../src/core/desired.ts';
import { blocked } from '../../src/core/finding.ts';
import type { ApplyingHooks } from '../../src/core/hooks.ts';
import { type Kind, type KindName, PLAIN_DIFF } from '../../src/core/kind.ts';
import { Kinds } from '../../src/core/kinds.ts';
import { isUnread, type Known, known, mapKnown, unknown } from '../../src/core/known.ts';
import type { Change, Field, Plan } from '../../src/core/plan.ts';
import { type Planned, type PlanOptions, planCluster } from '../../src/core/planning/plan.ts';
import type { State } from '../../src/core/state.ts';
import type { Phase } from '../../src/core/step.ts';
import { onFakeClock } from './fake-clock.ts';

/** Fields by item. */
export type Items = Record<string, Record<string, string>>;

export interface ItemWrite {
  readonly op: Change['action'];
  readonly name: string;
  readonly fields: readonly Field[];
}

export interface MemoryServer {
  readonly id: string;
  /** How long after a write this server shows it. */
  lagMs: number;
  /** It answers no read. */
  silent: boolean;
  up: boolean;
}

export class MemoryCluster {
  readonly servers: MemoryServer[] = ['1', '2', '3'].map((id) => ({ id, lagMs: 0, silent: false, up: true }));
  /** Every write that arrived, such as "create a" or "validate create a". */
  readonly log: string[] = [];
  /** Runs as a write arrives. A result takes the place of the write. */
  onWrite: (write: ItemWrite, options: WriteOptions) => WriteResult | undefined = () => undefined;
  readonly id: string;
  private readonly versions: { at: number; items: Items }[];

  constructor(items: Items = {}, id = 'memory') {
    this.id = id;
    this.versions = [{ at: Number.NEGATIVE_INFINITY, items }];
  }

  get items(): Items {
    return this.versions.at(-1)?.items ?? {};
  }

  set items(items: Items) {
    this.versions.push({ at: Date.now(), items });
  }

  server(id: string): MemoryServer {
    return this.servers.find((server) => server.id === id) as MemoryServer;
  }

  /** What the core takes. Its reads go to the server with this id. */
  connect(serverId = '1'): Cluster {
    const reached = { id: this.id, address: 'memory:1' } as ClusterInfo;
    const connection = { reached, info: async () => reached, principal: () => 'User:test', close: () => {} };
    return { ...connection, memory: this, serverId } as unknown as Cluster;
  }

  read(serverId: string): Known<Items> {
    const { silent, lagMs } = this.server(serverId);
    if (silent) return unknown('no-answer', 'it does not answer');
    return known(this.versions.findLast(({ at }) => lagMs === 0 || at <= Date.now() - lagMs)?.items ?? {});
  }

  write(write: ItemWrite, options: WriteOptions): WriteResult {
    if (options.signal?.aborted) return { status: 'unsent' };
    this.log.push(`${options.validateOnly ? 'validate ' : ''}${write.op} ${write.name}`);
    const result = this.onWrite(write, options);
    if (result) return result;
    if (write.op === 'create' && write.name in this.items) return refused('EXISTS', 'It exists already');
    if (!options.validateOnly) this.items = written(this.items, write, options.secret);
    return { status: 'done' };
  }
}

/** The service reads EXISTS as a repeat, DENIED as unauthorized and INVALID as invalid. */
export function refused(error: string, message: string): WriteResult {
  return { status: 'failed', error, message };
}

function written(items: Items, { op, name, fields }: ItemWrite, reveal?: WriteOptions['secret']): Items {
  const { [name]: old, ...others } = items;
  if (op === 'delete') return others;
  const item = { ...old };
  for (const { path, after, secret } of fields) {
    const value = secret ? (reveal?.(secret) ?? secret) : after;
    if (value === null) delete item[path];
    else item[path] = value;
  }
  return { ...others, [name]: item };
}

function changeOf(name: string, live: Items[string] | undefined, wanted: Items[string] | undefined): Change[] {
  const fields = Object.keys({ ...live, ...wanted }).flatMap((path): Field[] => {
    const [before, after] = [live?.[path] ?? null, wanted?.[path] ?? null];
    if (after?.startsWith('${')) return before === null ? [{ path, before, after: null, secret: after }] : [];
    return before === after ? [] : [{ path, before, after }];
  });
  const action = !live ? 'create' : wanted ? 'update' : 'delete';
  return fields.length > 0 ? [{ kind: 'item' as KindName, name, action, fields }] : [];
}

const itemsIn = (state: State) => (state as unknown as { items: Known<Items> }).items;
const connectionOf = (reader: ClusterReader) => reader as unknown as { memory: MemoryCluster; serverId: string };
const MEANINGS = { EXISTS: 'repeat', DENIED: 'unauthorized', INVALID: 'invalid' } as const;

const backend: Kind['backend'] = {
  service: {
    name: 'Memory',
    async servers(reader) {
      const { memory } = connectionOf(reader);
      const info = await reader.info();
      return memory.servers
        .filter(({ up }) => up)
        .map(({ id }) => ({
          id,
          label: `server ${id}`,
          reader: memory.connect(id),
          info,
          isUp: async () => memory.server(id).up,
        }));
    },
    meaningOf: (error) => MEANINGS[error as keyof typeof MEANINGS],
  },
  supports: async () => known(true),
  write: async (cluster, writes, options = {}) =>
    writes.map((write) => connectionOf(cluster).memory.write(write as unknown as ItemWrite, options)),
};

/** Each action is a phase of its own, in the order create, update, delete. */
export function memoryKinds(applying?: ApplyingHooks<ItemWrite>): Kinds {
  const kind = {
    name: 'item' as KindName,
    ownership: { declared: () => [] },
    wording: { title: (name: string) => `item ${name}`, field: (path) => path, value: (_, value) => value },
    unread: (gap) => ({ items: gap }) as never,
    needs: () => ({}),
    needsToJudge: () => ({}),
    needsToView: () => ({}),
    async read(reader, _, { state }) {
      const { memory, serverId } = connectionOf(reader);
      return isUnread(itemsIn(state)) ? ({ items: memory.read(serverId) } as never) : undefined;
    },
    diff(desired, state) {
      const [read, { items }] = [itemsIn(state), desired as unknown as { items: Items }];
      if (!read.known) throw new Error(read.detail);
      const names = Object.keys({ ...read.value, ...items }).sort();
      return { changes: names.flatMap((name) => changeOf(name, read.value[name], items[name])), findings: [] };
    },
    viewer: (state) => (change) =>
      mapKnown(itemsIn(state), ({ [change.name]: item }) => (item ? new Map(Object.entries(item)) : null)),
    project: (state, changes) =>
      ({
        items: mapKnown(itemsIn(state), (items) =>
          changes.reduce((so, { action, name, fields }) => written(so, { op: action, name, fields }), items),
        ),
      }) as never,
    abandoned: () => [],
    validity: [],
    cost: ({ changes }) =>
      changes
        .filter(({ fields }) => fields.some(({ after }) => after === 'lossy'))
        .map(({ name }) => blocked('data-loss', name, 'lossy', 'This loses data')),
    recording: { declared: () => [] },
    form: { actions: EVERY_ACTION, makes: () => true },
    backend,
    steps: (changes) =>
      changes.map((change) => ({
        phase: change.action as Phase,
        write: { op: change.action, name: change.name, fields: change.fields } as never,
        activity: `${change.action} items`,
        change,
      })),
    applying: applying as Kind['applying'],
  } satisfies Partial<Kind>;
  return new Kinds([kind as unknown as Kind], EVERY_ACTION as unknown as Phase[]);
}

/** Whatever else the cluster has is deleted. */
export function desiredItems(items: Items): Desired {
  return { manage: { prune: true }, allow: [], items } as unknown as Desired;
}

export const PLAN_OPTIONS: PlanOptions = { ...PLAIN_DIFF, allow: [], applying: true, now: Date.UTC(2027, 0, 1) };

export function planItems(memory: MemoryCluster, items: Items, kinds = memoryKinds()): Promise<Planned> {
  return planCluster(kinds, memory.connect(), desiredItems(items), PLAN_OPTIONS);
}

/** Plans and applies, on a fake clock. */
export function applyItems(
  memory: MemoryCluster,
  items: Items,
  options: Partial<ApplyOptions> = {},
  kinds = memoryKinds(),
): Promise<Plan> {
  return onFakeClock(async () =>
    applySteps(kinds, memory.connect(), await planItems(memory, items, kinds), { secret: () => 'hunter2', ...options }),
  );
}

/** A line for each change, such as "a failed: It exists already". */
export function outcomes({ changes }: Plan): string[] {
  return changes.map(({ name, status, error }) => `${name} ${status}${error ? `: ${error}` : ''}`);
}
