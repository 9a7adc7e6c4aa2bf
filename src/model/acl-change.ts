import { ACL_OPERATIONS, ACL_RESOURCE_TYPES, type Acl } from './access.ts';
import { aclName, aclSentence } from './acl-words.ts';
import { fail } from './finding.ts';
import type { Change } from './plan.ts';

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

/** A binding is never updated: it is there or it is not. */
export function aclChange(acl: Acl, action: 'create' | 'delete'): Change {
  const fields = ACL_FIELDS.map((path) =>
    action === 'create' ? { path, before: null, after: acl[path] } : { path, before: acl[path], after: null },
  );
  return { kind: 'acl', name: aclName(acl), action, fields, group: acl.principal, sentence: aclSentence(acl) };
}

/** The binding of a change. A saved plan that lacks a field is refused: to Kafka, a missing field matches every value. */
export function aclOf(change: Change): Acl {
  const acl: Record<string, string> = {};
  for (const path of ACL_FIELDS) {
    const field = change.fields.find((candidate) => candidate.path === path);
    const value = field?.after ?? field?.before;
    if (typeof value !== 'string' || CHOICES[path]?.includes(value) === false) {
      fail('schema', `The plan has no valid ${path} for the ACL ${change.name}`, { hint: 'Make a new plan' });
    }
    acl[path] = value;
  }
  return acl as unknown as Acl;
}

/** Whether it removes an allow or adds a deny. */
export function takesAccess(change: Change, acl: Acl): boolean {
  return (change.action === 'delete') === (acl.permission === 'allow');
}
