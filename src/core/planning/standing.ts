import { contextOf } from '../check.ts';
import type { Desired } from '../desired.ts';
import { changeKey, findingKey } from '../fields.ts';
import { PLAIN_DIFF } from '../kind.ts';
import type { Kinds } from '../kinds.ts';
import type { Change, Finding } from '../plan.ts';
import type { State } from '../state.ts';

export interface Situation {
  readonly changes: readonly Change[];
  readonly state: State;
  readonly desired: Desired;
  /** The declaration before this edit. */
  readonly base?: Desired;
}

/** Whether it tells of a consent in the files that is spent or has expired. */
export function isIdleConsent({ code, source }: Finding): boolean {
  return (code === 'spent-token' || code === 'expired-token') && source !== undefined;
}

export const findingIdentity = ({ code, kind, resource, message }: Finding): string =>
  JSON.stringify([code, kind, resource, message]);

/** What would be found if nothing were edited or applied. */
function withoutTheChange(kinds: Kinds, { state, desired, base = desired }: Situation): Set<string> {
  const validity = kinds.validity(contextOf({ kinds, desired: base, before: state, changes: [] }));
  return new Set([...kinds.diff(base, state, PLAIN_DIFF).findings, ...validity].map(findingIdentity));
}

/**
 * Marks what holds with or without this change: idle consents, and warnings about resources that it leaves alone. A
 * warning that the change causes elsewhere, as a broker default does on topics, is not one of them.
 */
export function markStanding(kinds: Kinds, findings: readonly Finding[], situation: Situation): Finding[] {
  const { changes, base } = situation;
  const touched = new Set(
    changes.flatMap(({ kind, name, group = name }) => [changeKey({ kind, name }), changeKey({ kind, name: group })]),
  );
  let earlier: Set<string> | undefined;
  const isStanding = (finding: Finding): boolean => {
    const { level, allowed, resource } = finding;
    if (level !== 'warning' || allowed || resource === undefined || touched.has(findingKey(finding))) return false;
    if (changes.length === 0 && !base) return true;
    earlier ??= withoutTheChange(kinds, situation);
    return earlier.has(findingIdentity(finding));
  };
  return findings.map((finding) =>
    isIdleConsent(finding) || isStanding(finding) ? { ...finding, standing: true } : finding,
  );
}
