import { type Desired, seeksUndeclared } from '../../core/desired.ts';
import { unreadable, warning } from '../../core/finding.ts';
import type { DiffOptions } from '../../core/kind.ts';
import type { Unknown } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { sourceOf } from '../../core/source.ts';
import { isUndeclared } from './ownership.ts';
import { userOf } from './principals.ts';

/** Whether some user may have to lose its quotas and credentials altogether. */
export function removesUsers(desired: Desired, options: DiffOptions): boolean {
  if (seeksUndeclared(desired, 'principals', options)) return true;
  const { principals } = desired.access;
  return [...principals].some(([name, { deleted }]) => deleted && userOf(name) !== undefined);
}

type Reason = Pick<Change, 'source' | 'undeclared'>;

/** Tells why a user's quotas and credentials go, if they do. A user that a topic lists counts as declared. */
export function userRemovals(desired: Desired, options?: DiffOptions): (user: string) => Reason | undefined {
  const { principals, grants } = desired.access;
  const granted = seeksUndeclared(desired, 'principals', options)
    ? new Set(grants.map(({ value }) => value.principal))
    : undefined;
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

/** A user also goes by its name without `User:`. */
export function userAliases({ group }: Change): string[] {
  return [group && userOf(group)].flatMap((user) => user ?? []);
}
