import { byText } from '../model/words.ts';
import { child, itemsOf, type YamlNode } from '../model/yaml.ts';
import { forPrincipal, type Rule, resourceFrom, rulesFrom } from './acls.ts';
import type { Conversion } from './conversion.ts';
import type { Field, Templating } from './field.ts';
import { BRACES, type Format, kindOf, textAt } from './format.ts';
import type { Report } from './report.ts';
import type { Target } from './target.ts';
import { configFields, notesFrom, quotaValues, topicConfig } from './values.ts';

const OPENSHIFT: Templating = {
  marker: /\$\{|\{\{/,
  hint: 'Render it first with "oc process --local -o yaml -f FILE", and convert the result',
};
const KUBERNETES_BOOKKEEPING =
  'namespace uid resourceVersion generation creationTimestamp managedFields finalizers selfLink ownerReferences'.split(
    ' ',
  );

function isStrimzi(document: YamlNode): boolean {
  if (textAt(document, 'apiVersion')?.startsWith('kafka.strimzi.io/')) return true;
  return ['items', 'objects'].some((key) => itemsOf(child(document, key)).some(isStrimzi));
}

/** Looks inside `kubectl get` lists and OpenShift templates. */
function resourcesIn(document: Field): Field[] {
  const kind = document.skip('apiVersion').get('kind').text() ?? '';
  if (kind === 'Template') document.templatedBy(OPENSHIFT).skip('parameters');
  else if (!kind.endsWith('List')) return [document];
  return document
    .skip('metadata')
    .get(kind === 'Template' ? 'objects' : 'items')
    .items()
    .flatMap(resourcesIn);
}

function leaveOut(resource: Field, message: string, report: Report, level?: 'note'): void {
  resource.dismiss();
  report.leftOut(resource.origin, message, undefined, level);
}

function topicName(resource: Field): string {
  const metadata = resource.get('metadata');
  return resource.get('spec').get('topicName').text() || metadata.get('name').required();
}

function readTopic(resource: Field, target: Target, report: Report): void {
  const metadata = resource.get('metadata').skip('name');
  const spec = resource.get('spec');
  const topic = {
    name: topicName(resource),
    ...notesFrom(metadata.get('annotations'), metadata.get('labels')),
    partitions: spec.get('partitions').integer(1),
    replicationFactor: spec.get('replicas').integer(1),
    config: topicConfig(configFields(spec.get('config')), report),
  };
  target.addTopic(topic, (spec.get('topicName').present ? spec.get('topicName') : metadata.get('name')).origin);
}

function rulesOf(acl: Field): Rule[] {
  const on = acl.get('resource');
  const resource = resourceFrom(on.get('type'), on.get('name'), on.get('patternType'));
  const operations = acl.get('operations').present || !acl.get('operation').present ? 'operations' : 'operation';
  return rulesFrom(resource, acl.get(operations), acl.get('type'), acl.get('host'));
}

function readUser(resource: Field, target: Target, report: Report): void {
  const spec = resource.get('spec');
  const authentication = spec.get('authentication');
  const login = authentication.get('type').text()?.toLowerCase();
  const user = `${login?.startsWith('tls') ? 'CN=' : ''}${resource.get('metadata').get('name').required()}`;
  const principal = `User:${user}`;
  target.claim(`user ${user}`, resource.origin);
  target.principal(principal, resource.origin);
  if (login === 'tls' || login?.startsWith('scram')) {
    authentication.dismiss();
    const hint =
      'Logins keep working while their KafkaUser exists. kplan can take over a password, with "scram" under the principal';
    report.leftOut(
      authentication.origin,
      'Strimzi keeps passwords and certificates in Secrets, so they were left out',
      hint,
    );
  }
  const authorization = spec.get('authorization').skip('type');
  if (authorization.present) {
    target.grant(
      principal,
      forPrincipal(principal, authorization.get('acls').items().flatMap(rulesOf)),
      resource.origin,
    );
  }
  const values = quotaValues(spec.get('quotas'));
  if (values.size > 0) target.addQuota({ entity: { user }, values }, resource.origin);
}

function isManaged(metadata: Field): boolean {
  const annotations = metadata.get('annotations').skip('kubectl.kubernetes.io/last-applied-configuration');
  return (
    annotations.get('strimzi.io/managed').flag() !== false &&
    annotations.get('strimzi.io/pause-reconciliation').flag() !== true
  );
}

function createdAt(resource: Field): string {
  return textAt(child(resource.node, 'metadata'), 'creationTimestamp') ?? '';
}

function readResource(resource: Field, conversion: Conversion, oldest: Map<string, string>): void {
  const { report } = conversion;
  const kind = kindOf(resource.skip('status'), ['KafkaTopic', 'KafkaUser']) ?? resource.get('kind').required();
  if (kind !== 'KafkaTopic' && kind !== 'KafkaUser') {
    leaveOut(resource, `A ${kind} is nothing that kplan manages, and was left out`, report, 'note');
    return;
  }
  if (!resource.node || !isStrimzi(resource.node)) {
    resource
      .get('apiVersion')
      .fail(`is not Strimzi’s, so this ${kind} cannot be converted`, 'Leave it out, and run "kplan import"');
  }
  const metadata = resource.get('metadata').skip(...KUBERNETES_BOOKKEEPING);
  if (!isManaged(metadata)) {
    leaveOut(resource, `Strimzi is told to leave this ${kind} alone, so it was left out`, report);
    return;
  }
  const cluster = metadata.get('labels').get('strimzi.io/cluster').asWritten();
  if (kind === 'KafkaUser') {
    readUser(resource, conversion.target(cluster), report);
    return;
  }
  const key = JSON.stringify([cluster, metadata.get('namespace').asWritten(), topicName(resource)]);
  const older = oldest.get(key);
  if (older && older < createdAt(resource)) {
    leaveOut(resource, `An older KafkaTopic also names ${topicName(resource)} and wins, so this was left out`, report);
    return;
  }
  oldest.set(key, createdAt(resource));
  readTopic(resource, conversion.target(cluster), report);
}

export const strimzi: Format = {
  name: 'strimzi',
  templating: { marker: BRACES, hint: 'Render it first with "helm template", and convert the result' },
  recognizes: isStrimzi,
  read(documents, conversion) {
    const resources: Field[][] = [];
    for (const document of documents) conversion.report.attempt(() => resources.push(resourcesIn(document)));
    const oldest = new Map<string, string>();
    for (const resource of resources.flat().sort((a, b) => byText(createdAt(a), createdAt(b)))) {
      conversion.report.attempt(() => readResource(resource, conversion, oldest));
    }
  },
};
