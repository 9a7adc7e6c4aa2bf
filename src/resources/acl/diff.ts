import { type Desired, seeksUndeclared } from '../../core/desired.ts';
import { unreadable, warning } from '../../core/finding.ts';
import { valueAt } from '../../core/group-by.ts';
import type { Diff, DiffOptions } from '../../core/kind.ts';
import { mapKnown, type Unknown } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { at, sourceOf, type Written } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { byText, count, firstLines, listOf } from '../../core/words.ts';
import { ACL_RESOURCE_TYPES, type Acl, aclKey, byPrincipal } from './binding.ts';
import { aclChange, aclOf } from './change.ts';
import { lintGrants } from './lint.ts';
import { emptyPrune, isUndeclared, ownerOf, resourceInScope } from './ownership.ts';
import { aclSentence, describeResource } from './wording.ts';

type Wanted = ReadonlyMap<string, Written<Acl>>;

const wantedByGrants = new WeakMap<object, Wanted>();

/** The union of all grants, each with the first place that grants it. */
export function wantedAcls(desired: Desired): Wanted {
  const { grants } = desired.access;
  return valueAt(
    wantedByGrants,
    grants,
    () => new Map(grants.toReversed().map((grant) => [aclKey(grant.value), grant])),
  );
}

const keysByList = new WeakMap<readonly Acl[], ReadonlyMap<string, Acl>>();

export function keyed(acls: readonly Acl[]): ReadonlyMap<string, Acl> {
  return valueAt(keysByList, acls, () => new Map(acls.map((acl) => [aclKey(acl), acl])));
}

export function managesAcls(desired: Desired, options: DiffOptions): boolean {
  const { grants, principals, listedTopics } = desired.access;
  return (
    grants.length + listedTopics.Read.size + listedTopics.Write.size > 0 ||
    [...principals.values()].some((principal) => principal.ownsAcls || principal.deleted) ||
    seeksUndeclared(desired, 'principals', options)
  );
}

function cannotRead(gap: Unknown): Finding {
  const hints: Partial<Record<Unknown['why'], string>> = {
    unsupported:
      'ACLs need an authorizer on the brokers (authorizer.class.name). Use `only` to keep them off this cluster',
    unauthorized: 'Grant Describe on the cluster to the principal that plans',
  };
  return unreadable('the ACLs', gap, { hint: hints[gap.why] });
}

/** Confluent Cloud may list an ACL of `User:sa-…` under the account's number instead. */
function aliasFinder(missing: readonly Written<Acl>[]): (acl: Acl) => Written<Acl> | undefined {
  const anonymous = (acl: Acl): string => aclKey({ ...acl, principal: '' });
  const accounts = missing.filter(({ value }) => /^User:(sa|u)-\w+$/.test(value.principal));
  const byBinding = new Map(accounts.map((grant) => [anonymous(grant.value), grant]));
  return (acl) => (byBinding.size > 0 && /^User:\d+$/.test(acl.principal) ? byBinding.get(anonymous(acl)) : undefined);
}

function aliasWarning(numeric: string, { value, origin }: Written<Acl>): Finding {
  const message = `${numeric} may be the cluster's name for ${value.principal}, so their common ACLs are not removed`;
  const hint = `If they are the same account, declare it as ${numeric}`;
  return warning('numeric-principal', message, { kind: 'acl', resource: value.principal, hint, ...at(origin) });
}

function outOfScopeWarning(desired: Desired, principal: string, acls: readonly Acl[]): Finding {
  const resources = listOf([...new Set(acls.map(describeResource))]);
  const message = `${principal} is deleted, but keeps ${count(acls.length, 'ACL')} outside \`manage\`, on ${resources}`;
  return warning('access-remains', message, {
    kind: 'acl',
    resource: principal,
    hint: 'Delete the principal in the files that manage those too',
    ...at(desired.access.principals.get(principal)?.origin),
  });
}

/** By principal, then by resource, so that a grant stands beside the one that it replaces. */
function inReadingOrder(changes: readonly Change[]): Change[] {
  const ranked = changes.map((change) => {
    const { principal, resourceType, resourceName } = aclOf(change);
    return { change, rank: `${principal}\0${ACL_RESOURCE_TYPES.indexOf(resourceType)}${resourceName}` };
  });
  return ranked
    .sort((a, b) => byText(a.rank, b.rank) || byText(a.change.name, b.change.name))
    .map(({ change }) => change);
}

function compare(desired: Desired, live: ReadonlyMap<string, Acl>, options: DiffOptions): Diff {
  const wanted = wantedAcls(desired);
  const missing: Written<Acl>[] = [];
  for (const [key, grant] of wanted) if (!live.has(key)) missing.push(grant);
  const changes = missing.map(({ value, origin }) => Object.assign(aclChange(value, 'create'), sourceOf(origin)));
  const aliasOf = aliasFinder(missing);
  const aliases = new Map<string, Written<Acl>>();
  const leftOver: Acl[] = [];
  const prunable = (acl: Acl): boolean =>
    isUndeclared(desired, acl.principal) &&
    resourceInScope(desired.manage, acl) &&
    !(acl.resourceType === 'topic' && desired.topicsElsewhere.has(acl.resourceName));
  for (const [key, acl] of live) {
    if (wanted.has(key)) continue;
    const principal = desired.access.principals.get(acl.principal);
    const alias = principal ? undefined : aliasOf(acl);
    const owner = ownerOf(desired, acl);
    if (alias) aliases.set(acl.principal, alias);
    else if (owner) changes.push({ ...aclChange(acl, 'delete'), ...sourceOf(owner) });
    else if (principal?.deleted) leftOver.push(acl);
    else if (seeksUndeclared(desired, 'principals', options) && prunable(acl)) {
      changes.push({ ...aclChange(acl, 'delete'), undeclared: true });
    }
  }
  const findings = [
    ...[...aliases].map(([numeric, grant]) => aliasWarning(numeric, grant)),
    ...[...byPrincipal(leftOver)].map(([principal, acls]) => outOfScopeWarning(desired, principal, acls)),
  ];
  return { changes: inReadingOrder(changes), findings };
}

export function diff(desired: Desired, state: State, options: DiffOptions): Diff {
  if (!managesAcls(desired, options)) return { changes: [], findings: [] };
  const isStored = (acl: Acl): boolean => state.acls.known && keyed(state.acls.value).has(aclKey(acl));
  const flaws = [...emptyPrune(desired), ...lintGrants(desired, state, isStored)];
  if (!state.acls.known) {
    return { changes: [], findings: state.acls.why === 'offline' ? flaws : [...flaws, cannotRead(state.acls)] };
  }
  const { changes, findings } = compare(desired, keyed(state.acls.value), options);
  return { changes, findings: [...flaws, ...findings] };
}

export function project(state: State, changes: readonly Change[]): Partial<State> {
  const acls = mapKnown(state.acls, (live) => {
    const after = new Map(keyed(live));
    for (const change of changes) {
      const acl = aclOf(change);
      if (change.action === 'create') after.set(aclKey(acl), acl);
      else after.delete(aclKey(acl));
    }
    return [...after.values()];
  });
  return { acls };
}

export function abandoned(old: Desired, now: Desired): Finding[] {
  const wanted = wantedAcls(now);
  const pruned = (acl: Acl): boolean =>
    now.manage.prune && isUndeclared(now, acl.principal) && resourceInScope(now.manage, acl);
  const dropped = [...wantedAcls(old)]
    .filter(([key, { value }]) => !wanted.has(key) && !ownerOf(now, value) && !pruned(value))
    .map(([, { value }]) => value);
  return [...byPrincipal(dropped)].map(([principal, acls]) =>
    warning('unmanaged', `${principal} keeps ${count(acls.length, 'ACL')} that no file grants or removes any more`, {
      kind: 'acl',
      resource: principal,
      details: firstLines(acls.map((acl) => `It ${aclSentence(acl)}`).sort()),
      hint: acls.every((acl) => resourceInScope(now.manage, acl))
        ? 'To revoke, declare the principal with just the grants that it should keep, or with `acls: []`. For an ACL on a topic, `producers: []` or `consumers: []` will do'
        : 'An ACL outside `manage` is never removed from here: revoke it in the files that manage its resource',
    }),
  );
}
