// How a token spells the changes of access that it allows.

import { createHash } from 'node:crypto';
import { subjectOf } from '../../core/consent/entries.ts';
import type { Loss } from '../../core/finding.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { type Acl, CLUSTER_NAME, isWildcard, WILDCARD } from './binding.ts';
import { aclOf } from './change.ts';

const ACL_VERBS = { allow: ['grant', 'revoke'], deny: ['deny', 'lift-deny'] } as const;
const PASSWORD_VERBS = { create: 'add', update: 'resend', delete: 'remove' } as const;

/** Quoted if it could be taken for more than one name, so that no two sets of changes are spelled alike. */
function word(name: string): string {
  return /^[^\s",:]+$/.test(name) ? name : JSON.stringify(name);
}

function resourceWords(acl: Acl): string {
  const { resourceType, pattern, resourceName } = acl;
  if (pattern === 'prefixed') return `${resourceType}-prefix:${word(resourceName)}`;
  if (resourceType === 'cluster' && resourceName === CLUSTER_NAME) return resourceType;
  return isWildcard(acl) ? `every-${resourceType}` : `${resourceType}:${word(resourceName)}`;
}

function changeWords(change: Change): string {
  if (change.kind !== 'acl') return `${PASSWORD_VERBS[change.action]}-password=${change.name.split('/').at(-1)}`;
  const acl = aclOf(change);
  const verb = ACL_VERBS[acl.permission][change.action === 'create' ? 0 : 1];
  return `${verb}=${acl.operation}:${resourceWords(acl)}${acl.host === WILDCARD ? '' : `:from:${word(acl.host)}`}`;
}

/** These changes in any order, such as `revoke=Read:topic:orders`. One that is another principal's names it. */
export function pinned(changes: readonly Change[], principal: string): string {
  const whose = ({ group = principal }: Change): string => (group === principal ? '' : `:for:${word(group)}`);
  return changes
    .map((change) => changeWords(change) + whose(change))
    .sort()
    .join(',');
}

/** What release 0.1.0 wrote in the place of `pinned`. */
export function formerDigestOf(changes: readonly Change[]): string {
  const lines = changes.map((change) => `${change.action} ${change.kind} ${change.name}`).sort();
  return createHash('sha256').update(JSON.stringify(lines)).digest('hex').slice(0, 16);
}

export function withFormerDetail(finding: Finding, detail: string): Loss {
  return { ...finding, formerToken: subjectOf(finding.code, finding.resource ?? '', detail) };
}
