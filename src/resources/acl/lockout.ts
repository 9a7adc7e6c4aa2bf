import type { Check, CheckContext } from '../../core/check.ts';
import { inScope } from '../../core/desired.ts';
import { blocked, warning } from '../../core/finding.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { firstLines } from '../../core/words.ts';
import { mayBeOpenByDefault } from './authorizer.ts';
import {
  type Acl,
  type AclOperation,
  type AclResource,
  CLUSTER_RESOURCE,
  EVERYONE,
  isWildcard,
  resourceKey,
  WILDCARD,
} from './binding.ts';
import { aclOf, isAccessChange, takesAccess } from './change.ts';
import { allowing, resourceNamed } from './grants.ts';
import { type AccessRequest, AclIndex, indexOf } from './lookup.ts';
import { resendsUnasked } from './principals.ts';
import { formerDigestOf, pinned, withFormerDetail } from './token.ts';
import { describeAction } from './wording.ts';

/** What planning and applying ask of Kafka. */
const NEEDED: Partial<Record<Acl['resourceType'], readonly AclOperation[]>> = {
  cluster: ['Alter', 'AlterConfigs', 'Describe', 'DescribeConfigs'],
  topic: ['Describe', 'DescribeConfigs', 'Create', 'Alter', 'AlterConfigs', 'Delete'],
  group: ['Describe'],
};

/** The cluster, the declared and changed topics, and whatever the changed ACLs name of the managed scope. */
function resourcesAtStake({ desired, changes }: CheckContext, touched: readonly Acl[]): AclResource[] {
  const changed = changes.filter((change) => change.kind === 'topic').map((change) => change.name);
  const managed = (acl: Acl): boolean =>
    desired !== undefined &&
    (acl.resourceType === 'topic' || acl.resourceType === 'group') &&
    inScope(desired.manage, `${acl.resourceType}s`, acl.resourceName);
  const resources = [
    CLUSTER_RESOURCE,
    ...touched.filter((acl) => isWildcard(acl) || managed(acl)),
    ...[...(desired?.topics.keys() ?? []), ...changed].map((name) => resourceNamed('topic', name)),
  ];
  return [...new Map(resources.map((resource) => [resourceKey(resource), resource])).values()];
}

function can(index: AclIndex, request: AccessRequest, open: boolean): boolean {
  if (index.permit(request) || (open && !index.guards(request))) return true;
  const createsTopic = request.resourceType === 'topic' && request.operation === 'Create';
  return createsTopic && can(index, { ...request, ...CLUSTER_RESOURCE }, open);
}

function lostRights(context: CheckContext, applier: string, touched: readonly Acl[]): string[] {
  if (!context.before.acls.known || !context.after.acls.known) return [];
  const [beforeAcls, afterAcls] = [context.before.acls.value, context.after.acls.value];
  const concerns = (acl: Acl): boolean => acl.principal === applier || acl.principal === EVERYONE;
  const mayBeOpen = mayBeOpenByDefault(context.before);
  if (!mayBeOpen && !touched.some(concerns)) return [];
  const [before, after] = [indexOf(beforeAcls), indexOf(afterAcls)];
  // Its address is not known here, so any that its ACLs name may be the one.
  const requestsFor = (operation: AclOperation, resource: AclResource): Acl[] => {
    const named = [before, after].flatMap((index) => index.about(applier, resource)).map((acl) => acl.host);
    return [...new Set([WILDCARD, ...named])].map((host) => ({ ...allowing(applier, operation, resource), host }));
  };
  // An applier that no ACL lets change ACLs must be a super user, and so does not depend on an open default.
  const open = mayBeOpen && requestsFor('Alter', CLUSTER_RESOURCE).some((request) => can(before, request, true));
  const changed = new AclIndex(open ? touched : touched.filter(concerns));
  return resourcesAtStake(context, touched)
    .filter((resource) => changed.guards(resource) || changed.guards(CLUSTER_RESOURCE))
    .flatMap((resource) =>
      (NEEDED[resource.resourceType] ?? []).flatMap((operation) => {
        const lost = requestsFor(operation, resource).find(
          (request) => can(before, request, open) && !can(after, request, open),
        );
        return lost ? [`It could no longer ${describeAction(lost)}`] : [];
      }),
    );
}

function unknownApplier(changes: readonly Change[]): Finding[] {
  const risky = changes.some((change) => {
    const acl = aclOf(change);
    return acl.resourceType === 'cluster' && takesAccess(change, acl) && ['All', 'Alter'].includes(acl.operation);
  });
  const message = 'Someone loses the right to change ACLs, and the login does not tell whether that is who applies';
  return risky ? [warning('lockout', message, { hint: 'Name that principal as `applyAs` under the cluster' })] : [];
}

/** The applier's own changes and everyone's. If those take nothing away, another's first ACL on a resource shuts it out. */
function causes(access: readonly Change[], applier: string): readonly Change[] {
  const own = access.filter(({ group }) => group === applier || group === EVERYONE);
  const takes = (change: Change): boolean =>
    change.kind === 'acl' ? takesAccess(change, aclOf(change)) : change.action !== 'create';
  return own.some(takes) ? own : access;
}

function lockoutOf(applyAs: string, context: CheckContext, aclChanges: readonly Change[]): Finding[] {
  const { changes, planned = changes } = context;
  const logins = changes.filter(({ kind, group }) => kind === 'scram' && group === applyAs);
  const lost = [
    ...(logins.some(({ action }) => action === 'delete')
      ? ['It could no longer log in with the removed credential']
      : []),
    ...(logins.some(resendsUnasked)
      ? ['It could no longer log in, if the password that is sent again is another']
      : []),
    ...(aclChanges.length > 0 ? lostRights(context, applyAs, aclChanges.map(aclOf)) : []),
  ];
  if (lost.length === 0) return [];
  const losesLogin = logins.some((change) => change.action === 'delete' || resendsUnasked(change));
  const own = changes.find((change) => change.group === applyAs && isAccessChange(change));
  const access = planned.filter(isAccessChange);
  const message = `${applyAs} applies this plan, and would lose access that it needs`;
  const finding = blocked('lockout', applyAs, pinned(causes(access, applyAs), applyAs), message, {
    kind: own?.kind ?? 'acl',
    details: firstLines(lost),
    hint: losesLogin
      ? 'Check that it can log in afterwards, or apply as another principal'
      : 'Grant it that under `principals`. A super user needs no grants, so this is safe to allow for one',
    ...(own?.source && { source: own.source }),
  });
  return [withFormerDetail(finding, formerDigestOf(access))];
}

export const checkLockout: Check = (context: CheckContext): Finding[] => {
  const { applyAs, mayApplyAs, before, desired } = context;
  const aclChanges = context.changes.filter((change) => change.kind === 'acl');
  if (applyAs === undefined) return before.cluster.known ? unknownApplier(aclChanges) : [];
  if (!mayApplyAs) return lockoutOf(applyAs, context, aclChanges);
  // Of the names that the login may have, those count that an ACL uses.
  const used = new Set(before.acls.known ? before.acls.value.map((acl) => acl.principal) : []);
  const appliers = new Set([applyAs, ...mayApplyAs.filter((name) => used.has(name))]);
  const found = [...appliers].flatMap((name) => lockoutOf(name, context, aclChanges));
  const isRecognised = desired?.cluster?.applyAs !== undefined || [...appliers].some((name) => used.has(name));
  return found.length > 0 || isRecognised ? found : unknownApplier(aclChanges);
};
