import { sortedByKey } from '../../../core/words.ts';
import { type Acl, type AclOperation, byPrincipal, EVERYONE, resourceKey } from '../binding.ts';
import { hostCovers } from '../host.ts';
import { governs } from '../lookup.ts';
import type { Permitted } from './details.ts';

/** Sorted, and without those that another covers. */
function widest(acls: readonly Acl[]): string[] {
  const hosts = [...new Set(acls.map(({ host }) => host))].sort();
  const isInside = (host: string, other: string): boolean => hostCovers(other, host) && !hostCovers(host, other);
  return hosts.filter((host) => !hosts.some((other) => isInside(host, other)));
}

/** `acls` are those that govern the request, for this principal or for everyone. A deny wins over any allow. */
function permitted(principal: string, acls: readonly Acl[]): Omit<Permitted, 'exceptPrincipals'> | undefined {
  const denies = acls.filter(({ permission }) => permission === 'deny');
  const allows = acls.filter(
    (acl) => acl.permission === 'allow' && !denies.some(({ host }) => hostCovers(host, acl.host)),
  );
  if (allows.length === 0) return undefined;
  const hosts = widest(allows);
  const resources = new Map(allows.map((acl) => [resourceKey(acl), acl]));
  return {
    principal,
    hosts,
    exceptHosts: widest(denies).filter((denied) => hosts.some((host) => hostCovers(host, denied))),
    through: sortedByKey(resources).map(([, { pattern, resourceName }]) => ({ pattern, resourceName })),
  };
}

/** Whom these ACLs, which all cover one resource, let through. */
export function whoMay(operation: AclOperation, covering: readonly Acl[]): Permitted[] {
  const own = byPrincipal(covering.filter((acl) => governs(acl, operation)));
  const everyone = own.get(EVERYONE) ?? [];
  const names = [...own.keys()].sort();
  const isKeptOut = (name: string, hosts: readonly string[]): boolean =>
    name !== EVERYONE &&
    (own.get(name) ?? []).some(
      (acl) =>
        acl.permission === 'deny' && hosts.some((host) => hostCovers(host, acl.host) || hostCovers(acl.host, host)),
    );
  return names.flatMap((name) => {
    const found = permitted(name, name === EVERYONE ? everyone : [...(own.get(name) ?? []), ...everyone]);
    if (!found) return [];
    return {
      ...found,
      exceptPrincipals: name === EVERYONE ? names.filter((other) => isKeptOut(other, found.hosts)) : [],
    };
  });
}
