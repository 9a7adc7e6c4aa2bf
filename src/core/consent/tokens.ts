import { LOSS_CODES } from '../finding.ts';
import { DAY_MS } from '../units.ts';

/** Without a journal nothing records that a consent was spent, so it ends sooner. */
export const DAYS_TO_RUN = { withJournal: 30, withoutJournal: 7 } as const;
export const MOST_DAYS_AHEAD = 90;

/** Consent to one change on one cluster until a day ends, in UTC. */
export interface Token {
  /** `code:resource:detail` */
  readonly subject: string;
  readonly cluster: string;
  readonly lastDay: string;
}

export function dayOf(time: number, daysLater = 0): string {
  return new Date(time + daysLater * DAY_MS).toISOString().slice(0, 10);
}

export function isDay(text: string): boolean {
  const time = Date.parse(text);
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(time) && dayOf(time) === text;
}

export function startsWithLossCode(text: string): boolean {
  return LOSS_CODES.some((code) => text === code || text.startsWith(`${code}:`));
}

export function parseToken(text: string): Token | undefined {
  const [, subject, cluster, lastDay] = /^([^@\s]+)@([^@/\s]+)\/(\d{4}-\d\d-\d\d)$/.exec(text) ?? [];
  if (!subject || !cluster || !lastDay || !startsWithLossCode(subject) || subject.split(':').length < 3)
    return undefined;
  return isDay(lastDay) ? { subject, cluster, lastDay } : undefined;
}

export function writeToken({ subject, cluster, lastDay }: Token): string {
  return `${subject}@${cluster}/${lastDay}`;
}

/** The last day for new tokens: the usual one if it is free, or else an earlier one, or at last a later one. */
export function freeLastDay(now: number, daysToRun: number, isFree: (day: string) => boolean): string {
  for (let tried = 0; tried <= MOST_DAYS_AHEAD; tried++) {
    const day = dayOf(now, tried < daysToRun ? daysToRun - tried : (tried + 1) % (MOST_DAYS_AHEAD + 1));
    if (isFree(day)) return day;
  }
  return dayOf(now, daysToRun);
}
