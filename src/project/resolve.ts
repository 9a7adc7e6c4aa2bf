import { sep } from 'node:path';
import type { Desired, DesiredCluster } from '../core/desired.ts';
import type { ParseContext } from '../core/kind.ts';
import { type Finding, refuses } from '../core/plan.ts';
import type { Origin } from '../core/source.ts';
import { readAllow } from '../files/allow.ts';
import { type Choice, clusterEntry, type Declaration, readerFor } from '../files/declaration.ts';
import { resolveManage } from '../files/manage.ts';
import { child, entriesOf, given, type YamlEntry, type YamlNode } from '../files/nodes.ts';
import { isHere, single } from '../files/per-cluster.ts';
import type { Reader } from '../files/reader.ts';
import { resolvePolicy } from '../policy/parse.ts';
import { checkUnfenced } from '../policy/teams/unfenced.ts';
import { KINDS } from '../resources/index.ts';
import { topicNameProblem } from '../resources/topic/index.ts';
import { checkLogin } from './connection-settings.ts';

export interface Resolved {
  readonly desired: Desired;
  /** Without the declaration's own. */
  readonly findings: Finding[];
}

/** What is known before any resource is resolved. */
export interface Outline {
  readonly context: ParseContext;
  readonly desired: Pick<Desired, 'cluster' | 'manage'>;
}

/** Called only if the cluster's entry is sound and no team's file could have written it. */
export type OnOutline = (outline: Outline) => void;

function readSafeguard(cluster: YamlNode, key: 'lock' | 'journal', reader: Reader): string | boolean | undefined {
  const node = child(cluster, key);
  const text = reader.name(node);
  if (!node || text === undefined) return undefined;
  // Taken for a name, `off` would be a lock that nobody else takes.
  if (/^(?:true|false|yes|no|on|off)$/i.test(text)) return reader.flag(node);
  const problem = topicNameProblem(text);
  return problem ? reader.report('schema', `This cannot be the name of the ${key}: ${problem}`, node) : text;
}

function resolveCluster({ key, value: node }: YamlEntry, reader: Reader): DesiredCluster {
  checkLogin(node, reader);
  const idEntry = entriesOf(node).get('id');
  const id = reader.name(idEntry?.value);
  return {
    name: key.text,
    origin: key,
    id: idEntry && id !== undefined ? { value: id, origin: idEntry.key } : undefined,
    applyAs: reader.name(child(node, 'applyAs')),
    lock: readSafeguard(node, 'lock', reader),
    journal: readSafeguard(node, 'journal', reader),
  };
}

function readerAfterLogin(declaration: Declaration, choice: Choice): Reader {
  const [reader, entry] = [readerFor(declaration, choice), clusterEntry(declaration, choice.cluster)];
  if (entry) checkLogin(entry.value, reader);
  return reader;
}

/** The declaration as one cluster sees it. No secret is read. */
export async function resolve(declaration: Declaration, choice: Choice, onOutline?: OnOutline): Promise<Resolved> {
  const reader = readerFor(declaration, choice);
  const entry = clusterEntry(declaration, choice.cluster);
  const documents = declaration.documents.filter((document) => isHere(document, reader));
  const cluster = entry && resolveCluster(entry, reader);
  const manage = resolveManage(single(documents, 'manage', reader), reader, KINDS);
  // Of two policies, the one further up stands, so that a team's own cannot take the fences away.
  const depth = ({ file }: Origin): number => declaration.paths.get(file)?.split(sep).length ?? 0;
  const policyEntry = single(
    documents.toSorted((left, right) => depth(left) - depth(right)),
    'policy',
    reader,
  );
  const teams = given(policyEntry?.value, 'teams');
  const fencing =
    teams &&
    (await import('../policy/teams/index.ts')).readFences(teams, declaration.documents, reader, KINDS, (other) =>
      readerAfterLogin(declaration, { ...choice, cluster: other }),
    );
  if (!fencing) checkUnfenced(declaration, entry?.key, reader);

  const earlier = {} as Desired;
  const context = {
    documents: declaration.documents,
    here: new Set(documents),
    reader,
    cluster: entry?.value,
    earlier,
  };
  if (!reader.findings.some(refuses)) onOutline?.({ context, desired: { cluster, manage } });
  for (const kind of KINDS.all) Object.assign(earlier, await kind.parse(context));
  const policy = policyEntry && (await resolvePolicy(policyEntry, reader, KINDS));
  const allow = documents.flatMap((document) => readAllow(document, reader, KINDS));
  fencing?.checkNamedFilesAndSecrets();

  // What a fault left out would look undeclared, so nothing is pruned then.
  const prune = manage.prune && declaration.findings.length === 0 && !reader.findings.some(refuses);
  const desired = { ...earlier, cluster, manage: { ...manage, prune }, policy, allow, fences: fencing?.fences };
  return { desired, findings: reader.findings };
}
