import type { Deed } from './journal/deeds.ts';
import type { KindName, PartOf } from './kind.ts';
import type { Change } from './plan.ts';

/** The list of resources adds the phases between these two, which come first and last, and puts them in order. */
export interface Phases {
  'gain-own-access': true;
  'give-up-own-access': true;
}
export type Phase = keyof Phases;

export type Write = PartOf<KindName, 'write'>;

/** One write, as data. It holds references to secrets, never their values. */
export interface Step<W = Write> {
  readonly phase: Phase;
  readonly write: W;
  /** What it does, such as "removing quotas". */
  readonly activity: string;
  readonly change: Change;
  /** The paths of the fields that this step makes, which the read-back then waits for; all of them if absent. */
  readonly paths?: readonly string[];
  /** A dry run cannot ask about it, since the server would judge it without the steps before it. */
  readonly cannotBeValidated?: boolean;
  /** What it changes for a moment only. The journal keeps it, so that a later apply can put it back. */
  readonly interim?: Deed;
  /** Only the journal could tell a later apply what to put back, so the step is refused without one. */
  readonly needsJournal?: boolean;
}

export function phaseOf([first]: readonly Step<unknown>[]): Phase | undefined {
  return first?.phase;
}
