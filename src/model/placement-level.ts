/** A count for each broker. */
export class Tally {
  private readonly counts = new Map<number, number>();

  of(broker: number): number {
    return this.counts.get(broker) ?? 0;
  }

  add(broker: number, amount = 1): void {
    this.counts.set(broker, this.of(broker) + amount);
  }

  shift(from: number, to: number): void {
    this.add(from, -1);
    this.add(to);
  }
}

export type Shift<Item> = (item: Item, from: number, to: number) => boolean;

/** Items that weigh on brokers, and how that weight may pass from one broker to another. */
export interface Levelling<Item> {
  readonly brokers: readonly number[];
  readonly items: readonly Item[];
  /** `shift` keeps it up to date. */
  readonly load: Tally;
  holders(item: Item): readonly number[];
  readonly allowed: Shift<Item>;
  /** Among the allowed items, one that passes an earlier test goes first. */
  readonly preferred: readonly Shift<Item>[];
  shift(item: Item, from: number, to: number): void;
}

/** Finds an item to pass between two brokers. Each search resumes where it stopped, so the work stays linear. */
class Candidates<Item> {
  private readonly queues = new Map<number, { items: Item[]; cursors: Map<number, number[]> }>();
  private readonly rules: Levelling<Item>;
  private readonly tests: readonly Shift<Item>[];

  constructor(rules: Levelling<Item>) {
    this.rules = rules;
    this.tests = [...rules.preferred, () => true];
    for (const broker of rules.brokers) this.queues.set(broker, { items: [], cursors: new Map() });
    for (const item of rules.items) this.offer(item);
  }

  /** An item that changed is offered again, since a search may have passed over it. */
  offer(item: Item): void {
    for (const broker of this.rules.holders(item)) this.queues.get(broker)?.items.push(item);
  }

  find(from: number, to: number): Item | undefined {
    const queue = this.queues.get(from);
    if (!queue) return undefined;
    const cursors = queue.cursors.get(to) ?? [];
    queue.cursors.set(to, cursors);
    for (let rank = 0; rank < this.tests.length; rank++) {
      const test = this.tests[rank] as Shift<Item>;
      let next = cursors[rank] ?? 0;
      for (; next < queue.items.length; next++) {
        const item = queue.items[next] as Item;
        if (test(item, from, to) && this.rules.allowed(item, from, to)) break;
      }
      cursors[rank] = next;
      if (next < queue.items.length) return queue.items[next];
    }
    return undefined;
  }
}

/** The shortest chain of shifts from `source` to a broker that carries at least two fewer, the emptiest first. */
function shortestChain<Item>(
  source: number,
  emptiestFirst: readonly number[],
  load: Tally,
  candidates: Candidates<Item>,
): number[] | undefined {
  const chains = new Map([[source, [source]]]);
  for (const [from, chain] of chains) {
    for (const to of emptiestFirst) {
      if (chains.has(to) || candidates.find(from, to) === undefined) continue;
      if (load.of(to) <= load.of(source) - 2) return [...chain, to];
      chains.set(to, [...chain, to]);
    }
  }
  return undefined;
}

/** Shifts items from the fullest brokers to the emptiest until no chain of shifts makes the load more even. */
export function level<Item>(rules: Levelling<Item>): void {
  const { load } = rules;
  const order = [...rules.brokers];
  const stuck = new Set<number>();
  let candidates: Candidates<Item> | undefined;
  let shiftedSinceStuck = false;
  for (;;) {
    order.sort((left, right) => load.of(left) - load.of(right) || left - right);
    const source = order.findLast((broker) => !stuck.has(broker));
    if (source === undefined || load.of(source) - load.of(order[0] as number) < 2) {
      if (!shiftedSinceStuck) return;
      shiftedSinceStuck = false;
      stuck.clear();
      continue;
    }
    candidates ??= new Candidates(rules);
    const chain = shortestChain(source, order, load, candidates);
    if (!chain) {
      stuck.add(source);
      continue;
    }
    shiftedSinceStuck ||= stuck.size > 0;
    if (!shiftAlong(chain, rules, candidates)) stuck.add(source);
  }
}

function shiftAlong<Item>(chain: readonly number[], rules: Levelling<Item>, candidates: Candidates<Item>): boolean {
  for (let hop = 1; hop < chain.length; hop++) {
    const [from, to] = [chain[hop - 1] as number, chain[hop] as number];
    const item = candidates.find(from, to);
    if (item === undefined) return false;
    rules.shift(item, from, to);
    candidates.offer(item);
  }
  return true;
}
