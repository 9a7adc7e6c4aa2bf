import type { QuotaEntity } from '../../model/access.ts';
import type { Link } from '../link.ts';
import {
  AlterClientQuotas,
  AlterUserScramCredentials,
  CreateAcls,
  DeleteAcls,
  ENTITY_TYPES,
  MECHANISMS,
  OPERATIONS,
  PATTERNS,
  PERMISSIONS,
  RESOURCE_TYPES,
} from '../protocol/access.ts';
import { CODES } from '../protocol/errors.ts';
import type { ValueOf } from '../protocol/layout.ts';
import { type Answer, matched, RECORDS_PER_REQUEST, type Sender, type WriteOf } from './sender.ts';

type WireEntity = readonly { entityType: string; entityName: string | null }[];
type ScramRequest = ValueOf<typeof AlterUserScramCredentials.request>;

const ON_CLUSTER = { validates: false, acl: () => 'Alter on the cluster' };
const SALT_BYTES = 32;
const DIGESTS = { 'scram-sha-256': ['sha256', 32], 'scram-sha-512': ['sha512', 64] } as const;

export const createAcl: Sender<WriteOf<'create-acl'>> = {
  ...ON_CLUSTER,
  api: CreateAcls,
  async send(link, batch) {
    const creations = batch.map(({ acl }) => ({
      ...acl,
      resourceType: RESOURCE_TYPES[acl.resourceType],
      resourcePatternType: PATTERNS[acl.pattern],
      operation: OPERATIONS[acl.operation],
      permissionType: PERMISSIONS[acl.permission],
    }));
    const response = await link.send(CreateAcls, { creations });
    return { ...response, outcomes: response.results };
  },
};

export const deleteAcl: Sender<WriteOf<'delete-acl'>> = {
  ...ON_CLUSTER,
  api: DeleteAcls,
  // The controller compares each filter with every ACL, and does nothing else meanwhile, so a request holds few.
  records: () => RECORDS_PER_REQUEST / 100,
  async send(link, batch) {
    // With all seven fields given, a filter matches that one binding or nothing.
    const filters = batch.map(({ acl }) => ({
      resourceTypeFilter: RESOURCE_TYPES[acl.resourceType],
      resourceNameFilter: acl.resourceName,
      patternTypeFilter: PATTERNS[acl.pattern],
      principalFilter: acl.principal,
      hostFilter: acl.host,
      operation: OPERATIONS[acl.operation],
      permissionType: PERMISSIONS[acl.permission],
    }));
    const response = await link.send(DeleteAcls, { filters });
    const outcomes = response.filterResults.map(
      (result) => result.matchingAcls.find((match) => match.errorCode !== CODES.NONE) ?? result,
    );
    return { ...response, outcomes };
  },
};

function wireEntity(entity: QuotaEntity): WireEntity {
  return Object.entries(ENTITY_TYPES).flatMap(([field, entityType]) => {
    const entityName = entity[field as keyof QuotaEntity];
    return entityName === undefined ? [] : [{ entityType, entityName }];
  });
}

function entityKey({ entity }: { entity: WireEntity }): string {
  return JSON.stringify(entity.map((part) => [part.entityType, part.entityName]).sort());
}

export const alterQuota: Sender<WriteOf<'alter-quota'>> = {
  api: AlterClientQuotas,
  validates: true,
  acl: () => 'AlterConfigs on the cluster',
  key: ({ entity }) => entityKey({ entity: wireEntity(entity) }),
  records: ({ values }) => values.size,
  async send(link, batch, { validateOnly }) {
    const entries = batch.map(({ entity, values }) => ({
      entity: wireEntity(entity),
      ops: Array.from(values, ([key, value]) => ({ key, value: value ?? 0, remove: value === null })),
    }));
    const response = await link.send(AlterClientQuotas, { entries, validateOnly });
    return { ...response, outcomes: matched(entries.map(entityKey), response.entries, entityKey) };
  },
};

function userOf(write: { readonly user: string }): string {
  return write.user;
}

async function alterCredentials(link: Link, request: ScramRequest): Promise<Answer> {
  const response = await link.send(AlterUserScramCredentials, request);
  const users = [...request.deletions, ...request.upsertions].map(({ name }) => name);
  return { ...response, outcomes: matched(users, response.results, userOf) };
}

export const setScram: Sender<WriteOf<'set-scram'>> = {
  ...ON_CLUSTER,
  api: AlterUserScramCredentials,
  key: userOf,
  async send(link, batch) {
    const [{ pbkdf2, randomBytes }, { promisify }] = await Promise.all([import('node:crypto'), import('node:util')]);
    const upsertions = batch.map(async ({ user, mechanism, iterations, password }) => {
      const [digest, length] = DIGESTS[mechanism];
      const salt = randomBytes(SALT_BYTES);
      const saltedPassword = await promisify(pbkdf2)(password, salt, iterations, length, digest);
      return { name: user, mechanism: MECHANISMS[mechanism], iterations, salt, saltedPassword };
    });
    return alterCredentials(link, { deletions: [], upsertions: await Promise.all(upsertions) });
  },
};

export const deleteScram: Sender<WriteOf<'delete-scram'>> = {
  ...ON_CLUSTER,
  api: AlterUserScramCredentials,
  key: userOf,
  isDone: ({ errorCode }) => errorCode === CODES.RESOURCE_NOT_FOUND,
  send(link, batch) {
    const deletions = batch.map(({ user, mechanism }) => ({ name: user, mechanism: MECHANISMS[mechanism] }));
    return alterCredentials(link, { deletions, upsertions: [] });
  },
};
