// What changes to topics and ACLs cost the connectors that use them, whether or not the files declare those.

import type { ClusterReader } from '../../core/backend.ts';
import type { CheckContext } from '../../core/check.ts';
import { about } from '../../core/fields.ts';
import { blocked } from '../../core/finding.ts';
import { groupBy, listAt } from '../../core/group-by.ts';
import { assuming, type Unknown } from '../../core/known.ts';
import type { Change, Finding } from '../../core/plan.ts';
import type { State } from '../../core/state.ts';
import { listOf } from '../../core/words.ts';
import { aclOf, indexOf, takesAccess } from '../acl/index.ts';
import { type Connector, connectClusters, existingConnectors } from './connector.ts';
import { groupOf, isSink, type Right, right, rightsOf, topicNames, topicsUsed } from './flows.ts';
import { ACTIVE_TOPICS } from './routes.ts';

interface Users {
  /** Those that are left after the plan. */
  readonly connectors: readonly Connector[];
  /** By source, the topics that the workers have seen it write. */
  readonly written: ReadonlyMap<Connector, readonly string[]>;
  readonly gaps: readonly (readonly [connect: string, gap: Unknown])[];
}

/** Many sources name their topics in ways that only they know. The workers also list topics that one has since left. */
async function readWritten(
  reader: ClusterReader | undefined,
  sources: readonly Connector[],
): Promise<Users['written']> {
  const reads = sources.map(async (source) => {
    const { connect, name, config } = source;
    const isPlain = topicsUsed(source, []).Write.length > 0 && !config.has('transforms');
    const read = isPlain ? undefined : await reader?.connect?.get(connect)?.read(ACTIVE_TOPICS, { params: { name } });
    return [source, Object.values(assuming(read, {})).flatMap(({ topics }) => topics)] as const;
  });
  return new Map(await Promise.all(reads));
}

const titles = (connectors: readonly Connector[]): string =>
  listOf(
    [...new Set(connectors)].map(({ name, state }) => `connector ${name}${state === 'running' ? '' : ` (${state})`}`),
  );

function deletedTopics(deletions: readonly Change[], { connectors, written, gaps }: Users): Finding[] {
  const names = deletions.map(({ name }) => name);
  const byTopic = new Map<string, Connector[]>();
  for (const connector of connectors) {
    const { Read, Write } = topicsUsed(connector, names);
    for (const topic of [...Read, ...Write, ...(written.get(connector) ?? [])]) listAt(byTopic, topic).push(connector);
  }
  return deletions.flatMap((change) => {
    const users = byTopic.get(change.name);
    const message = users
      ? `The topic is used by ${titles(users)}, which would fail or create it again`
      : gaps[0] && `The topic may have connectors that cannot be seen: ${gaps[0][1].detail}`;
    return message
      ? [blocked('in-use', change.name, change.id ? `delete=${change.id}` : 'delete', message, about(change))]
      : [];
  });
}

const describeRight = ({ operation, resourceType, resourceName, pattern }: Right): string =>
  `${operation} on ${resourceType} ${resourceName}${pattern === 'prefixed' ? '*' : ''}`;

function revokedGrants(revoked: readonly Change[], users: Users, context: CheckContext, state: State): Finding[] {
  const [before, after] = [assuming(context.before.acls, []), assuming(context.after.acls, [])];
  const principals = context.desired?.connectPrincipals;
  const topics = topicNames(state);
  const hosts = [...new Set(['*', ...revoked.map((change) => aclOf(change).host)])];
  // Where the files do not say who the workers are, they are whoever may read the group of one of their sinks.
  const loginsOf = (connectors: readonly Connector[]): string[] =>
    connectors.filter(isSink).flatMap((sink) => {
      const acls = indexOf(before).on(right('Read', groupOf(sink), 'group'));
      return acls.flatMap((acl) => (acl.permission === 'allow' && acl.resourceName !== '*' ? acl.principal : []));
    });
  const losses = [...groupBy(users.connectors, ({ connect }) => connect)].flatMap(([connect, connectors]) => {
    const declared = principals?.get(connect);
    return [...new Set(declared ? [declared] : loginsOf(connectors))].flatMap((principal) =>
      connectors.flatMap((connector) => {
        const written = (users.written.get(connector) ?? []).map((topic) => right('Write', topic));
        const isLost = (needed: Right): boolean =>
          hosts.some(
            (host) =>
              indexOf(before).permit({ ...needed, principal, host }) &&
              !indexOf(after).permit({ ...needed, principal, host }),
          );
        const lost = [...rightsOf(connector, topics), ...written].filter(isLost);
        return lost.length > 0 ? [{ principal, connector, lost }] : [];
      }),
    );
  });
  const changeOf = (principal: string): Change | undefined =>
    revoked.find((change) => aclOf(change).principal === principal);
  const block = (principal: string, detail: string, message: string, details?: string[]): Finding => {
    const { kind, source, group = principal } = changeOf(principal) ?? (revoked[0] as Change);
    return blocked('in-use', group, detail, message, { kind, source, details });
  };
  return [
    ...Array.from(
      groupBy(losses, ({ principal }) => principal),
      ([principal, own]) => {
        const details = own.map(
          ({ connector, lost }) => `Connector ${connector.name} needs ${listOf([...new Set(lost.map(describeRight))])}`,
        );
        const connectors = own.map(({ connector }) => connector);
        return block(
          principal,
          `connectors=${connectors.map(({ name }) => name)}`,
          `${principal} loses access that is used by ${titles(connectors)}`,
          details,
        );
      },
    ),
    ...users.gaps.flatMap(([connect, gap]) => {
      const principal = principals?.get(connect);
      if (!principal || !changeOf(principal)) return [];
      return [
        block(principal, `connect=${connect}`, `${principal} may have connectors that cannot be seen: ${gap.detail}`),
      ];
    }),
  ];
}

export async function connectorsAtRisk(context: CheckContext, reader: ClusterReader | undefined): Promise<Finding[]> {
  const { kinds, before, changes } = context;
  const deletions = changes.filter(({ kind, action }) => kind === 'topic' && action === 'delete');
  const revoked = changes.filter((change) => change.kind === 'acl' && takesAccess(change, aclOf(change)));
  if (deletions.length + revoked.length === 0) return [];
  const state = reader ? await kinds.read(reader, { connectors: true, topicList: revoked.length > 0 }, before) : before;
  const connectors = existingConnectors(
    kinds.project(
      state,
      changes.filter(({ kind }) => kind === 'connector'),
    ),
  );
  const users = {
    connectors,
    written: await readWritten(
      reader,
      connectors.filter((connector) => !isSink(connector)),
    ),
    gaps: connectClusters(state).flatMap(([connect, read]) => (read.known ? [] : [[connect, read] as const])),
  };
  return [
    ...deletedTopics(deletions, users),
    ...(revoked.length > 0 ? revokedGrants(revoked, users, context, state) : []),
  ];
}
