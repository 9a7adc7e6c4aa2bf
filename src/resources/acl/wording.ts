import {
  type Acl,
  type AclOperation,
  type AclResource,
  type AclResourceType,
  isWildcard,
  WILDCARD,
} from './binding.ts';

const NOUNS: Record<AclResourceType, string> = {
  topic: 'topic',
  group: 'group',
  cluster: 'cluster',
  transactionalId: 'transactional id',
  delegationToken: 'delegation token',
  user: 'user',
};

const VERBS: Record<AclOperation, string> = {
  All: 'do anything with',
  Read: 'read',
  Write: 'write to',
  Create: 'create',
  Delete: 'delete',
  Alter: 'alter',
  Describe: 'describe',
  ClusterAction: 'act as a broker of',
  DescribeConfigs: 'describe the configs of',
  AlterConfigs: 'alter the configs of',
  IdempotentWrite: 'write idempotently to',
  CreateTokens: 'create tokens for',
  DescribeTokens: 'describe the tokens of',
  TwoPhaseCommit: 'commit in two phases with',
};

/** Where the plain verb would mislead. */
const IDIOMS: Partial<Record<`${AclOperation} ${AclResourceType}`, string>> = {
  'Read group': 'consume as',
  'Write transactionalId': 'use',
  'Create cluster': 'create any topic in',
};

/** Quoted if it could be mistaken for the words around it. */
function word(name: string): string {
  return /^[^\s"]+$/.test(name) ? name : JSON.stringify(name);
}

export function describeResource(resource: AclResource): string {
  const noun = NOUNS[resource.resourceType];
  if (resource.pattern === 'prefixed') return `${noun}s starting with ${JSON.stringify(resource.resourceName)}`;
  if (resource.resourceType === 'cluster') return 'the cluster';
  return isWildcard(resource) ? `every ${noun}` : `${noun} ${word(resource.resourceName)}`;
}

function fromHost(acl: Acl): string {
  return acl.host === WILDCARD ? '' : ` from ${word(acl.host)}`;
}

function verbOf(acl: Acl): string {
  return IDIOMS[`${acl.operation} ${acl.resourceType}`] ?? VERBS[acl.operation];
}

/** Such as "write to topic orders". */
export function describeAction(acl: Acl): string {
  return `${verbOf(acl)} ${describeResource(acl)}${fromHost(acl)}`;
}

/** What follows the principal: "may write to topic orders". */
export function aclSentence(acl: Acl): string {
  return `${acl.permission === 'allow' ? 'may' : 'may not'} ${describeAction(acl)}`;
}

/** Only a plain grant on one name folds. A deny, a prefix or a wildcard keeps a line of its own. */
export function splitSentence(acl: Acl): { lead: string; name: string } | undefined {
  if (acl.permission !== 'allow' || acl.pattern !== 'literal' || acl.host !== WILDCARD || isWildcard(acl))
    return undefined;
  return { lead: `may ${verbOf(acl)} ${NOUNS[acl.resourceType]}s`, name: word(acl.resourceName) };
}

/** All seven fields in Kafka's own terms, so that no two bindings share a name. */
export function aclName(acl: Acl): string {
  const resource = `${acl.resourceType}:${acl.pattern}:${word(acl.resourceName)}`;
  return `${word(acl.principal)} ${acl.permission} ${acl.operation} ${resource}${fromHost(acl)}`;
}
