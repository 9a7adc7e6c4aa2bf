import { assumesTheWorst, blocked, warning } from '../../core/finding.ts';
import type { Unknown } from '../../core/known.ts';
import type { Finding } from '../../core/plan.ts';
import { type Shift, shiftDetail, shiftWords } from './shift.ts';
import { type FoundHarm, isUnlimited } from './verdict.ts';

interface HarmWording {
  /** These replace the values before and after: `words` in the message, and `detail` in the token. */
  readonly words?: string;
  readonly detail?: string;
  /** Ends the sentence. */
  readonly whom?: string;
  /** What else was not known. */
  readonly gap?: Unknown;
}

function readable(shift: Shift): Shift {
  return isUnlimited(Number(shift.before)) ? { ...shift, before: 'unlimited' } : shift;
}

export function harmFinding(
  { harm, shift, effect }: FoundHarm,
  subject: Pick<Finding, 'kind' | 'source' | 'hint'> & { resource: string },
  { words = shiftWords(readable(shift)), detail = shiftDetail(readable(shift)), whom = '', gap }: HarmWording = {},
): Finding {
  const message = `${words} ${effect}${whom}`;
  if (harm.mild) return warning(harm.loss, message, subject);
  const doubt = gap ?? shift.gap;
  const details = doubt && [assumesTheWorst(doubt)];
  return blocked(harm.loss, subject.resource, detail, message, { ...subject, details });
}
