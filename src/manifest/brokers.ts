import type { Desired, DesiredBrokerConfig } from '../model/desired.ts';
import { child, entriesOf, isBlank, isNull, type YamlEntry, type YamlNode } from '../model/yaml.ts';
import { ConfigReader } from './config.ts';
import { overrideOf, single } from './per-cluster.ts';
import type { Reader } from './reader.ts';

/** An empty section owns its keys, while a spelled null leaves it unmanaged. */
function isUnset(node: YamlNode | undefined): boolean {
  return node !== undefined && isNull(node) && !isBlank(node);
}

function entriesById(documents: readonly YamlNode[], reader: Reader): Map<number, YamlEntry> {
  const byId = new Map<number, YamlEntry>();
  for (const entry of documents.flatMap((document) => [...entriesOf(child(document, 'brokers')).values()])) {
    const id = reader.integer(entry.key, 'A broker id', 0);
    if (id === undefined) continue;
    const first = byId.get(id);
    if (first) reader.duplicate(`Broker ${id}`, first.key, entry.key);
    else byId.set(id, entry);
  }
  return byId;
}

export function resolveBrokers(
  documents: readonly YamlNode[],
  reader: Reader,
): Pick<Desired, 'brokerDefaults' | 'brokers'> {
  const configs = new ConfigReader('broker', reader);
  const overlay = (
    base: DesiredBrokerConfig | undefined,
    { key, value }: YamlEntry,
  ): DesiredBrokerConfig | undefined =>
    isUnset(value)
      ? undefined
      : { origin: base?.origin ?? key, config: configs.overlayWithSecrets(base?.config ?? new Map(), value) };

  let brokerDefaults: DesiredBrokerConfig | undefined;
  const brokers = new Map<number, DesiredBrokerConfig>();
  for (const layer of [documents, documents.flatMap((document) => overrideOf(document, reader) ?? [])]) {
    const defaults = single(layer, 'brokerDefaults', reader);
    if (defaults) brokerDefaults = overlay(brokerDefaults, defaults);
    if (layer.some((node) => isUnset(child(node, 'brokers')))) brokers.clear();
    for (const [id, entry] of entriesById(layer, reader)) {
      const broker = overlay(brokers.get(id), entry);
      if (broker) brokers.set(id, broker);
      else brokers.delete(id);
    }
  }
  return { brokerDefaults, brokers };
}
