import type { Check } from '../../core/check.ts';
import { fieldAt } from '../../core/fields.ts';
import { blocked, warning } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import { assuming } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { count, firstLines, listOf } from '../../core/words.ts';
import { mayBeOpenByDefault, OPEN_BY_DEFAULT_KEY } from './authorizer.ts';
import type { Acl } from './binding.ts';
import { aclOf, isAccessChange, takesAccess } from './change.ts';
import { indexOf } from './lookup.ts';
import { resendsUnasked } from './principals.ts';
import { formerDigestOf, pinned, withFormerDetail } from './token.ts';
import { aclSentence, describeAction, describeResource } from './wording.ts';

type AccessLoss = 'grant' | 'deny' | 'credential';

function lossOf(change: Change): AccessLoss | undefined {
  if (change.kind === 'scram') return change.action === 'delete' ? 'credential' : undefined;
  if (!takesAccess(change, aclOf(change))) return undefined;
  return change.action === 'delete' ? 'grant' : 'deny';
}

function accessChanges(changes: readonly Change[]): Map<string, Change[]> {
  return groupBy(changes.filter(isAccessChange), (change) =>
    change.kind === 'acl' ? aclOf(change).principal : (change.group ?? change.name),
  );
}

/** One principal's changes: those still to make, and all that were planned, which are what a token stands for. */
interface PrincipalChanges {
  readonly principal: string;
  readonly changes: readonly Change[];
  readonly planned: readonly Change[];
}

function aboutPrincipal(principal: string, change: Change): Pick<Finding, 'kind' | 'resource' | 'source'> {
  return { kind: change.kind, resource: principal, ...(change.source && { source: change.source }) };
}

function directLoss({ principal, changes, planned }: PrincipalChanges): Finding[] {
  const losses = changes.filter(lossOf);
  if (!losses[0]) return [];
  const tally = (loss: AccessLoss): number => losses.filter((change) => lossOf(change) === loss).length;
  const lost = (['grant', 'credential'] as const).filter(tally).map((loss) => count(tally(loss), loss));
  const clauses = [
    ...(lost.length > 0 ? [`loses ${listOf(lost)}`] : []),
    ...(tally('deny') > 0 ? [`gets ${count(tally('deny'), 'deny rule')}`] : []),
  ];
  const taken = planned.filter(lossOf);
  const message = `${principal} ${clauses.join(', and ')}`;
  const finding = blocked(
    'access-loss',
    principal,
    pinned(taken, principal),
    message,
    aboutPrincipal(principal, losses[0]),
  );
  return [withFormerDetail(finding, `revoke-${formerDigestOf(taken)}`)];
}

function removesDeny(change: Change): boolean {
  return change.kind === 'acl' && change.action === 'delete' && aclOf(change).permission === 'deny';
}

/** Removing a deny counts even if no allow matches it today, since other files may add one at any time. */
function widening({ principal, changes, planned }: PrincipalChanges): Finding[] {
  const removed = changes.filter(removesDeny);
  if (!removed[0]) return [];
  const message = `${principal} loses ${count(removed.length, 'deny rule')}, and may gain the access that was denied`;
  return [
    blocked('access-widened', principal, pinned(planned.filter(removesDeny), principal), message, {
      ...aboutPrincipal(principal, removed[0]),
      details: firstLines(removed.map((change) => `It is no longer forbidden to ${describeAction(aclOf(change))}`)),
    }),
  ];
}

function resentPasswords({ principal, changes, planned }: PrincipalChanges): Finding[] {
  return changes.filter(resendsUnasked).map((change) => {
    const whole = planned.find(({ name }) => name === change.name) ?? change;
    const iterations = fieldAt(whole, 'iterations');
    const mechanism = change.name.split('/').at(-1);
    const message = `Changing the iterations sends the ${mechanism} password of ${principal} again, which shuts its clients out if it is not the one that they use`;
    return blocked('access-loss', principal, `${mechanism}=${iterations?.before}..${iterations?.after}`, message, {
      ...aboutPrincipal(principal, change),
      hint: `If the secret holds the password that you want, add --rotate ${principal}`,
    });
  });
}

function remainingAccess({ principal, changes }: PrincipalChanges, after: readonly Acl[]): Finding[] {
  const revoked = changes.filter((change) => lossOf(change) === 'grant');
  const details = revoked.map(aclOf).flatMap((acl) => {
    const other = indexOf(after).permit(acl);
    return other ? [`It can still ${describeAction(acl)}, because ${other.principal} ${aclSentence(other)}`] : [];
  });
  if (!revoked[0] || details.length === 0) return [];
  const message = `${principal} keeps revoked access through other ACLs`;
  return [
    warning('access-remains', message, { ...aboutPrincipal(principal, revoked[0]), details: firstLines(details) }),
  ];
}

/** Where resources without ACLs are open, a first ACL shuts everyone else out, and removing the last lets them all in. */
function defaultFlips(
  { principal, changes, planned }: PrincipalChanges,
  before: readonly Acl[],
  after: readonly Acl[],
): Finding[] {
  const flips = changes.filter(
    (change) => change.kind === 'acl' && !indexOf(change.action === 'create' ? before : after).guards(aclOf(change)),
  );
  if (!flips[0]) return [];
  const lines = flips.map((change) => {
    const acl = aclOf(change);
    if (change.action === 'delete') return `Removing the last ACL on ${describeResource(acl)} lets everyone in`;
    const brokers = acl.resourceType === 'cluster' ? ', even brokers that are not super users' : '';
    return `The first ACL on ${describeResource(acl)} shuts everyone else out${brokers}`;
  });
  const message = 'Resources without ACLs may be open to everyone on this cluster, and then this affects others too';
  const finding = blocked('access-loss', principal, `affects-others,${pinned(planned, principal)}`, message, {
    ...aboutPrincipal(principal, flips[0]),
    details: firstLines([...new Set(lines)]),
    hint: `Only brokers that let their configs be described, and leave ${OPEN_BY_DEFAULT_KEY} unset, are known to deny by default`,
  });
  return [withFormerDetail(finding, `default-${formerDigestOf(planned)}`)];
}

export const checkAccessLoss: Check = (context) => {
  const groups = accessChanges(context.changes);
  const planned = context.planned ? accessChanges(context.planned) : groups;
  const [before, after] = [assuming(context.before.acls, null), assuming(context.after.acls, null)];
  const open = groups.size > 0 && mayBeOpenByDefault(context.before);
  return [...groups].flatMap(([principal, changes]) => {
    const own = { principal, changes, planned: planned.get(principal) ?? changes };
    return [
      ...directLoss(own),
      ...widening(own),
      ...resentPasswords(own),
      ...(open && before && after ? defaultFlips(own, before, after) : []),
      ...(after ? remainingAccess(own, after) : []),
    ];
  });
};
