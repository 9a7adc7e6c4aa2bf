import type { Check } from '../../core/check.ts';
import { type Desired, inScope, type Manage, seeksUndeclared } from '../../core/desired.ts';
import { error, warning } from '../../core/finding.ts';
import type { Finding } from '../../core/plan.ts';
import type { Scope } from '../../core/scope.ts';
import { at, type Origin } from '../../core/source.ts';
import { type Acl, type AclResource, isWildcard } from './binding.ts';
import { aclOf } from './change.ts';
import { principalClaims, resourceClaims } from './claims.ts';
import { principalFlaw } from './matchable.ts';

declare module '../../core/desired.ts' {
  interface Scopes {
    readonly groups?: Globs;
    readonly principals?: Globs;
  }
}

export const ACL_SCOPE: Scope = {
  key: 'principals',
  namesSeen: ({ acls }) => (acls.known ? acls.value.flatMap((acl) => [acl.principal, acl.resourceName]) : []),
  sparedBy: (change) => [aclOf(change).resourceName],
  patternFault: (pattern) => principalFlaw(pattern, true),
};

export const checkPrincipalPatterns: Check = ({ desired }) =>
  (desired?.manage.principals?.patterns ?? [])
    .filter((pattern) => /^(?!User\*)[^*?[{:][^:]*$/.test(pattern))
    .map((pattern) =>
      warning('ineffective-pattern', `"${pattern}" in manage.principals has no type, and so matches no user`, {
        hint: `Write "User:${pattern}"`,
        ...at(desired?.manage.origin),
      }),
    );

/** No glob contains this text. So a glob that matches a prefix plus this text matches every name with that prefix. */
const ANY_ENDING = '\uffff'.repeat(8);

/** With `manage.topics` or `manage.groups`, the files own only ACLs whose whole resource lies in there. */
export function resourceInScope(manage: Manage, resource: AclResource): boolean {
  const { resourceType, pattern, resourceName } = resource;
  const part = resourceType === 'topic' ? 'topics' : resourceType === 'group' ? 'groups' : undefined;
  const scoped = manage.topics !== undefined || manage.groups !== undefined;
  if (!part) return !scoped;
  const name = isWildcard(resource) ? ANY_ENDING : pattern === 'prefixed' ? resourceName + ANY_ENDING : resourceName;
  return scoped ? inScope(manage, part, name) : manage.except?.matches(name) !== true;
}

/** The `producers` or `consumers` of a topic that would list this ACL. */
export function clientListOf({ access }: Desired, acl: Acl): Origin | undefined {
  const { operation } = acl;
  const listable = acl.resourceType === 'topic' && acl.pattern === 'literal' && acl.permission === 'allow';
  if (!listable || (operation !== 'Read' && operation !== 'Write')) return undefined;
  return access.listedTopics[operation].get(acl.resourceName);
}

/** The declaration that makes the files own this ACL, so that it goes unless they grant it. */
export function ownerOf(desired: Desired, acl: Acl): Origin | undefined {
  const principal = desired.access.principals.get(acl.principal);
  const { fences } = desired;
  // A team that grants something to another's principal takes over only the ACLs on its own resources.
  const entry =
    fences && principal
      ? fences.firstAdmitted(principal.owners, [...principalClaims(acl.principal), ...resourceClaims(acl)])
      : principal?.owners[0];
  // Among teams, it is the topic's owner who drops a client, and so who is asked for consent.
  const list = fences || !entry ? clientListOf(desired, acl) : undefined;
  const owner = principal?.deleted ? principal.origin : (list ?? entry);
  return owner && resourceInScope(desired.manage, acl) ? owner : undefined;
}

/** Inside `manage.principals`, and under `principals` in no file, for any cluster. */
export function isUndeclared(desired: Desired, principal: string): boolean {
  const { principals, elsewhere } = desired.access;
  return !principals.has(principal) && !elsewhere.has(principal) && inScope(desired.manage, 'principals', principal);
}

/** A missing file must not look like the wish to remove everyone. */
export function emptyPrune(desired: Desired): Finding[] {
  const { principals, grants, elsewhere } = desired.access;
  if (!seeksUndeclared(desired, 'principals') || principals.size + grants.length + elsewhere.size > 0) return [];
  const message = 'Pruning is on and no principal is declared, which would remove every principal in scope';
  const hint = 'Check that every file was passed. To remove principals one by one, declare each with "deleted: true"';
  return [error('empty-prune', message, { hint, ...at(desired.manage.origin) })];
}
