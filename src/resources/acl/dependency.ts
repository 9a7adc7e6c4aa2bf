// Which changes of access must wait when `--skip-blocked` leaves others out.

import { groupBy } from '../../core/group-by.ts';
import type { Change } from '../../core/plan.ts';
import { type Acl, EVERYONE, isWildcard } from './binding.ts';
import { aclOf, takesAccess } from './change.ts';
import { namedTopic } from './useless-grants.ts';

function covers(wide: Acl, narrow: Acl): boolean {
  if (isWildcard(wide) || wide.resourceName === narrow.resourceName) return true;
  return wide.pattern === 'prefixed' && narrow.resourceName.startsWith(wide.resourceName);
}

function overlap(one: Acl, other: Acl): boolean {
  return one.resourceType === other.resourceType && (covers(one, other) || covers(other, one));
}

/** Gives the change, among those that are left out, that a change of an ACL needs. */
export function aclDependency(leftOut: readonly Change[]): (change: Change) => Change | undefined {
  const topics = new Map(
    leftOut.filter(({ kind, action }) => kind === 'topic' && action !== 'update').map((one) => [one.name, one]),
  );
  const acls = leftOut.filter(({ kind }) => kind === 'acl');
  const [taking, giving] = [true, false].map((takes) =>
    acls.filter((one) => takesAccess(one, aclOf(one)) === takes),
  ) as [Change[], Change[]];
  const [takingFrom, givingTo] = [taking, giving].map((own) => groupBy(own, ({ group }) => group));
  return (change) => {
    const acl = aclOf(change);
    const takes = takesAccess(change, acl);
    // A grant could have a client create the missing topic, and a topic that stays keeps its clients.
    const topic = topics.get(namedTopic(acl) ?? '');
    if (topic) return topic;
    // The access that is given may be what replaces the access that is taken.
    const replacement = takes ? givingTo?.get(acl.principal)?.[0] : undefined;
    // Without the change that offsets it, someone would have more or less than both before and after the plan.
    const [opposite, byPrincipal] = takes ? [giving, givingTo] : [taking, takingFrom];
    const shared =
      acl.principal === EVERYONE ? opposite : [acl.principal, EVERYONE].flatMap((name) => byPrincipal?.get(name) ?? []);
    return replacement ?? shared.find((other) => overlap(acl, aclOf(other)));
  };
}
