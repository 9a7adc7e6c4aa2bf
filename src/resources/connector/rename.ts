// A rename makes the new connector stopped, stops the old one, copies its offsets, deletes it, and only then lets the new
// one run. Until the old one is gone, the new one carries a note of it, so a run that is killed is simply made again.

import { isDeepStrictEqual } from 'node:util';
import { exactJsonOf, isObject, shape, withExactNumbers } from '../../backends/http/shape.ts';
import { sortedByKey } from '../../core/words.ts';
import { NOTES } from './connector.ts';
import { DELETE, GET_OFFSETS, PATCH_OFFSETS, SET_STATE } from './routes.ts';
import type { RawConfig } from './secrets.ts';
import { untilStopped } from './settle.ts';
import { halt, type Worker } from './worker.ts';

const MOST_COPIES = 5;
const OFFSETS = shape.object({
  offsets: shape.list(shape.object({ partition: shape.anything, offset: shape.anything })),
});

interface Offsets {
  readonly text: string;
  readonly byPartition: ReadonlyMap<string, unknown>;
}

const withSortedKeys = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(sortedByKey(Object.entries(value))) : value;

async function offsetsOf(worker: Worker, name: string): Promise<Offsets> {
  const text = await worker.read(GET_OFFSETS, name);
  const json = exactJsonOf(text);
  if (!OFFSETS(json)) return halt(`the offsets of ${name} have a form that kplan does not know`);
  const stored = json.offsets.filter(({ offset }) => offset !== null);
  return {
    text,
    byPartition: new Map(stored.map(({ partition, offset }) => [JSON.stringify(partition, withSortedKeys), offset])),
  };
}

/** Ends only when both connectors have been read with the same offsets. */
async function copyOffsets(worker: Worker, from: string, to: string): Promise<void> {
  const config = await worker.existingConfig(to);
  for (let copies = 0; ; copies++) {
    const [wanted, found] = await Promise.all([offsetsOf(worker, from), offsetsOf(worker, to)]);
    if (isDeepStrictEqual(wanted.byPartition, found.byPartition)) return;
    if (copies === MOST_COPIES) halt(`${to} does not keep the offsets of ${from}, so both stay stopped`);
    // Offsets outlive a connector, so an earlier one of the new name may have left some.
    const stale = [...found.byPartition.keys()].filter((partition) => !wanted.byPartition.has(partition));
    const resets = stale.map((partition) => `{"partition":${withExactNumbers(partition)},"offset":null}`);
    if (stale.length > 0) await worker.write(PATCH_OFFSETS, to, config, { body: `{"offsets":[${resets}]}` });
    if (wanted.byPartition.size > 0) await worker.write(PATCH_OFFSETS, to, config, { body: wanted.text });
  }
}

/** Takes a new connector that is stopped and has the note. It is still stopped afterwards. `old` is absent once `from` is gone. */
export async function takeOver(worker: Worker, from: string, to: string, old: RawConfig | undefined): Promise<void> {
  if (old) {
    await untilStopped(worker, to);
    await worker.write(SET_STATE.stopped, from, old);
    await untilStopped(worker, from);
    await copyOffsets(worker, from, to);
    await worker.write(DELETE, from, old, {}, 404);
  }
  const noted = await worker.existingConfig(to);
  await worker.replaceConfig(to, noted, new Map([...noted].filter(([key]) => key !== NOTES.renamingFrom)));
}
