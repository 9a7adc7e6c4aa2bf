import { inTurns } from '../../core/in-turns.ts';
import type { ParseContext, PartOf } from '../../core/kind.ts';
import type { Origin } from '../../core/source.ts';
import { child, entriesOf, itemsOf, type YamlEntry } from '../../files/nodes.ts';
import { isHere, layersOf } from '../../files/per-cluster.ts';
import { Reader } from '../../files/reader.ts';
import { Profiles } from './profiles.ts';
import { readBrokerIds, SettingsReader } from './settings.ts';
import type { DesiredTopic } from './state.ts';

/** A topic that says who may write or read it. */
export interface TopicClients {
  readonly name: string;
  readonly producers?: YamlEntry;
  readonly consumers?: YamlEntry;
}

/** A deleted topic grants nothing, and only an empty list still revokes. */
function inForce(clients: YamlEntry | undefined, deleted: boolean): YamlEntry | undefined {
  return deleted && itemsOf(clients?.value).length > 0 ? undefined : clients;
}

/** Each entry under `topics` whose name can be read, and whether it is for the chosen cluster. */
function* namedEntries(
  { documents, here }: ParseContext,
  reader: Reader,
): Generator<{ name: string; entry: YamlEntry; applies: boolean }> {
  // The name of a topic that is not for this cluster may use variables that are not set here.
  const silent = reader.quiet();
  for (const document of documents) {
    for (const entry of entriesOf(child(document, 'topics')).values()) {
      const applies = here.has(document) && isHere(entry.value, reader);
      const name = (applies ? reader : silent).text(entry.key);
      if (name !== undefined) yield { name, entry, applies };
    }
  }
}

/** The names that `parseTopics` will declare. It reports nothing, and leaves the count of filled variables alone. */
export function declaredNames(context: ParseContext): string[] {
  const names: string[] = [];
  for (const { name, applies } of namedEntries(context, new Reader(context.reader.context)))
    if (applies) names.push(name);
  return names;
}

export async function parseTopics(context: ParseContext): Promise<PartOf<'topic', 'desired'>> {
  const { here, reader, cluster } = context;
  const drained = entriesOf(cluster).get('drain');
  const drain = drained && { value: readBrokerIds(drained.value, reader), origin: drained.key };
  const settingsReader = new SettingsReader(reader);
  const profiles = new Profiles([...here], settingsReader, reader);
  const topics = new Map<string, DesiredTopic>();
  const topicsElsewhere = new Map<string, Origin>();
  const topicClients: TopicClients[] = [];

  const add = (name: string, { key: origin, value: node }: YamlEntry): void => {
    const layers = layersOf(node, reader);
    const settings = settingsReader.overlay(profiles.inheritedBy(layers), layers);
    topics.set(name, { name, origin, ...settings });
    const producers = inForce(settings.producers, settings.deleted);
    const consumers = inForce(settings.consumers, settings.deleted);
    if (producers || consumers) topicClients.push({ name, producers, consumers });
  };

  await inTurns(namedEntries(context, reader), ({ name, entry, applies }) => {
    const first = topics.get(name)?.origin;
    if (!applies) topicsElsewhere.set(name, entry.key);
    else if (first) reader.duplicate(`Topic ${name}`, first, entry.key, 'Keep one, or give each its own `only`');
    else add(name, entry);
  });
  for (const name of topicsElsewhere.keys()) if (topics.has(name)) topicsElsewhere.delete(name);
  profiles.checkUnused();
  return { topics, topicsElsewhere, topicClients, drain };
}
