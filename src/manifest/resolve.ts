import type { Desired, DesiredCluster } from '../model/desired.ts';
import type { Finding } from '../model/plan.ts';
import { child, entriesOf, itemsOf, type YamlEntry, type YamlNode } from '../model/yaml.ts';
import { type AccessInput, resolveAccess } from './access.ts';
import { resolveBrokers } from './brokers.ts';
import { checkLogin } from './connection.ts';
import { type Choice, clusterEntry, type Declaration, readerFor } from './declaration.ts';
import { resolveManage } from './manage.ts';
import { isHere, single } from './per-cluster.ts';
import { resolvePolicy } from './policy.ts';
import type { Reader } from './reader.ts';
import { brokerIds } from './settings.ts';
import { resolveTopics } from './topics.ts';

export interface Resolved {
  readonly desired: Desired;
  /** Without the declaration's own. */
  readonly findings: Finding[];
}

function resolveCluster({ key, value: node }: YamlEntry, reader: Reader): DesiredCluster {
  checkLogin(node, reader);
  const idEntry = entriesOf(node).get('id');
  const id = reader.name(idEntry?.value);
  const drain = entriesOf(node).get('drain');
  return {
    name: key.text,
    origin: key,
    id: idEntry && id !== undefined ? { value: id, origin: idEntry.key } : undefined,
    applyAs: reader.name(child(node, 'applyAs')),
    drain: drain && { value: brokerIds(drain.value, reader), origin: drain.key },
  };
}

function accessEntries(
  documents: readonly YamlNode[],
  here: ReadonlySet<YamlNode>,
  reader: Reader,
): Omit<AccessInput, 'topics'> {
  const applies = (document: YamlNode, node: YamlNode): boolean => here.has(document) && isHere(node, reader);
  return {
    principals: documents.flatMap((document) =>
      Array.from(entriesOf(child(document, 'principals')).values(), (entry) => ({
        entry,
        here: applies(document, entry.value),
      })),
    ),
    quotas: documents.flatMap((document) =>
      itemsOf(child(document, 'quotas')).map((node) => ({ node, here: applies(document, node) })),
    ),
  };
}

/** The declaration as one cluster sees it. No secret is read. */
export async function resolve(declaration: Declaration, choice: Choice): Promise<Resolved> {
  const reader = readerFor(declaration, choice);
  const entry = clusterEntry(declaration, choice.cluster);
  const documents = declaration.documents.filter((document) => isHere(document, reader));
  const here = new Set(documents);

  const cluster = entry && resolveCluster(entry, reader);
  const brokers = resolveBrokers(documents, reader);
  const { topics, topicsElsewhere, clients } = resolveTopics(declaration.documents, here, reader);
  const access = resolveAccess({ ...accessEntries(declaration.documents, here, reader), topics: clients }, reader);
  const manage = resolveManage(single(documents, 'manage', reader), reader);
  const policyEntry = single(documents, 'policy', reader);
  const policy = policyEntry && (await resolvePolicy(policyEntry, reader));
  const allow = documents.flatMap((document) => reader.names(child(document, 'allow')));

  // What a fault left out would look undeclared, so nothing is pruned then.
  const prune = manage.prune && declaration.findings.length + reader.findings.length === 0;
  const desired = { cluster, ...brokers, topics, topicsElsewhere, access, manage: { ...manage, prune }, policy, allow };
  return { desired, findings: reader.findings };
}
