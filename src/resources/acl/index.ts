// ACLs, and the principals that they are granted to.

import { onKafka } from '../../backends/kafka/cluster.ts';
import type { Kind } from '../../core/kind.ts';
import { type Known, known, mapKnown } from '../../core/known.ts';
import type { Notes } from '../../core/ownership.ts';
import { keyedWording } from '../config/index.ts';
import { readsWholeList } from '../whole-list.ts';
import { adoptAcls } from './adopt.ts';
import { ACL_AUDITING } from './audit.ts';
import { type Acl, aclKey } from './binding.ts';
import { ACL_FIELDS, aclOf, isAccessChange } from './change.ts';
import { ACL_OWNERSHIP } from './claims.ts';
import { aclDependency } from './dependency.ts';
import { abandoned, diff, keyed, managesAcls, project, wantedAcls } from './diff.ts';
import { ACL_IMPORTING } from './import.ts';
import { ACL_SCOPE, checkPrincipalPatterns } from './ownership.ts';
import { needsByName, parseAccess } from './parse.ts';
import { ACL_POLICY } from './policy.ts';
import type { DesiredAccess } from './principals.ts';
import { ACL_RECORDING } from './recording.ts';
import { aclSteps } from './steps.ts';
import { checkUselessGrants, grantedTopics } from './useless-grants.ts';
import { userAliases } from './users.ts';
import { type AclWrite, createAcl, deleteAcl, readAcls } from './wire.ts';
import { splitSentence } from './wording.ts';

export { PRINCIPAL_DELETED } from './adopt.ts';
export {
  ACL_OPERATIONS,
  ACL_RESOURCE_TYPES,
  type Acl,
  type AclOperation,
  type AclResource,
  CLUSTER_RESOURCE,
  isPrincipal,
  parseOperation,
  parseResourceType,
  WILDCARD,
} from './binding.ts';
export { aclOf, takesAccess } from './change.ts';
export { principalClaims } from './claims.ts';
export { allowing } from './grants.ts';
export { indexOf } from './lookup.ts';
export { addressFlaw, type Flaw, userFlaw } from './matchable.ts';
export { refuseIfDeleted } from './parse.ts';
export { nonBlank, readPrincipal } from './parse-grants.ts';
export { userOf } from './principals.ts';
export { deletedPrincipals } from './recording.ts';
export type { ShownPrincipal } from './show/details.ts';
export { removesUsers, unreadableUsers, userAliases, userRemovals } from './users.ts';

declare module '../../core/kind.ts' {
  interface KindTypes {
    acl: {
      desired: { readonly access: DesiredAccess };
      state: { readonly acls: Known<readonly Acl[]> };
      needs: { acls: boolean };
      inventory: {
        /** Absent `acls` leave its ACLs unmanaged; empty ones remove them. */
        readonly principals: Map<string, Notes & { acls?: Acl[] }>;
      };
      write: AclWrite;
      path: keyof Acl;
    };
  }
}

export const aclKind: Kind<'acl'> = {
  name: 'acl',
  wording: {
    ...keyedWording('acl'),
    noun: 'principal',
    splitSentence: (change) => (change.fields.length > 0 ? splitSentence(aclOf(change)) : undefined),
  },
  aliasesOf(change) {
    const { resourceType, resourceName } = aclOf(change);
    return [...userAliases(change), ...(resourceType === 'topic' ? [resourceName] : [])];
  },
  scope: ACL_SCOPE,
  ownership: ACL_OWNERSHIP,
  policy: ACL_POLICY,
  parse: parseAccess,
  declare: (desired) => ({ acls: known([...wantedAcls(desired).values()].map(({ value }) => value)) }),
  unread: (gap) => ({ acls: gap }),
  ...readsWholeList('acls', managesAcls, readAcls),
  // The brokers' configs tell whether a resource without ACLs is open to all.
  needsToJudge: (changes, judgesLosses) => ({
    acls: true,
    ...(judgesLosses && { brokerConfigs: true, ...grantedTopics(changes) }),
  }),
  diff,
  viewer: (state) => (change) =>
    mapKnown(state.acls, (acls) => {
      const acl = keyed(acls).get(aclKey(aclOf(change)));
      return acl ? new Map(ACL_FIELDS.map((path) => [path, acl[path]])) : null;
    }),
  project,
  abandoned,
  validity: [checkPrincipalPatterns, checkUselessGrants],
  async cost(context) {
    if (!context.changes.some(isAccessChange)) return [];
    // These take digests, and node:crypto is slow to load.
    const [{ checkAccessLoss }, { checkLockout }] = await Promise.all([
      import('./access-loss.ts'),
      import('./lockout.ts'),
    ]);
    return [...checkAccessLoss(context), ...checkLockout(context)];
  },
  form: { actions: ['create', 'delete'], makes: ({ path }) => ACL_FIELDS.some((field) => field === path) },
  backend: onKafka<AclWrite>({ 'create-acl': createAcl, 'delete-acl': deleteAcl }),
  steps: aclSteps,
  recording: ACL_RECORDING,
  importing: ACL_IMPORTING,
  // A principal's first grant makes the files own its other ACLs too.
  adopting: { edit: adoptAcls, subjectOf: ({ group }) => group },
  auditing: ACL_AUDITING,
  showing: async () => (await import('./show/showing.ts')).ACL_SHOWING,
  planning: { needsByName, dependency: aclDependency },
};
