// Grants that are sound, and yet will not let their client work.

import type { CheckContext } from '../../core/check.ts';
import type { Desired } from '../../core/desired.ts';
import { warning } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Change, Finding } from '../../core/plan.ts';
import { at } from '../../core/source.ts';
import type { Needs, State } from '../../core/state.ts';
import { limitedSuggest } from '../../core/suggest.ts';
import { listOf } from '../../core/words.ts';
import { type Acl, CLUSTER_RESOURCE, EVERYONE, isWildcard } from './binding.ts';
import { aclOf } from './change.ts';
import { AclIndex } from './lookup.ts';
import type { Grant } from './principals.ts';

type Context = Pick<CheckContext, 'desired' | 'before' | 'after'>;

/** The one topic that an ACL is on, if it is on one. */
export function namedTopic(acl: Acl): string | undefined {
  return acl.resourceType === 'topic' && acl.pattern === 'literal' && !isWildcard(acl) ? acl.resourceName : undefined;
}

/** Whether the principal of this ACL may create the topic that it is on. */
export function mayCreateTopic(index: AclIndex, acl: Acl): boolean {
  return [acl, { ...acl, ...CLUSTER_RESOURCE }].some((on) => index.permit({ ...on, operation: 'Create' }));
}

/** Whether the topics of new grants exist, and the names that might have been meant. */
export function grantedTopics(changes: readonly Change[]): Needs {
  const topics = changes.flatMap((change) => (change.action === 'create' ? (namedTopic(aclOf(change)) ?? []) : []));
  return { topics, topicList: topics.length > 0 };
}

/** Undefined where the topic was not looked for, or cannot be seen. */
function exists({ topics, everyTopic, cluster }: State, name: string): boolean | undefined {
  const read = topics.get(name);
  if (read) return read.known ? read.value !== null : undefined;
  return everyTopic.known && cluster.known ? false : undefined;
}

function onDeletedTopic(topic: string, grants: readonly Grant[]): Finding {
  const principals = listOf([...new Set(grants.map(({ value }) => value.principal))]);
  const message = `The files delete topic ${topic}, and still grant ${principals} access to it`;
  const hint = 'Remove the grant, or it will hold for any later topic of this name';
  return warning('dangling-grant', message, { kind: 'topic', resource: topic, hint, ...at(grants[0]?.origin) });
}

export function danglingGrants(desired: Desired, { before, after }: Context): Finding[] {
  const onUndeclared = desired.access.grants.filter(({ value, verbatim }) => {
    const topic = value.permission === 'allow' && !verbatim ? namedTopic(value) : undefined;
    return topic !== undefined && desired.topics.get(topic)?.deleted !== false;
  });
  if (onUndeclared.length === 0) return [];
  const granted = new AclIndex(desired.access.grants.map(({ value }) => value));
  const names = [...new Set([...desired.topics.keys(), ...after.topics.keys()])].filter(
    (name) => desired.topics.get(name)?.deleted === false || exists(after, name),
  );
  const nearest = limitedSuggest();
  return [...groupBy(onUndeclared, ({ value }) => value.resourceName)].flatMap(([topic, grants]) => {
    if (desired.topics.has(topic) || (exists(before, topic) && !exists(after, topic)))
      return [onDeletedTopic(topic, grants)];
    // Kafka creates its own topics at their first use.
    if (exists(before, topic) !== false || topic.startsWith('__')) return [];
    const meant = desired.topicsElsewhere.has(topic) ? undefined : nearest(topic, names);
    const hint = meant ? `Did you mean ${meant}?` : 'Declare the topic for this cluster, or remove the grant';
    const byPrincipal = new Map(
      grants.filter((grant) => !mayCreateTopic(granted, grant.value)).map((one) => [one.value.principal, one]),
    );
    return Array.from(byPrincipal, ([resource, { origin }]) => {
      const message = `${resource} is granted access to topic ${topic}, which is neither declared nor on the cluster`;
      return warning('dangling-grant', message, { kind: 'acl', resource, hint, ...at(origin) });
    });
  });
}

function consumersWithoutGroup({ access }: Desired, { after }: Context): Finding[] {
  const reads = ({ permission, operation }: Acl): boolean =>
    permission === 'allow' && (operation === 'Read' || operation === 'All');
  const consumers = access.grants.filter(({ value, raw }) => !raw && value.resourceType === 'topic' && reads(value));
  if (consumers.length === 0) return [];
  // Other files may grant the group.
  const all = [...access.grants.map(({ value }) => value), ...(after.acls.known ? after.acls.value : [])];
  const members = new Set(all.filter((acl) => acl.resourceType === 'group' && reads(acl)).map((acl) => acl.principal));
  if (members.has(EVERYONE)) return [];
  const lacking = consumers.filter(({ value: { principal } }) => principal !== EVERYONE && !members.has(principal));
  return Array.from(
    groupBy(lacking, ({ value }) => value.principal),
    ([resource, [first]]) => {
      const message = `${resource} may consume but may use no group, so it can neither subscribe nor commit offsets`;
      const hint = `Grant it one, such as groups: [${resource.slice(resource.indexOf(':') + 1).replace(/[^\w.-]+/g, '-')}] under its principal. If it needs none, grant Read under \`acls\``;
      return warning('no-group', message, { kind: 'acl', resource, hint, ...at(first?.origin) });
    },
  );
}

/** Judges by what has been read, and asks for nothing. */
export function checkUselessGrants(context: Context): Finding[] {
  const { desired } = context;
  return desired ? [...danglingGrants(desired, context), ...consumersWithoutGroup(desired, context)] : [];
}
