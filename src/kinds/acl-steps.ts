import type { Acl } from '../model/access.ts';
import { EVERYONE } from '../model/acl.ts';
import { aclOf } from '../model/acl-change.ts';
import { AclIndex } from '../model/acl-index.ts';
import type { Phase, Step, StepContext } from '../model/kind.ts';
import type { Change } from '../model/plan.ts';

/** The new denies that share a resource and a principal with a new allow. */
function fences(created: readonly Acl[]): Set<Acl> {
  const denies = created.filter((acl) => acl.permission === 'deny');
  if (denies.length === 0) return new Set();
  const allows = created.filter((acl) => acl.permission === 'allow');
  const [allowed, denied] = [new AclIndex(allows), new AclIndex(denies)];
  return new Set([
    ...denies.filter((deny) =>
      deny.principal === EVERYONE ? allowed.guards(deny) : allowed.about(deny.principal, deny).length > 0,
    ),
    ...allows.flatMap((allow) =>
      allow.principal === EVERYONE ? denied.on(allow) : denied.about(allow.principal, allow),
    ),
  ]);
}

/**
 * Between two steps, nobody gets access that it has neither before nor after the plan, and whoever applies gains first
 * and loses last.
 */
export function aclSteps(changes: readonly Change[], { applyAs }: StepContext): Step[] {
  const pairs = changes.map((change) => ({ change, acl: aclOf(change) }));
  const early = fences(pairs.filter(({ change }) => change.action === 'create').map(({ acl }) => acl));
  const phaseOf = (acl: Acl, creates: boolean): Phase => {
    if (creates === (acl.permission === 'allow'))
      return acl.principal === applyAs ? 'admit' : creates ? 'grant' : 'lift';
    // Only a loss on the cluster can keep the applier from making the other access changes.
    const onCluster = acl.resourceType === 'cluster';
    if (onCluster && (acl.principal === applyAs || acl.principal === EVERYONE)) return 'resign';
    if (early.has(acl)) return 'fence';
    return onCluster && applyAs === undefined ? 'resign' : creates ? 'deny' : 'revoke';
  };
  return pairs.map(({ change, acl }) => {
    const creates = change.action === 'create';
    return { phase: phaseOf(acl, creates), write: { op: creates ? 'create-acl' : 'delete-acl', acl }, change };
  });
}
