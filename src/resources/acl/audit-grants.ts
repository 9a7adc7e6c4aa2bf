// Live ACLs that reach every topic, or none.

import { readTopics } from '../../backends/kafka/metadata.ts';
import type { ClusterReader } from '../../core/backend.ts';
import type { Desired } from '../../core/desired.ts';
import { gapsIn, note, warning } from '../../core/finding.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Finding } from '../../core/plan.ts';
import { at, type Origin } from '../../core/source.ts';
import type { State } from '../../core/state.ts';
import { count, firstLines, listOf } from '../../core/words.ts';
import { existingTopics, topicNameProblem } from '../topic/index.ts';
import {
  type Acl,
  aclKey,
  byPrincipal,
  EVERYONE,
  inPrincipalOrder,
  isWildcard,
  resourceKey,
  topicResource,
} from './binding.ts';
import { wantedAcls } from './diff.ts';
import { type AclIndex, governs, indexOf } from './lookup.ts';
import { danglingGrants, mayCreateTopic, namedTopic } from './useless-grants.ts';
import { aclSentence, describeResource } from './wording.ts';

type OriginOf = (acl: Acl) => Origin | undefined;

/** Tools that plan or monitor need to see or alter every topic. Access to all records is rarer, unless it was reviewed. */
function wildcardGrants(acls: readonly Acl[], index: AclIndex, originOf: OriginOf): Finding[] {
  const inForce = acls.filter((acl) => acl.permission === 'allow' && index.permit(acl));
  return Array.from(byPrincipal(inForce), ([principal, grants]) => {
    const unreviewed = grants.some((acl) => (governs(acl, 'Read') || governs(acl, 'Write')) && !originOf(acl));
    const operations = listOf([...new Set(grants.map(({ operation }) => operation))], 9);
    const message = `${principal}${principal === EVERYONE ? ', which is everyone,' : ''} has ${operations} on every topic`;
    return (unreviewed ? warning : note)('wildcard-grant', message, {
      kind: 'acl',
      resource: principal,
      hint: 'If it needs less, grant it topics by name or by prefix. If this is meant, declare it in the files',
      ...at(grants.map(originOf).find(Boolean)),
    });
  });
}

/** The list of topics leaves out those that are hidden, so a name that it lacks is asked for. */
async function absentTopics(acls: readonly Acl[], state: State, reader: ClusterReader): Promise<Set<string>> {
  const named = [...new Set(acls.flatMap((acl) => namedTopic(acl) ?? []))];
  const unlisted = named.filter((name) => !state.topics.has(name) && !topicNameProblem(name));
  const asked = unlisted.length > 0 ? await readTopics(reader.kafka, unlisted) : undefined;
  return new Set(
    named.filter((name) => {
      const read = state.topics.get(name) ?? asked?.get(name);
      // Kafka creates its own topics at their first use.
      return read ? read.known && read.value === null && !name.startsWith('__') : topicNameProblem(name) !== undefined;
    }),
  );
}

/** Nothing, unless every topic was seen. */
function onUnusedPrefixes(acls: readonly Acl[], state: State): Acl[] {
  if (!state.everyTopic.known) return [];
  const prefixed = acls.filter(({ pattern }) => pattern === 'prefixed');
  const index = indexOf(prefixed);
  const used = new Set<Acl>();
  for (const { name } of existingTopics(state)) for (const acl of index.on(topicResource(name))) used.add(acl);
  return prefixed.filter((acl) => !used.has(acl));
}

/** A prefix, a deny and a grant to someone who may create the topic are often meant for topics to come. */
function danglingAcls(acls: readonly Acl[], index: AclIndex, originOf: OriginOf): Finding[] {
  const isLeftover = (acl: Acl): boolean =>
    acl.pattern === 'literal' && acl.permission === 'allow' && !mayCreateTopic(index, acl);
  return Array.from(groupBy(acls, resourceKey).values(), (alike) => {
    const [first] = alike as [Acl];
    const absence = first.pattern === 'literal' ? 'which does not exist' : 'and there are none';
    const message = `${count(alike.length, 'ACL is', 'ACLs are')} on ${describeResource(first)}, ${absence}`;
    return (alike.some(isLeftover) ? warning : note)('dangling-grant', message, {
      resource: first.resourceName,
      details: firstLines(alike.map((acl) => `${acl.principal} ${aclSentence(acl)}`)),
      hint: 'Remove what is left over, or it will hold for any later topic of such a name',
      ...at(alike.map(originOf).find(Boolean)),
    });
  });
}

export async function auditGrants(
  state: State,
  desired: Desired | undefined,
  reader: ClusterReader,
): Promise<Finding[]> {
  const inFiles = desired ? danglingGrants(desired, { before: state, after: state }) : [];
  if (!state.acls.known) {
    // A cluster without ACLs lacks nothing, unless the policy has rules for them.
    const isMissed = state.acls.why !== 'unsupported' || desired?.policy?.rules.some((rule) => rule.kind === 'acl');
    return [...(isMissed ? gapsIn({ 'the ACLs': state.acls }) : []), ...inFiles];
  }
  const index = indexOf(state.acls.value);
  const acls = state.acls.value.filter(({ resourceType }) => resourceType === 'topic');
  const originOf: OriginOf = (acl) => desired && wantedAcls(desired).get(aclKey(acl))?.origin;
  const absent = await absentTopics(acls, state, reader);
  // A grant of the files on a topic that they do not declare is among `inFiles`.
  const isInFiles = (acl: Acl): boolean =>
    state.everyTopic.known &&
    acl.permission === 'allow' &&
    originOf(acl) !== undefined &&
    desired?.topics.get(acl.resourceName)?.deleted !== false;
  const onAbsent = acls.filter(
    (acl) => namedTopic(acl) !== undefined && absent.has(acl.resourceName) && !isInFiles(acl),
  );
  return [
    ...wildcardGrants(inPrincipalOrder(acls.filter(isWildcard)), index, originOf),
    ...inFiles,
    ...danglingAcls(inPrincipalOrder([...onAbsent, ...onUnusedPrefixes(acls, state)]), index, originOf),
  ];
}
