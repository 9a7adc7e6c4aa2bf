import { setImmediate as nextTurn } from 'node:timers/promises';

/** A few milliseconds of work. A broker stops answering once its socket is full, so the sockets are read this often. */
const ITEMS_PER_TURN = 200;

/** Visits every item, and lets requests that are under way go on in between. */
export async function inTurns<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited % ITEMS_PER_TURN === 0) await nextTurn();
  }
}
