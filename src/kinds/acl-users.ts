import { NO_ACCESS, userOf } from '../model/access.ts';
import type { Desired } from '../model/desired.ts';
import { unreadable, warning } from '../model/finding.ts';
import type { DiffOptions } from '../model/kind.ts';
import type { Unknown } from '../model/known.ts';
import type { Change, Finding } from '../model/plan.ts';
import { sourceOf } from '../model/source.ts';
import { isUndeclared, seeksUndeclared } from './acl-ownership.ts';

/** Whether some user may have to lose its quotas and credentials altogether. */
export function removesUsers(desired: Desired, options: DiffOptions): boolean {
  if (seeksUndeclared(desired, options)) return true;
  const { principals } = desired.access ?? NO_ACCESS;
  return [...principals].some(([name, { deleted }]) => deleted && userOf(name) !== undefined);
}

type Reason = Pick<Change, 'source' | 'undeclared'>;

/** Tells why a user's quotas and credentials go, if they do. A user that a topic grants something to is no stranger. */
export function userRemovals(desired: Desired, options?: DiffOptions): (user: string) => Reason | undefined {
  const { principals, grants } = desired.access ?? NO_ACCESS;
  const granted = seeksUndeclared(desired, options) ? new Set(grants.map(({ value }) => value.principal)) : undefined;
  return (user) => {
    const name = `User:${user}`;
    const principal = principals.get(name);
    if (principal?.deleted) return sourceOf(principal.origin);
    return granted && !granted.has(name) && isUndeclared(desired, name) ? { undeclared: true } : undefined;
  };
}

/** Hosted services often lack these APIs, which must not stop the removal of a principal's ACLs there. */
export function unreadableUsers(what: string, gap: Unknown, declared: boolean): Finding[] {
  if (gap.why === 'offline') return [];
  if (declared || gap.why !== 'unsupported') return [unreadable(what, gap)];
  return [warning('unsupported', `The ${what} of deleted and undeclared principals were not checked: ${gap.detail}`)];
}
