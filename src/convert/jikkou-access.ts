import type { Notes } from '../core/ownership.ts';
import { WILDCARD } from '../resources/acl/index.ts';
import { type QuotaEntity, quotaName } from '../resources/quota/index.ts';
import { type AclRule, operationFrom, resourceFrom, rulesFrom } from './acls.ts';
import type { InputField } from './field.ts';
import type { ConvertReport } from './report.ts';
import type { Target } from './target.ts';
import { quotaValues } from './values.ts';

/** Jikkou matches these against the live topics, which files alone cannot tell. */
function isRegex(acl: InputField): boolean {
  return acl.get('resource').either('patternType').text()?.toUpperCase() === 'MATCH';
}

function rulesOf(acl: InputField): AclRule[] {
  const on = acl.get('resource');
  const resource = resourceFrom(on.get('type'), on.get('pattern'), on.either('patternType'));
  // The oldest releases wrote OPERATION:host.
  const old = acl.get('allow_operations');
  if (!old.present) return rulesFrom(resource, acl.get('operations'), acl.get('type'), acl.get('host'));
  return old.items().map((item) => {
    const [operation, ...host] = item.required().split(':');
    return {
      ...resource,
      operation: operationFrom(item, operation),
      permission: 'allow',
      host: host.join(':') || WILDCARD,
    };
  });
}

export function grantAcls(
  principal: InputField,
  acls: readonly InputField[],
  target: Target,
  report: ConvertReport,
): void {
  const name = principal.required();
  const isDeny = (acl: InputField): boolean => acl.get('type').text()?.trim().toUpperCase() === 'DENY';
  const deny = acls.find((acl) => isRegex(acl) && isDeny(acl));
  if (deny) {
    for (const acl of acls) acl.dismiss();
    const message = `A deny of ${name} matches topics by a regular expression. Its other ACLs would allow too much without it, so all were left out`;
    report.leftOut(deny.origin, message, 'Write the deny as a prefix, or take this principal from "kplan import"');
    return;
  }
  const rules = acls.flatMap((acl) => {
    if (!isRegex(acl)) return rulesOf(acl);
    report.discard(
      acl,
      `An ACL of ${name} matches topics by a regular expression, which only the cluster can resolve, and was left out`,
      'Write it as a prefix, or take this principal from "kplan import". If it has other grants, a plan will ask to revoke this one',
    );
    return [];
  });
  // Owning a principal none of whose grants came over would revoke them all.
  if (rules.length > 0 || acls.length === 0) target.grant(name, rules, principal.origin);
}

export function readQuota(
  spec: InputField,
  deleted: boolean,
  target: Target,
  report: ConvertReport,
  notes?: Notes,
): void {
  const name = (key: string): string => spec.get('entity').either(key).required();
  const entity = spec.get('type').choice<() => QuotaEntity>({
    user: () => ({ user: name('user') }),
    client: () => ({ clientId: name('clientId') }),
    'user-client': () => ({ user: name('user'), clientId: name('clientId') }),
    'users-default': () => ({ user: null }),
    'clients-default': () => ({ clientId: null }),
    'user-all-clients': () => ({ user: name('user'), clientId: null }),
  })();
  const configs = spec.get('configs');
  const values = deleted ? new Map<string, number>() : quotaValues(configs);
  target.addQuota({ ...notes, entity, values }, spec.origin);
  if (values.size === 0)
    report.deletes(spec.origin, `The quota of ${quotaName(entity)} has no limits, which removes it`);
}

export function readUser(user: InputField, spec: InputField, target: Target, report: ConvertReport): void {
  const name = user.required();
  target.claim(`user ${name}`, user.origin);
  const scram = spec
    .get('authentications')
    .items()
    .map((login) => ({
      mechanism: login.get('type').oneOf(['scram-sha-256', 'scram-sha-512']),
      iterations: login.get('iterations').integer(1),
      password: report.secretFromEnvironment(['user', name, 'password'], login.get('password').origin),
    }));
  if (scram.length > 0) target.setCredentials(`User:${name}`, scram, user.origin);
}
