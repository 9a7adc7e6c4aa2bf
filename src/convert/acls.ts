import type { Origin } from '../core/source.ts';
import {
  ACL_OPERATIONS,
  ACL_RESOURCE_TYPES,
  type Acl,
  type AclOperation,
  type AclResource,
  CLUSTER_RESOURCE,
  parseOperation,
  parseResourceType,
  WILDCARD,
} from '../resources/acl/index.ts';
import type { InputField } from './field.ts';
import type { ConvertReport } from './report.ts';

/** A binding without its principal. */
export type AclRule = Omit<Acl, 'principal'>;

export function operationFrom(field: InputField, text = field.required()): AclOperation {
  return parseOperation(text) ?? field.fail(`cannot be "${text}"`, `Use one of ${ACL_OPERATIONS.join(', ')}`);
}

export function resourceFrom(type: InputField, name: InputField, pattern: InputField): AclResource {
  const resourceType =
    parseResourceType(type.required()) ??
    type.fail(`cannot be "${type.text()}"`, `Use one of ${ACL_RESOURCE_TYPES.join(', ')}`);
  if (resourceType === 'cluster') return CLUSTER_RESOURCE;
  return {
    resourceType,
    pattern: pattern.choice<Acl['pattern']>(
      { literal: 'literal', prefixed: 'prefixed', prefix: 'prefixed' },
      'literal',
    ),
    resourceName: name.required(),
  };
}

/** One rule for each operation. Without a permission it allows, and without a host it holds for all. */
export function rulesFrom(
  resource: AclResource,
  operations: InputField,
  permission: InputField,
  host: InputField,
): AclRule[] {
  const shared = {
    ...resource,
    permission: permission.oneOf(['allow', 'deny'], 'allow'),
    host: host.text() || WILDCARD,
  };
  if (operations.items().length === 0) operations.fail('is missing', 'Name at least one operation');
  return operations.items().map((operation) => ({ ...shared, operation: operationFrom(operation) }));
}

export function reportOwnedPrincipals(oldBehaviour: string, origin: Origin, report: ConvertReport): void {
  report.ownsMore(
    origin,
    `${oldBehaviour}, but kplan removes every undeclared ACL of a principal that has grants in the files`,
    'Convert all the ACL files together, and read the first plan. "kplan import" shows the ACLs that exist',
  );
}
