import { WHOLE_NUMBER } from '../../core/change-form.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Importer } from '../../core/inventory.ts';
import { type Fields, sortedSection, type Value } from '../../files/write-yaml.ts';
import {
  CLASS,
  connectClusters,
  connectorNameProblem,
  type InventoryConnector,
  listIn,
  OWN_KEYS,
  TASKS,
} from './connector.ts';
import { shownConfig } from './doubtful.ts';
import { topicsRead } from './flows.ts';
import { WORKERS_PLACEHOLDER } from './parse.ts';
import { isWithheld, variableFor } from './secrets.ts';

/** A worker's placeholders need no escape, and read better without one. */
export function asFileValue(value: string): Value {
  const isPlain = !value.includes('${') || value.replace(WORKERS_PLACEHOLDER, '').includes('${');
  return isPlain ? value : { secret: value };
}

/** Each secret becomes a reference to a variable, which is read only when the secret has to be sent. */
export function connectorEntry(connector: InventoryConnector, name: string): Fields {
  const { description, owner, labels, connect, config, state, deleted } = connector;
  const rest = [...config].filter(([key]) => !OWN_KEYS.has(key));
  const topics = listIn(config.get('topics'));
  return {
    description,
    owner,
    labels,
    connect,
    class: config.get(CLASS),
    topics: topics.length > 0 ? topics.map(asFileValue) : undefined,
    tasks: config.get(TASKS) === '1' ? undefined : config.get(TASKS),
    state: state === 'paused' || state === 'stopped' ? state : undefined,
    config: sortedSection(
      rest.filter(([, value]) => !isWithheld(value)),
      asFileValue,
    ),
    secrets: sortedSection(
      rest.filter(([, value]) => isWithheld(value)),
      (_, key) => variableFor(name, key),
    ),
    deleted: deleted || undefined,
  };
}

export function describe({ state, inventory, readable, omit }: Importer): void {
  const isMissing = (topic: string): boolean => state.everyTopic.known && !state.topics.has(topic);
  const clusters = connectClusters(state);
  const live = clusters.flatMap(([, read]) => [...(readable('the connectors', read)?.connectors.values() ?? [])]);
  for (const [name, [connector, twin]] of groupBy(live, (each) => each.name)) {
    if (!connector || twin) omit('Connectors whose name is used on several Connect clusters are left out', name);
    else if (connectorNameProblem(name))
      omit('Connectors that Connect cannot be asked about by name are left out', name);
    else if (topicsRead(connector).some(isMissing))
      omit('Sinks that read a topic which does not exist are left out', name);
    else if (!WHOLE_NUMBER.test(connector.config.get(TASKS) ?? ''))
      omit('Connectors whose tasks.max is no number are left out', name);
    else if (connector.renamingFrom) omit('Connectors whose rename has not finished are left out', name);
    else
      inventory.connectors.set(name, {
        ...connector,
        config: shownConfig(connector),
        connect: clusters.length > 1 ? connector.connect : undefined,
      });
  }
}
