import type { Inventory, InventoryCluster } from '../core/inventory.ts';
import type { Metadata } from '../core/ownership.ts';
import { SENSITIVE } from '../resources/config/index.ts';
import { connectorNameProblem, isLiteralSecret, variableFor } from '../resources/connector/index.ts';
import type { InputField } from './field.ts';
import type { ConvertReport } from './report.ts';
import type { Target } from './target.ts';
import { configFields } from './values.ts';

/** What Strimzi's and Jikkou's KafkaConnector spell differently. */
interface ConnectorResource extends Metadata {
  readonly name: InputField;
  readonly type: InputField;
  readonly connect: string | undefined;
  readonly isPaused?: boolean;
  readonly deleted?: boolean;
}

function connectorConfig(spec: InputField, report: ConvertReport): Map<string, string> {
  const config = new Map<string, string>();
  for (const [key, field] of configFields(spec.get('config'))) {
    const value = field.node?.kind === 'list' ? field.texts().join(',') : field.text();
    if (value === undefined || key === 'name') continue;
    const isSecret = isLiteralSecret(key, value);
    config.set(key, isSecret ? SENSITIVE : value);
    if (isSecret) {
      const hint = 'Set the variable that it names under `secrets` before kapply has to send it';
      report.leftOut(field.origin, `The value of ${key} is a secret, so it became a reference to a variable`, hint);
    }
  }
  return config;
}

export function readConnector(
  resource: ConnectorResource,
  spec: InputField,
  target: Target,
  report: ConvertReport,
): void {
  const { name: nameField, type, isPaused, ...rest } = resource;
  const name = nameField.required();
  const problem = connectorNameProblem(name);
  if (problem) nameField.fail(`cannot be the name of a connector: ${problem}`, 'Leave it out');
  const config = connectorConfig(spec, report);
  if (type.present || !(rest.deleted || config.has('connector.class'))) config.set('connector.class', type.required());
  const tasks = spec.get('tasksMax').integer(1);
  if (tasks !== undefined) config.set('tasks.max', String(tasks));
  const state = spec.get('state').oneOf(['running', 'paused', 'stopped'], isPaused ? 'paused' : 'running');
  target.claim(`connector ${name}`, nameField.origin);
  target.inventory.connectors.set(name, { ...rest, config, state });
  const hint = `Give its \`url\` under \`connect.${rest.connect ?? 'NAME'}\` in the cluster's entry`;
  report.leftOut(
    nameField.origin,
    `The files do not say where the Connect cluster${rest.connect ? ` ${rest.connect}` : ''} is`,
    hint,
    'note',
  );
  if (rest.deleted)
    report.deletes(nameField.origin, `Connector ${name} is marked for deletion, so it gets "deleted: true"`);
}

/** A cluster's entry must name the Connect clusters of its connectors. Their addresses are left to variables. */
export function connectEntries(inventories: readonly Inventory[]): InventoryCluster['connect'] {
  const names = inventories.flatMap(({ connectors }) =>
    Array.from(connectors.values(), ({ connect }) => connect ?? 'main'),
  );
  return names.length > 0 ? new Map(names.map((name) => [name, { url: variableFor(name, 'url') }])) : undefined;
}
