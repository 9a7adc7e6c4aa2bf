import type { Acl, Quota, QuotaEntity, ScramCredential } from '../../model/access.ts';
import { type Known, known, mapKnown } from '../../model/known.ts';
import {
  ANY,
  DescribeAcls,
  DescribeClientQuotas,
  DescribeUserScramCredentials,
  ENTITY_TYPES,
  MECHANISMS,
  OPERATIONS,
  PATTERNS,
  PERMISSIONS,
  RESOURCE_TYPES,
} from '../protocol/access.ts';
import { CODES } from '../protocol/errors.ts';
import { type Asker, gapOf } from './asker.ts';
import { CLUSTER_DESCRIBE } from './replicas.ts';

function namesOf<Name extends string, Code>(codes: Record<Name, Code>): Map<Code, Name> {
  return new Map(Object.entries<Code>(codes).map(([name, code]) => [code, name as Name]));
}

/** A binding with a vendor's own resource type or operation is left out: no file can name it, so none owns it. */
async function describeAcls(asker: Asker, principalFilter: string | null): Promise<Known<Acl[]>> {
  const answer = await asker.checked(CLUSTER_DESCRIBE, (link) =>
    link.send(DescribeAcls, {
      resourceTypeFilter: ANY,
      resourceNameFilter: null,
      patternTypeFilter: ANY,
      principalFilter,
      hostFilter: null,
      operation: ANY,
      permissionType: ANY,
    }),
  );
  const [types, patterns] = [namesOf(RESOURCE_TYPES), namesOf(PATTERNS)];
  const [operations, permissions] = [namesOf(OPERATIONS), namesOf(PERMISSIONS)];
  return mapKnown(answer, ({ resources }) => {
    const acls: Acl[] = [];
    for (const resource of resources) {
      const { resourceName } = resource;
      const resourceType = types.get(resource.resourceType);
      const pattern = patterns.get(resource.patternType);
      for (const entry of resource.acls) {
        const { principal, host } = entry;
        const operation = operations.get(entry.operation);
        const permission = permissions.get(entry.permissionType);
        if (!resourceType || !pattern || !operation || !permission) continue;
        acls.push({ principal, permission, operation, resourceType, pattern, resourceName, host });
      }
    }
    return acls;
  });
}

export async function readAcls(asker: Asker): Promise<Known<Acl[]>> {
  const listed = await describeAcls(asker, null);
  if (!listed.known || !listed.value.some((acl) => /^User:\d+$/.test(acl.principal))) return listed;
  // Confluent Cloud lists service accounts by number, and as User:sa-… only under this filter. Elsewhere it matches none.
  const renamed = await describeAcls(asker, 'UserV2:*');
  return renamed.known && renamed.value.length === listed.value.length ? renamed : listed;
}

export async function readQuotas(asker: Asker): Promise<Known<Quota[]>> {
  const answer = await asker.checked('DescribeConfigs on the cluster', (link) => link.send(DescribeClientQuotas, {}));
  const types = namesOf(ENTITY_TYPES);
  return mapKnown(answer, ({ entries }) =>
    (entries ?? [])
      .filter(({ entity }) => entity.every((part) => types.has(part.entityType)))
      .map(({ entity, values }) => ({
        entity: Object.fromEntries(entity.map((part) => [types.get(part.entityType), part.entityName])) as QuotaEntity,
        values: new Map(values.map(({ key, value }) => [key, value])),
      })),
  );
}

export async function readScramCredentials(asker: Asker): Promise<Known<ScramCredential[]>> {
  const answer = await asker.checked(CLUSTER_DESCRIBE, (link) => link.send(DescribeUserScramCredentials, {}));
  if (!answer.known) return answer;
  const { results } = answer.value;
  const failed = results.find(({ errorCode }) => errorCode !== CODES.NONE && errorCode !== CODES.RESOURCE_NOT_FOUND);
  if (failed) return gapOf(failed, CLUSTER_DESCRIBE);
  const mechanisms = namesOf(MECHANISMS);
  return known(
    results.flatMap(({ user, credentialInfos }) =>
      credentialInfos.flatMap((credential) => {
        const mechanism = mechanisms.get(credential.mechanism);
        return mechanism ? [{ user, mechanism, iterations: credential.iterations }] : [];
      }),
    ),
  );
}
