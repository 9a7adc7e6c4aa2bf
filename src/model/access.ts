import type { Origin, Written } from './source.ts';

export type AclResourceType = 'topic' | 'group' | 'cluster' | 'transactionalId' | 'delegationToken' | 'user';

export type AclOperation =
  | 'All'
  | 'Read'
  | 'Write'
  | 'Create'
  | 'Delete'
  | 'Alter'
  | 'Describe'
  | 'ClusterAction'
  | 'DescribeConfigs'
  | 'AlterConfigs'
  | 'IdempotentWrite'
  | 'CreateTokens'
  | 'DescribeTokens'
  | 'TwoPhaseCommit';

/** One binding. All seven fields are its identity. */
export interface Acl {
  readonly principal: string;
  readonly permission: 'allow' | 'deny';
  readonly operation: AclOperation;
  readonly resourceType: AclResourceType;
  readonly pattern: 'literal' | 'prefixed';
  readonly resourceName: string;
  readonly host: string;
}

/** A null name is that type's default entity. */
export interface QuotaEntity {
  readonly user?: string | null;
  readonly clientId?: string | null;
  readonly ip?: string | null;
}

export interface Quota {
  readonly entity: QuotaEntity;
  readonly values: ReadonlyMap<string, number>;
}

export type ScramMechanism = 'scram-sha-256' | 'scram-sha-512';

export interface ScramCredential {
  readonly user: string;
  readonly mechanism: ScramMechanism;
  readonly iterations: number;
}

/** What the files say about access, with shorthands expanded. */
export interface DesiredAccess {
  readonly grants: readonly Written<Acl>[];
  readonly principals: ReadonlyMap<string, { origin: Origin; ownsAcls: boolean; deleted: boolean }>;
}
