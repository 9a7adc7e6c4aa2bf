// How the journal keeps a reset from being made twice.

import { groupBy } from '../../core/group-by.ts';
import { type Deed, deedNamed } from '../../core/journal/deeds.ts';
import type { Past } from '../../core/journal/past.ts';
import type { Known } from '../../core/known.ts';
import type { Change } from '../../core/plan.ts';
import { movesIn, offsetIn, parseReset, RESET } from './fields.ts';

/** The reset of each topic is a deed, which holds the old and the new offset of each partition that moves. */
export function deedsOf({ fields }: Change): Deed[] {
  const moves = groupBy(movesIn(fields), ({ topic }) => topic);
  return Array.from(RESET.among(fields), ([topic, { after }]) => ({
    name: `${topic} ${after}`,
    lastDay: parseReset(after ?? '').lastDay,
    values: Object.fromEntries(
      (moves.get(topic) ?? []).map(({ partition, from = '', to }) => [partition, `${from}..${to}`]),
    ),
  }));
}

export interface ResetAttempt {
  readonly time: string;
  /** By partition. */
  readonly moves: ReadonlyMap<number, { readonly from?: number; readonly to?: number }>;
}

export interface ResetHistory {
  readonly isMade: boolean;
  /** The last apply that began it. Unless the reset is made, that apply failed or was killed. */
  readonly attempt?: ResetAttempt;
}

/** Without a journal, nothing is known to be made. Each caller refuses a reset then. */
export function historyOfReset(past: Known<Past>, name: string, topic: string, reset: string | null): ResetHistory {
  if (!past.known) return { isMade: false };
  const deed = deedNamed({ kind: 'group', name }, `${topic} ${reset}`);
  const { history } = past.value;
  const isMade = history.declarationsOf(deed, { attempted: false }).length > 0;
  const attempts = history.declarationsOf(deed, { attempted: true });
  const time = attempts.at(-1)?.time;
  if (time === undefined) return { isMade };
  const moves = attempts.flatMap(Object.entries).flatMap(([key, text]) => {
    const [from, to] = text.split('..').map(offsetIn);
    return /^\d+$/.test(key) ? [[Number(key), { from, to }] as const] : [];
  });
  return { isMade, attempt: { time, moves: new Map(moves) } };
}
