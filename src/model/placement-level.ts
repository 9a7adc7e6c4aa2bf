import { Candidates, type Levelling } from './placement-candidates.ts';

/** A broker's load as the shifts leave it. It is stuck when nothing can pass from it. */
interface Standing {
  readonly broker: number;
  load: number;
  stuck: boolean;
}

/** The shortest chain of shifts from `source` to a broker that carries at least two fewer, the emptiest first. */
function shortestChain<Item>(
  source: Standing,
  emptiestFirst: readonly Standing[],
  candidates: Candidates<Item>,
): Standing[] | undefined {
  const chains = new Map([[source, [source]]]);
  for (const [from, chain] of chains) {
    for (const to of emptiestFirst) {
      if (chains.has(to) || !candidates.exists(from.broker, to.broker)) continue;
      if (to.load <= source.load - 2) return [...chain, to];
      chains.set(to, [...chain, to]);
    }
  }
  return undefined;
}

/** Restores the order, emptiest first, of a list that is nearly in it. */
function reorder(order: Standing[]): void {
  for (let next = 1; next < order.length; next++) {
    const own = order[next] as Standing;
    let index = next;
    for (; index > 0 && (order[index - 1] as Standing).load > own.load; index--)
      order[index] = order[index - 1] as Standing;
    order[index] = own;
  }
}

const isLoose = ({ stuck }: Standing): boolean => !stuck;

/** Shifts items from the fullest brokers to the emptiest until no chain of shifts makes the load more even. */
export function level<Item>(rules: Levelling<Item>): void {
  const order = rules.brokers.map((broker): Standing => ({ broker, load: rules.load.of(broker), stuck: false }));
  let candidates: Candidates<Item> | undefined;
  let [anyStuck, shiftedSinceStuck] = [false, false];
  const shift = (from: Standing, to: Standing): boolean => {
    if (!candidates?.shift(from.broker, to.broker)) return false;
    from.load--;
    to.load++;
    return true;
  };
  const shiftAlong = (chain: readonly Standing[] | undefined): boolean =>
    chain?.slice(1).every((to, hop) => shift(chain[hop] as Standing, to)) ?? false;
  for (;;) {
    reorder(order);
    const source = anyStuck ? order.findLast(isLoose) : order[order.length - 1];
    const emptiest = order[0] as Standing;
    if (source === undefined || source.load - emptiest.load < 2) {
      if (!shiftedSinceStuck) return;
      [anyStuck, shiftedSinceStuck] = [false, false];
      for (const standing of order) standing.stuck = false;
      continue;
    }
    candidates ??= new Candidates(rules);
    if (shift(source, emptiest) || shiftAlong(shortestChain(source, order, candidates))) shiftedSinceStuck = anyStuck;
    else anyStuck = source.stuck = true;
  }
}
