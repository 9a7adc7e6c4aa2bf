import type { Acl, AclOperation, AclResourceType } from '../model/access.ts';
import { EVERYONE, isWildcard } from '../model/acl.ts';
import { warning } from '../model/finding.ts';
import type { Finding } from '../model/plan.ts';
import { at, type Written } from '../model/source.ts';
import { listOf } from '../model/words.ts';

/** What Kafka ever asks its authorizer about each type of resource. */
const OPERATIONS: Record<AclResourceType, readonly AclOperation[]> = {
  topic: ['Read', 'Write', 'Create', 'Delete', 'Alter', 'Describe', 'DescribeConfigs', 'AlterConfigs'],
  group: ['Read', 'Delete', 'Describe', 'DescribeConfigs', 'AlterConfigs'],
  cluster: ['Create', 'Alter', 'Describe', 'ClusterAction', 'DescribeConfigs', 'AlterConfigs', 'IdempotentWrite'],
  transactionalId: ['Write', 'Describe', 'TwoPhaseCommit'],
  delegationToken: ['Describe'],
  user: ['CreateTokens', 'DescribeTokens'],
};

function flaw(acl: Acl): [message: string, hint: string] | undefined {
  const { principal, operation, resourceType, resourceName, host } = acl;
  if (resourceName.includes('*') && !isWildcard(acl)) {
    const part = acl.pattern === 'prefixed' ? 'prefix' : 'name';
    return [
      `The * in the ${part} "${resourceName}" is no wildcard`,
      'Kafka matches a whole name, a prefix, or * alone',
    ];
  }
  if (resourceType === 'topic' && !/^[\w.*-]+$/.test(resourceName)) {
    return [`No topic can be named like "${resourceName}"`, 'Give each topic an item of its own, as in [a, b]'];
  }
  if (operation !== 'All' && !OPERATIONS[resourceType].includes(operation)) {
    return [`${operation} means nothing on a ${resourceType}`, `Use ${listOf(OPERATIONS[resourceType], 9, 'or')}`];
  }
  if (!principal.startsWith('User:') && /^user:/i.test(principal)) {
    return [`${principal} matches no login, because letter case counts`, `Write User${principal.slice('User'.length)}`];
  }
  if (/^User:\s|\s$/.test(principal)) {
    return [`"${principal}" matches no login, because spaces count`, 'Remove the spaces around the name'];
  }
  if (principal !== EVERYONE && principal.endsWith('*') && principal.startsWith('User:')) {
    return [`The * in ${principal} is no wildcard`, `Name each principal, or write ${EVERYONE} for all of them`];
  }
  if (!/^(\*|[\d.]+|[\da-f.]*:[\da-f.:]*)(\/\d+)?$/i.test(host)) {
    return [`The host "${host}" matches no client`, "Kafka compares it with the client's IP address"];
  }
  return undefined;
}

/** Kafka stores these bindings without complaint, and then never matches them as their author meant. */
export function lintGrants(grants: Iterable<Written<Acl>>): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { value, origin } of grants) {
    const [message, hint] = flaw(value) ?? [];
    const key = message && `${value.principal} ${message}`;
    if (!message || !key || findings.has(key)) continue;
    findings.set(
      key,
      warning('ineffective-acl', message, { kind: 'acl', resource: value.principal, hint, ...at(origin) }),
    );
  }
  return [...findings.values()];
}
