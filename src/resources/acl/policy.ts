import { assuming } from '../../core/known.ts';
import type { Origin } from '../../core/source.ts';
import {
  type Judged,
  type JudgedRemoval,
  type JudgedResource,
  type Judging,
  METADATA_FIELDS,
  metadataFacts,
  type PolicyHooks,
} from '../../policy/index.ts';
import { type Acl, aclKey, isWildcard } from './binding.ts';
import { ACL_FIELDS, aclOf } from './change.ts';
import { keyed } from './diff.ts';
import { clientListOf } from './ownership.ts';
import { aclSentence } from './wording.ts';

function judged(words: string, acl: Acl, origin: Origin | undefined): Judged {
  const { principal, resourceName } = acl;
  const what = `${words} "${principal} ${aclSentence(acl)}"`;
  return { what, resource: principal, names: [principal, resourceName], origin };
}

function resources({ desired: { access }, before: { acls }, asFound }: Judging): JudgedResource[] {
  const live = keyed(assuming(acls, []));
  const origins = new Map(asFound ? access.grants.map(({ value, origin }) => [aclKey(value), origin]) : []);
  const grants = asFound ? Array.from(live, ([key, value]) => ({ value, origin: origins.get(key) })) : access.grants;
  return grants.map(({ value: acl, origin }) => ({
    ...judged('The grant', acl, origin),
    isNew: acls.known && !live.has(aclKey(acl)),
    facts: () => ({ acl: { ...acl, ...metadataFacts(access.principals.get(acl.principal)) } }),
  }));
}

export const ACL_POLICY: PolicyHooks = {
  fields: { ...Object.fromEntries(ACL_FIELDS.map((field) => [field, 'string'])), ...METADATA_FIELDS },
  resources,
  removals(deletions, { desired }, pruner) {
    const stillGranted = new Set(desired.access.grants.map(({ value }) => value.principal));
    return deletions.map((change): JudgedRemoval => {
      const acl = aclOf(change);
      const { principal, resourceType, pattern, resourceName } = acl;
      const resource = isWildcard(acl) ? {} : { resourceType, pattern, resourceName };
      const list = clientListOf(desired, acl);
      const origin = list ?? (change.undeclared ? pruner : desired.access.principals.get(principal)?.origin);
      const removal = judged('Removing the grant', acl, origin);
      // A topic's owner may drop any of its clients, and a principal's owner any stray grant of one that stays in use.
      if (list) return { ...removal, known: resource };
      if (acl.permission === 'deny') return { ...removal, known: acl };
      const isStray = !change.undeclared && stillGranted.has(principal);
      return { ...removal, known: isStray ? { principal } : { principal, ...resource } };
    });
  },
};
