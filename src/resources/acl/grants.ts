import { valueAt } from '../../core/group-by.ts';
import {
  ACL_OPERATIONS,
  ACL_RESOURCE_TYPES,
  type Acl,
  type AclOperation,
  type AclResource,
  type AclResourceType,
  aclKey,
  CLUSTER_NAME,
  resourceKey,
  WILDCARD,
} from './binding.ts';
import { needsVerbatim } from './matchable.ts';

export const SHORTHANDS = ['produces', 'consumes', 'groups', 'streams', 'transactionalIds'] as const;
export type Shorthand = (typeof SHORTHANDS)[number];

/** An entry of `acls`: one of `allow` and `deny`, and one resource. With `pattern`, the name is taken as written. */
export type RawAcl = {
  allow?: AclOperation[];
  deny?: AclOperation[];
  cluster?: true;
  pattern?: Acl['pattern'];
  host?: string;
  verbatim?: true;
} & { [Type in Exclude<AclResourceType, 'cluster'>]?: string };

/** The grant keys of a principal, as a file spells them. */
export type Grants = { [Key in Shorthand]?: string[] } & { acls?: RawAcl[] };

/** Kafka lets Read and Write imply Describe, and Write on any topic imply IdempotentWrite, so one binding is enough. */
const SINGLE = {
  produces: { resourceType: 'topic', operation: 'Write' },
  consumes: { resourceType: 'topic', operation: 'Read' },
  groups: { resourceType: 'group', operation: 'Read' },
  transactionalIds: { resourceType: 'transactionalId', operation: 'Write' },
} as const;

/** Streams creates and checks its internal topics, and purges the repartition ones, which takes Delete. */
const STREAMS_TOPIC_OPERATIONS = ['Read', 'Write', 'Create', 'Delete', 'DescribeConfigs'] as const;

/** A trailing `*` makes a prefix; alone, it is Kafka's wildcard. */
export function resourceNamed(resourceType: AclResourceType, name: string): AclResource {
  return name !== WILDCARD && name.endsWith('*')
    ? { resourceType, pattern: 'prefixed', resourceName: name.slice(0, -1) }
    : { resourceType, pattern: 'literal', resourceName: name };
}

export function allowing(principal: string, operation: AclOperation, resource: AclResource): Acl {
  const { resourceType, pattern, resourceName } = resource;
  return { principal, permission: 'allow', operation, resourceType, pattern, resourceName, host: WILDCARD };
}

export function expandShorthand(principal: string, shorthand: Shorthand, name: string): Acl[] {
  if (shorthand !== 'streams') {
    const { resourceType, operation } = SINGLE[shorthand];
    return [allowing(principal, operation, resourceNamed(resourceType, name))];
  }
  // The group is the application id; internal topics and transactional ids start with it and a hyphen.
  const group = resourceNamed('group', name);
  const owned = name.endsWith('*') ? name : `${name}-*`;
  return [
    allowing(principal, 'Read', group),
    ...STREAMS_TOPIC_OPERATIONS.map((operation) => allowing(principal, operation, resourceNamed('topic', owned))),
    allowing(principal, 'Write', resourceNamed('transactionalId', owned)),
  ];
}

export function expandRaw(principal: string, raw: RawAcl): Acl[] {
  const { allow = [], deny = [], host = WILDCARD } = raw;
  const resourceType = ACL_RESOURCE_TYPES.find((type) => raw[type] !== undefined);
  const name = resourceType === 'cluster' ? CLUSTER_NAME : resourceType && raw[resourceType];
  if (!resourceType || name === undefined) return [];
  const { pattern, resourceName } = raw.pattern
    ? { pattern: raw.pattern, resourceName: name }
    : resourceNamed(resourceType, name);
  const bind =
    (permission: Acl['permission']) =>
    (operation: AclOperation): Acl => ({ principal, permission, operation, resourceType, pattern, resourceName, host });
  return allow.map(bind('allow')).concat(deny.map(bind('deny')));
}

/** The inverse of `resourceNamed`. A name that holds a star of its own needs `pattern`, and has no short form. */
function shortName({ pattern, resourceName }: AclResource): string | undefined {
  if (pattern === 'literal' && resourceName === WILDCARD) return WILDCARD;
  if (resourceName.includes('*')) return undefined;
  return pattern === 'prefixed' ? `${resourceName}*` : resourceName;
}

function rawAcls(acls: Iterable<Acl>): RawAcl[] {
  const entries = new Map<string, RawAcl>();
  for (const acl of acls) {
    const key = `${resourceKey(acl)} ${JSON.stringify([acl.permission, acl.host])}`;
    const name = acl.resourceType === 'cluster' && acl.pattern === 'prefixed' ? undefined : shortName(acl);
    const entry = valueAt<string, RawAcl>(entries, key, () => ({
      [acl.permission]: [],
      [acl.resourceType]: acl.resourceType === 'cluster' || (name ?? acl.resourceName),
      ...(name === undefined && { pattern: acl.pattern }),
      ...(acl.host !== WILDCARD && { host: acl.host }),
      ...(needsVerbatim(acl) && { verbatim: true }),
    }));
    entry[acl.permission]?.push(acl.operation);
    entry[acl.permission]?.sort((a, b) => ACL_OPERATIONS.indexOf(a) - ACL_OPERATIONS.indexOf(b));
  }
  return [...entries.keys()].sort().flatMap((key) => entries.get(key) ?? []);
}

/**
 * One principal's ACLs as the shortest grants that expand back into the same set, whatever their order.
 * No ACLs give `acls: []`, which still owns the principal's ACLs.
 */
export function foldGrants(acls: readonly Acl[]): Grants {
  const left = new Map(acls.map((acl) => [aclKey(acl), acl]));
  const take = (shorthand: Shorthand): string[] => {
    const names: string[] = [];
    for (const key of [...left.keys()].sort()) {
      const acl = left.get(key);
      const name = acl && shortName(acl);
      if (!acl || name === undefined) continue;
      const bindings = expandShorthand(acl.principal, shorthand, name);
      const keys = bindings.map(aclKey);
      if (!keys.every((needed) => left.has(needed)) || bindings.some(needsVerbatim)) continue;
      for (const taken of keys) left.delete(taken);
      names.push(name);
    }
    return names.sort();
  };
  // Streams goes first, since the other shorthands would take its bindings apart.
  const streams = take('streams');
  const grants: Grants = {};
  for (const shorthand of SHORTHANDS) {
    const names = shorthand === 'streams' ? streams : take(shorthand);
    if (names.length > 0) grants[shorthand] = names;
  }
  if (left.size > 0 || acls.length === 0) grants.acls = rawAcls(left.values());
  return grants;
}
