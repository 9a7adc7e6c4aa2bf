import type { Notes } from '../core/ownership.ts';
import { child } from '../files/nodes.ts';
import type { Placement } from '../resources/topic/index.ts';
import { reportOwnedPrincipals, resourceFrom, rulesFrom } from './acls.ts';
import { saslFrom, tlsFrom } from './connection.ts';
import type { Conversion } from './conversion.ts';
import type { InputField } from './field.ts';
import type { InputFormat } from './format.ts';
import type { ConvertReport } from './report.ts';
import type { Target } from './target.ts';
import { assignmentFrom, configFields, configValue, notesFrom, reportKeptOverrides, topicConfig } from './values.ts';

const MINUTE = 60_000;
const STRATEGIES = ['any', 'balanced-leaders', 'in-rack', 'cross-rack', 'static', 'static-in-rack'];

function readSettings(spec: InputField, report: ConvertReport): Map<string, string> {
  const fields = configFields(spec.get('settings'));
  const config = topicConfig(fields, report);
  for (const [key, field] of fields) {
    const { node, origin } = field;
    if (node?.kind !== 'scalar' || node.style !== 'plain' || !/^\d*\.\d{2,}[1-9]\d*$/.test(node.text)) continue;
    const rounded = Number(node.text).toFixed(2);
    config.set(key, configValue('topic', key, field, rounded));
    report.leftOut(origin, `The config ${key} became ${rounded}, which is what topicctl rounds it to and sends`);
  }
  const retention = spec.get('retentionMinutes');
  const minutes = retention.integer(0);
  if (minutes && config.has('retention.ms')) retention.fail('is given beside retention.ms', 'Keep one of them');
  return minutes ? config.set('retention.ms', String(minutes * MINUTE)) : config;
}

function readPlacement(placement: InputField, report: ConvertReport): Placement | undefined {
  const strategy = placement.get('strategy').oneOf(STRATEGIES, 'any');
  if (strategy === 'static') return { assignment: assignmentFrom(placement.get('staticAssignments')) };
  if (strategy === 'cross-rack') return { racks: 'spread' };
  if (strategy === 'any') return undefined;
  const hint = 'Replicas stay where they are. To pin them, use placement.brokers or placement.assignment';
  return report.discard(
    placement,
    `The placement strategy ${strategy} has no counterpart in kplan, and was left out`,
    hint,
  );
}

function notesOf(meta: InputField): Notes {
  const notes = notesFrom([meta.get('labels')]);
  return { ...notes, description: meta.get('description').asWritten()?.trim() || notes.description };
}

function readTopic(meta: InputField, spec: InputField, target: Target, report: ConvertReport): void {
  const name = meta.get('name');
  const topic = {
    name: name.required(),
    ...notesOf(meta),
    partitions: spec.get('partitions').integer(1),
    replicationFactor: spec.get('replicationFactor').integer(1),
    config: readSettings(spec, report),
    placement: readPlacement(spec.get('placement'), report),
  };
  target.addTopic(topic, name.origin);
  reportKeptOverrides('topicctl', name.origin, report);
}

function readAcls(acls: InputField, notes: Notes, target: Target, report: ConvertReport): void {
  for (const acl of acls.items()) {
    const on = acl.get('resource');
    const resource = resourceFrom(on.get('type'), on.get('name'), on.get('patternType'));
    const rules = rulesFrom(resource, acl.get('operations'), on.get('permission'), on.get('host'));
    const principal = on.get('principal').required('Say whom the ACL is for, such as "principal: User:billing"');
    target.grant(principal, rules, acl.origin);
    target.describePrincipal(principal, notes);
  }
  reportOwnedPrincipals('ACLs that are not in the files stay under topicctl', acls.origin, report);
}

function readCluster(name: string[], spec: InputField, target: Target, conversion: Conversion): void {
  const sasl = spec.get('sasl');
  const login = { mechanism: sasl.get('mechanism'), username: sasl.get('username'), password: sasl.get('password') };
  const connection = {
    bootstrap: spec.get('bootstrapAddrs').texts(),
    id: spec.get('clusterID').text() || undefined,
    tls: tlsFrom(spec.get('tls'), 'certPath', 'keyPath', conversion),
    sasl: sasl.get('enabled').flag() ? saslFrom(login, name, conversion) : undefined,
  };
  target.connect(connection, spec.origin);
}

function readDocument(document: InputField, conversion: Conversion): void {
  const meta = document.get('meta');
  const spec = document.get('spec');
  const isCluster = spec.keys().includes('bootstrapAddrs');
  const identity = [isCluster ? 'name' : 'cluster', 'environment', 'region'].map(
    (key) => meta.get(key).asWritten() ?? '',
  );
  const target = conversion.target(...identity);
  if (isCluster) readCluster(identity.slice(0, 2), spec, target, conversion);
  else if (!spec.keys().includes('acls')) readTopic(meta, spec, target, conversion.report);
  else {
    meta.skip('name');
    readAcls(spec.get('acls'), notesOf(meta), target, conversion.report);
  }
}

export const topicctl: InputFormat = {
  name: 'topicctl',
  templating: {
    marker: /\$[{A-Za-z_]|\{\{/,
    hint: 'topicctl fills in environment variables. Render it first, such as with "envsubst", and convert the result',
  },
  recognizes: (document) => child(document, 'meta') !== undefined && child(document, 'spec') !== undefined,
  read(documents, conversion) {
    conversion.report.attemptEach(documents, (document) => readDocument(document, conversion));
  },
};
