import type { Recheck } from '../core/plan.ts';
import { commitOf } from '../project/git-sources.ts';
import type { PlanFlags } from './flags.ts';

/** What a saved plan must remember of the command line, for its apply to be the one that was reviewed. */
export function flagsToSave({ throttle, base, keepDrift }: PlanFlags): Pick<Recheck, 'throttle' | 'keepDriftSince'> {
  return {
    throttle: throttle === Infinity ? 'unlimited' : throttle,
    keepDriftSince: keepDrift && base !== undefined ? commitOf(base) : undefined,
  };
}

/** The flags as typed, over those that were saved. Kept drift matters only where the files are compared again. */
export function withSavedFlags<Flags extends PlanFlags>(flags: Flags, saved: Recheck, comparesFiles: boolean): Flags {
  const throttle = flags.throttle ?? (saved.throttle === 'unlimited' ? Infinity : saved.throttle);
  const keepsDrift = comparesFiles && saved.keepDriftSince !== undefined;
  return { ...flags, throttle, ...(keepsDrift && { keepDrift: true, base: flags.base ?? saved.keepDriftSince }) };
}
