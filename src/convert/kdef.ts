import type { SecretRef } from '../core/desired.ts';
import { suggest } from '../core/suggest.ts';
import { child, itemsOf, type YamlNode } from '../files/nodes.ts';
import { isSecretConfig } from '../files/secret-keys.ts';
import { sameValue, TOPIC_CONFIGS } from '../resources/config/index.ts';
import { reportOwnedPrincipals, resourceFrom, rulesFrom } from './acls.ts';
import { saslFrom, tlsFrom } from './connection.ts';
import type { Conversion } from './conversion.ts';
import type { InputField } from './field.ts';
import { ANY_TEMPLATE, type InputFormat, textAt } from './format.ts';
import type { ConvertReport } from './report.ts';
import type { Target } from './target.ts';
import {
  assignmentFrom,
  configFields,
  configValue,
  notesFrom,
  reportKeptOverrides,
  topicConfig,
  withValues,
} from './values.ts';

/** Nobody sets this many keys by hand. An export lists them all, inherited ones too. */
const EXPORTED_KEYS = 20;
const IMPORT_HINT = 'To declare only the real overrides, run "kplan import": it can tell them from inherited values';

/** A value at Kafka's built-in default may still override the brokers' own, so few can be left out of an export. */
function isNeedless(key: string, value: string): boolean {
  // This one follows the broker's release, whatever it says.
  if (key === 'message.format.version') return true;
  const { default: builtIn, brokerKey, removedIn } = TOPIC_CONFIGS.get(key) ?? {};
  return builtIn !== undefined && sameValue(key, builtIn, value) && (!brokerKey || removedIn !== undefined);
}

function readTopic(metadata: InputField, spec: InputField, target: Target, report: ConvertReport): void {
  const configs = spec.get('configs');
  const config = topicConfig(configFields(configs), report);
  if (config.size >= EXPORTED_KEYS) {
    for (const [key, value] of config) if (isNeedless(key, value)) config.delete(key);
    const message = 'These configs look like an export, so the first apply will turn inherited values into overrides';
    report.ownsMore(configs.origin, message, IMPORT_HINT);
  }
  const assignments = spec.get('assignments');
  const topic = {
    name: metadata.get('name').required(),
    ...notesFrom([metadata.get('labels')]),
    partitions: spec.get('partitions').integer(1),
    replicationFactor: spec.get('replicationFactor').integer(1),
    config,
    placement: assignments.items().length > 0 ? { assignment: assignmentFrom(assignments) } : undefined,
  };
  target.addTopic(topic, metadata.origin);
  if (!spec.get('deleteUndefinedConfigs').flag()) reportKeptOverrides('kdef', spec.origin, report);
  const leaders = spec.get('maintainLeaders');
  if (leaders.flag()) {
    report.leftOut(
      leaders.origin,
      'The key spec.maintainLeaders was left out',
      'Run "kapply --rebalance" when leaders skew',
    );
  }
}

function readAcls(metadata: InputField, spec: InputField, target: Target, report: ConvertReport): void {
  const resource = resourceFrom(metadata.get('type'), metadata.get('name'), metadata.get('resourcePatternType'));
  for (const acl of spec.get('acls').items()) {
    for (const key of ['principals', 'hosts', 'permissionType']) {
      if (acl.get(key).items().length === 0) acl.get(key).fail('is missing', 'Add it');
    }
    const hosts = acl.get('hosts').items();
    const rules = hosts.flatMap((host) => rulesFrom(resource, acl.get('operations'), acl.get('permissionType'), host));
    for (const field of acl.get('principals').items()) {
      target.grant(field.required(), rules, field.origin);
      target.describePrincipal(field.required(), notesFrom([metadata.get('labels')]));
    }
  }
  reportOwnedPrincipals('ACLs on other resources stay under kdef', spec.origin, report);
  const prunes = spec.get('deleteUndefinedAcls');
  if (prunes.flag()) {
    const hint = 'To have them removed, list the principals in manage.principals and set manage.prune';
    report.ownsLess(
      prunes.origin,
      'Undeclared principals lose their ACLs on this resource under kdef, but kplan leaves them',
      hint,
    );
  }
}

function readBroker(broker: number | 'default', spec: InputField, target: Target, report: ConvertReport): void {
  const configs = spec.get('configs');
  if (broker !== 'default' && configs.keys().length >= EXPORTED_KEYS) {
    spec.dismiss();
    const message = 'These broker configs look like an export of every default, and were left out';
    report.leftOut(configs.origin, message, IMPORT_HINT);
    return;
  }
  const config = new Map<string, string | SecretRef>();
  for (const [key, field] of withValues(configFields(configs), report)) {
    const secret = isSecretConfig(key) && report.secretFromEnvironment(['broker', String(broker), key], field.origin);
    config.set(key, secret || configValue('broker', key, field));
  }
  target.setBrokerConfig(broker, config, spec.origin);
  if (!spec.get('deleteUndefinedConfigs').flag()) reportKeptOverrides('kdef', spec.origin, report);
}

function readClientConfig(config: InputField, conversion: Conversion): void {
  const sasl = config.get('sasl');
  const login = { mechanism: sasl.get('method'), username: sasl.get('user'), password: sasl.get('pass') };
  const connection = {
    bootstrap: config.get('seedBrokers').texts(),
    tls: tlsFrom(config.get('tls'), 'clientCertPath', 'clientKeyPath', conversion),
    sasl: login.mechanism.text() ? saslFrom(login, [], conversion) : undefined,
  };
  conversion.target().connect(connection, config.origin);
}

function readDefinition(document: InputField, conversion: Conversion): void {
  const definition = document.get('definition').present ? document.skip('id').get('definition') : document;
  if (definition.get('seedBrokers').present) {
    readClientConfig(definition, conversion);
    return;
  }
  const { report } = conversion;
  const target = conversion.target();
  const metadata = definition.skip('apiVersion', 'state').get('metadata');
  const name = metadata.get('name');
  const spec = definition.get('spec');
  definition.get('kind').choice({
    topic: () => readTopic(metadata, spec, target, report),
    acl: () => readAcls(metadata, spec, target, report),
    brokers: () => readBroker('default', spec, target, report),
    broker: () => readBroker(name.integer(0) ?? name.fail('is missing', 'Give the broker’s id'), spec, target, report),
  })();
}

function isDefinition(node: YamlNode): boolean {
  const definition = child(node, 'definition') ?? node;
  // A misspelt kind must be refused here, or it would pass for some Kubernetes object.
  const kind = suggest(textAt(definition, 'kind')?.normalize('NFKC') ?? '', ['topic', 'acl', 'broker', 'brokers']);
  return kind !== undefined && textAt(definition, 'apiVersion') === 'v1';
}

export const kdef: InputFormat = {
  name: 'kdef',
  templating: ANY_TEMPLATE,
  recognizes: (document) => child(document, 'seedBrokers') !== undefined || itemsOf(document).some(isDefinition),
  read(documents, conversion) {
    conversion.report.attemptEach(
      documents.flatMap((document) => document.items()),
      (definition) => readDefinition(definition, conversion),
    );
  },
};
