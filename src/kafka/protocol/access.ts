import type { AclOperation, AclResourceType, QuotaEntity, ScramMechanism } from '../../model/access.ts';
import { message } from './layout.ts';
import { OUTCOME, THROTTLE } from './shared.ts';

export const ANY = 1;

export const RESOURCE_TYPES: Record<AclResourceType, number> = {
  topic: 2,
  group: 3,
  cluster: 4,
  transactionalId: 5,
  delegationToken: 6,
  user: 7,
};

export const OPERATIONS: Record<AclOperation, number> = {
  All: 2,
  Read: 3,
  Write: 4,
  Create: 5,
  Delete: 6,
  Alter: 7,
  Describe: 8,
  ClusterAction: 9,
  DescribeConfigs: 10,
  AlterConfigs: 11,
  IdempotentWrite: 12,
  CreateTokens: 13,
  DescribeTokens: 14,
  TwoPhaseCommit: 15,
};

export const PATTERNS = { literal: 3, prefixed: 4 };
export const PERMISSIONS = { deny: 2, allow: 3 };
export const MECHANISMS: Record<ScramMechanism, number> = { 'scram-sha-256': 1, 'scram-sha-512': 2 };
export const ENTITY_TYPES: Record<keyof QuotaEntity, string> = { user: 'user', clientId: 'client-id', ip: 'ip' };

/** Whether a bit field of authorized operations holds this one. */
export function permits(operations: number, operation: AclOperation): boolean {
  return (operations & (1 << OPERATIONS[operation])) !== 0;
}

const PATTERN = { resourceType: 'int8', resourceName: 'string', patternType: 'int8' } as const;
const ENTRY = { principal: 'string', host: 'string', operation: 'int8', permissionType: 'int8' } as const;
const ENTITY = [{ entityType: 'string', 'entityName?': 'string' }] as const;

const FILTER = {
  resourceTypeFilter: 'int8',
  'resourceNameFilter?': 'string',
  patternTypeFilter: 'int8',
  'principalFilter?': 'string',
  'hostFilter?': 'string',
  operation: 'int8',
  permissionType: 'int8',
} as const;

export const DescribeAcls = message({
  name: 'DescribeAcls',
  key: 29,
  versions: [1, 3],
  flexibleFrom: 2,
  request: FILTER,
  response: { ...THROTTLE, ...OUTCOME, resources: [{ ...PATTERN, acls: [ENTRY] }] },
});

export const CreateAcls = message({
  name: 'CreateAcls',
  key: 30,
  versions: [1, 3],
  flexibleFrom: 2,
  request: { creations: [{ resourceType: 'int8', resourceName: 'string', resourcePatternType: 'int8', ...ENTRY }] },
  response: { ...THROTTLE, results: [OUTCOME] },
});

export const DeleteAcls = message({
  name: 'DeleteAcls',
  key: 31,
  versions: [1, 3],
  flexibleFrom: 2,
  request: { filters: [FILTER] },
  response: { ...THROTTLE, filterResults: [{ ...OUTCOME, matchingAcls: [{ ...OUTCOME, ...PATTERN, ...ENTRY }] }] },
});

export const DescribeClientQuotas = message({
  name: 'DescribeClientQuotas',
  key: 48,
  versions: [0, 1],
  flexibleFrom: 1,
  request: { '-components': [{ entityType: 'string', matchType: 'int8', 'match?': 'string' }], '-strict': 'bool' },
  response: {
    ...THROTTLE,
    ...OUTCOME,
    'entries?': [{ entity: ENTITY, values: [{ key: 'string', value: 'float64' }] }],
  },
});

export const AlterClientQuotas = message({
  name: 'AlterClientQuotas',
  key: 49,
  versions: [0, 1],
  flexibleFrom: 1,
  request: {
    entries: [{ entity: ENTITY, ops: [{ key: 'string', value: 'float64', remove: 'bool' }] }],
    validateOnly: 'bool',
  },
  response: { ...THROTTLE, entries: [{ ...OUTCOME, entity: ENTITY }] },
});

export const DescribeUserScramCredentials = message({
  name: 'DescribeUserScramCredentials',
  key: 50,
  versions: [0, 0],
  flexibleFrom: 0,
  // An empty list means everyone. So does null, but a broker that refuses that never answers.
  request: { '-users': [{ name: 'string' }] },
  response: {
    ...THROTTLE,
    ...OUTCOME,
    results: [{ user: 'string', ...OUTCOME, credentialInfos: [{ mechanism: 'int8', iterations: 'int32' }] }],
  },
});

export const AlterUserScramCredentials = message({
  name: 'AlterUserScramCredentials',
  key: 51,
  versions: [0, 0],
  flexibleFrom: 0,
  request: {
    deletions: [{ name: 'string', mechanism: 'int8' }],
    upsertions: [{ name: 'string', mechanism: 'int8', iterations: 'int32', salt: 'bytes', saltedPassword: 'bytes' }],
  },
  response: { ...THROTTLE, results: [{ user: 'string', ...OUTCOME }] },
});
