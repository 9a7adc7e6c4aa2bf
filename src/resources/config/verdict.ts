import type { Code } from '../../core/codes.ts';
import type { LossCode } from '../../core/finding.ts';
import type { Shift } from './shift.ts';

/** The values in force on one side of a plan. A value that is not known is undefined. */
export type ConfigValues = (key: string) => string | undefined;

/** The settings in force before and after a plan, for one broker or for a topic on one broker. */
export type ShiftOf = (key: string) => Shift;

/** One way in which changing a key does harm. */
export interface Harm {
  readonly loss: LossCode;
  /** Must be true if it could be true for a value that is not known. `beside` looks up other keys. */
  when(shift: Shift, beside: ShiftOf): boolean;
  /** What happens and to whom, as the rest of a sentence that starts with the change. */
  readonly effect: string | ((after: ConfigValues) => string);
  /** It is only a warning, since ordinary use does not meet it. */
  readonly mild?: true;
  /** The warning that a topic gets in place of the loss if it was never written. `protect` refuses a `data-loss` even then. */
  readonly unwritten?: Code;
  /** Holds where even the small, fresh records of Kafka's own topics would be refused. */
  hitsOwnTopics?(after: ConfigValues): boolean;
}

/** Values that Kafka accepts and that then break a broker. */
export interface Breakage {
  when(value: number, beside: ConfigValues): boolean;
  readonly effect: string;
  readonly hint: string;
  /** It takes load or time, so a working cluster may have such a value. */
  readonly gradual?: true;
}

/** A key with no harm, no breakage and no `ownCheck` is harmless. */
export interface KeyVerdict {
  readonly harms?: readonly Harm[];
  readonly breaks?: readonly Breakage[];
  /** A loss that has a check of its own, since it depends on more than the values. */
  readonly ownCheck?: LossCode;
}

export const HARMLESS: KeyVerdict = {};

/** The verdict of a key that harms in one way only. */
export function harms(loss: LossCode, when: Harm['when'], effect: string, mild?: true): KeyVerdict {
  return { harms: [{ loss, when, effect, mild }] };
}

export interface FoundHarm {
  readonly harm: Harm;
  readonly shift: Shift;
  readonly beside: ShiftOf;
  readonly effect: string;
}

export function breakageOf(
  verdict: KeyVerdict | undefined,
  value: string | undefined,
  beside: ShiftOf,
): Breakage | undefined {
  if (value === undefined) return undefined;
  return verdict?.breaks?.find(({ when }) => when(Number(value), (key) => beside(key).after));
}

/** For each loss, the first of the key's harms that happens on any broker. Setting a value that breaks is an error instead. */
export function harmsOf(verdict: KeyVerdict | undefined, key: string, perBroker: readonly ShiftOf[]): FoundHarm[] {
  const found = new Map<LossCode, FoundHarm>();
  for (const harm of verdict?.harms ?? []) {
    for (const beside of perBroker) {
      const shift = beside(key);
      const stays = shift.before !== undefined && shift.before === shift.after;
      const isError = shift.from === shift.to && breakageOf(verdict, shift.after, beside);
      if (stays || isError || found.has(harm.loss)) continue;
      if (!harm.when(shift, beside)) continue;
      const effect = typeof harm.effect === 'string' ? harm.effect : harm.effect((name) => beside(name).after);
      found.set(harm.loss, { harm, shift, beside, effect });
    }
  }
  return [...found.values()];
}

export function falls({ before, after }: Shift): boolean {
  return Number(after ?? 0) < Number(before ?? Infinity);
}

/** A measure of several keys is lower after the plan. `worst` stands in for a value that is not known. */
export function measureFalls(beside: ShiftOf, measure: (values: ConfigValues, worst: number) => number): boolean {
  return measure((key) => beside(key).after, 0) < measure((key) => beside(key).before, Infinity);
}

export function becomes(value: string): Harm['when'] {
  return ({ before, after }) => before !== value && (after ?? value) === value;
}

export function fallsUnder(floor: number): Harm['when'] {
  return (shift) => falls(shift) && Number(shift.after ?? 0) < floor;
}

export function risesOver(ceiling: number): Harm['when'] {
  return ({ before, after }) => Number(after ?? Infinity) > Math.max(ceiling, Number(before ?? 0));
}

/** The slowest byte rate that still counts as flowing. */
export const LEAST_BYTE_RATE = 10 * 1024;

/** Kafka writes "no limit" as the largest number of the key's type. */
export function isUnlimited(value: number): boolean {
  return value === 2 ** 31 - 1 || value >= 2 ** 63;
}

/** A limit falls under the floor, or to under a tenth. Where there was no limit, only the floor counts. */
export function fallsSharply(floor: number): (shift: Shift) => boolean {
  return (shift) => {
    const before = Number(shift.before ?? Infinity);
    return falls(shift) && Number(shift.after ?? 0) < Math.max(floor, isUnlimited(before) ? 0 : before / 10);
  };
}

export function breaksUnder(least: number, written: string, effect: string): Breakage {
  return { when: (value) => value < least, effect, hint: `Use at least ${written}` };
}
