import { fieldAt } from '../../core/fields.ts';
import { fail } from '../../core/finding.ts';
import { valueAt } from '../../core/group-by.ts';
import type { Change } from '../../core/plan.ts';
import { ACL_OPERATIONS, ACL_RESOURCE_TYPES, type Acl } from './binding.ts';
import { aclName, aclSentence } from './wording.ts';

export const ACL_FIELDS = [
  'principal',
  'permission',
  'operation',
  'resourceType',
  'pattern',
  'resourceName',
  'host',
] as const satisfies (keyof Acl)[];

const CHOICES: Partial<Record<keyof Acl, readonly string[]>> = {
  permission: ['allow', 'deny'],
  operation: ACL_OPERATIONS,
  resourceType: ACL_RESOURCE_TYPES,
  pattern: ['literal', 'prefixed'],
};

/** Planning asks for a change's binding many times over. */
const bindings = new WeakMap<Change['fields'], Acl>();

/** A binding is never updated: it is there or it is not. */
export function aclChange(acl: Acl, action: 'create' | 'delete'): Change {
  const fields = ACL_FIELDS.map((path) =>
    action === 'create' ? { path, before: null, after: acl[path] } : { path, before: acl[path], after: null },
  );
  bindings.set(fields, acl);
  return { kind: 'acl', name: aclName(acl), action, fields, group: acl.principal, sentence: aclSentence(acl) };
}

/** A saved plan that lacks a field is refused: to Kafka, a missing field matches every value. */
function readBinding(change: Change): Acl {
  const acl: Record<string, string> = {};
  for (const path of ACL_FIELDS) {
    const field = fieldAt(change, path);
    const value = field?.after ?? field?.before;
    if (typeof value !== 'string' || CHOICES[path]?.includes(value) === false) {
      fail('schema', `The plan has no valid ${path} for the ACL ${change.name}`, { hint: 'Make a new plan' });
    }
    acl[path] = value;
  }
  return acl as unknown as Acl;
}

export function aclOf(change: Change): Acl {
  return valueAt(bindings, change.fields, () => readBinding(change));
}

/** Whether it removes an allow or adds a deny. */
export function takesAccess(change: Change, acl: Acl): boolean {
  return (change.action === 'delete') === (acl.permission === 'allow');
}

/** A principal's ACLs and credentials are judged together, since it needs both to get in. */
export function isAccessChange({ kind }: Change): boolean {
  return kind === 'acl' || kind === 'scram';
}
