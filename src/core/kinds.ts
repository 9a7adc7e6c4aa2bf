import type { Cluster, ClusterReader } from './backend.ts';
import type { Check, CheckContext } from './check.ts';
import type { Desired } from './desired.ts';
import { groupBy } from './group-by.ts';
import type { Inventory } from './inventory.ts';
import type { Diff, DiffOptions, Kind, KindName, View } from './kind.ts';
import { isUnread, known, OFFLINE, UNREAD, type Unknown } from './known.ts';
import type { Change, Finding } from './plan.ts';
import { mergeNeeds, type Needs, type State } from './state.ts';
import type { Phase } from './step.ts';

/** The list of kinds, and what the core does to all of them at once. */
export class Kinds {
  /** In the order that files are parsed and plans are shown. */
  readonly all: readonly Kind[];
  readonly phases: readonly Phase[];
  private readonly sharedChecks: readonly Check[];

  constructor(all: readonly Kind[], phases: readonly Phase[], sharedChecks: readonly Check[] = []) {
    this.all = all;
    this.phases = phases;
    this.sharedChecks = sharedChecks;
  }

  of({ kind }: { readonly kind: KindName }): Kind {
    return this.all.find(({ name }) => name === kind) as Kind;
  }

  /** What a message calls the resource of a change, such as "topic orders", or the group that it is shown in. */
  titleOf(change: Change): string {
    return change.group ?? this.of(change).wording.title(change.name);
  }

  /** Each kind that has changes, with those. */
  split(changes: readonly Change[]): [Kind, Change[]][] {
    const byName = groupBy(changes, ({ kind }) => kind);
    return this.all.flatMap((kind) => (byName.has(kind.name) ? [[kind, byName.get(kind.name) as Change[]]] : []));
  }

  unread(gap: Unknown): State {
    return Object.assign({ cluster: gap, past: gap }, ...this.all.map((kind) => kind.unread(gap)));
  }

  emptyInventory(): Inventory {
    const parts = this.all.map((kind) => kind.importing.empty());
    return Object.assign({ clusters: new Map(), ignoreConfig: new Set() }, ...parts);
  }

  /** A declaration as the state of a cluster that matches it. */
  declare(desired: Desired): State {
    return Object.assign(this.unread(OFFLINE), ...this.all.map((kind) => kind.declare(desired)));
  }

  /** Starts a read for the next `read` to build on. That one also reports its failure. */
  readAhead(cluster: Cluster, needs: Needs): ClusterReader['readAhead'] {
    const start = { state: this.unread(UNREAD), info: Promise.resolve(cluster.reached) };
    const parts = new Map(this.all.map((kind) => [kind.name, kind.read(cluster, needs, start)]));
    Promise.allSettled(parts.values());
    return parts;
  }

  /** Reads, in one batch, what `needs` asks for and `previous` lacks. Gives `previous` itself if that is nothing. */
  async read(reader: ClusterReader, needs: Needs, previous: State = this.unread(UNREAD)): Promise<State> {
    const info = previous.cluster.known ? Promise.resolve(previous.cluster.value) : reader.info();
    const parts = await Promise.all([
      previous.cluster.known ? undefined : info.then((cluster) => ({ cluster: known(cluster) })),
      needs.past && isUnread(previous.past) ? reader.recall?.().then((past) => ({ past })) : undefined,
      ...this.all.map(async (kind) => {
        const pending = reader.readAhead?.get(kind.name);
        reader.readAhead?.delete(kind.name);
        const ahead = pending && (await pending);
        const rest = await kind.read(reader, needs, { state: ahead ? { ...previous, ...ahead } : previous, info });
        return ahead ? { ...ahead, ...rest } : rest;
      }),
    ]);
    if (parts.every((part) => part === undefined)) return previous;
    let state: State = Object.assign({}, previous, ...parts);
    for (const kind of this.all) state = (await kind.completeRead?.(reader, state, previous)) ?? state;
    return state;
  }

  needsToJudge(changes: readonly Change[], judgesLosses = true): Needs {
    const needs = this.split(changes).map(([kind, own]) => kind.needsToJudge(own, judgesLosses));
    return mergeNeeds([...needs, { past: judgesLosses && changes.length > 0 }]);
  }

  diff(desired: Desired, state: State, options: DiffOptions): Diff {
    const diffs = this.all.map((kind) => kind.diff(desired, state, options));
    return { changes: diffs.flatMap(({ changes }) => changes), findings: diffs.flatMap(({ findings }) => findings) };
  }

  views(changes: readonly Change[], state: State): Map<Change, View> {
    const views = new Map<Change, View>();
    for (const [kind, own] of this.split(changes)) {
      const view = kind.viewer(state);
      for (const change of own) views.set(change, view(change));
    }
    return views;
  }

  project(state: State, changes: readonly Change[]): State {
    let projected = state;
    for (const [kind, own] of this.split(changes)) projected = { ...projected, ...kind.project(projected, own) };
    return projected;
  }

  explain({ changes, before, after }: CheckContext): Change[] {
    return this.split(changes).flatMap(([kind, own]) => own.map((one) => kind.explain?.(one, before, after) ?? one));
  }

  /** Whether the result is valid. `validate` checks only this. */
  validity(context: CheckContext): Finding[] {
    return [...this.all.flatMap((kind) => kind.validity), ...this.sharedChecks].flatMap((check) => check(context));
  }

  abandoned(old: Desired, now: Desired): Finding[] {
    return this.all.flatMap((kind) => kind.abandoned(old, now));
  }
}
