// A variable has one value in a run. Where several entries take an address or a secret from it, they all get that one.

import { groupBy } from '../core/group-by.ts';
import { clusterEntry, type Declaration } from '../files/declaration.ts';
import { entriesOf, given, itemsOf, type YamlNode } from '../files/nodes.ts';

/** Every Kafka tool on the machine shares this variable, so it belongs to no entry. */
export const AMBIENT_ADDRESS = 'KAFKA_BOOTSTRAP_SERVERS';

const ONE_VARIABLE = /^\$\{env:(\w+)\}(?::\d+)?$/;
const OF_ONE_CLUSTER = /^(?:bootstrap|properties|url|password|token|clientSecret|key|passphrase)$/;

const textsOf = (node: YamlNode | undefined): string[] =>
  itemsOf(node).flatMap((item) => (item.kind === 'scalar' ? item.text : []));

/** What an entry's address comes from, as it is written: its `bootstrap`, or else its `properties`. */
export function addressTexts(declaration: Declaration, cluster: string | undefined): string[] {
  const entry = clusterEntry(declaration, cluster)?.value;
  return textsOf(given(entry, 'bootstrap') ?? given(entry, 'properties'));
}

/** The variables that make up a value which several of the lists hold, and the ambient address in any. */
function sharedIn(lists: readonly (readonly string[])[]): string[] {
  const all = lists.flatMap((texts) => [...new Set(texts)]);
  return [...groupBy(all, (text) => text)].flatMap(([text, { length }]) => {
    const name = ONE_VARIABLE.exec(text)?.[1];
    return name !== undefined && (length > 1 || name === AMBIENT_ADDRESS) ? name : [];
  });
}

/** A variable that could take one of these entries to another's cluster, and those that no pinned id keeps from it. */
export function sharedAddress(
  declaration: Declaration,
  clusters: readonly string[],
): { variable: string; unpinned: string[] } | undefined {
  const entries = clusters.map((name) => ({
    name,
    id: given(clusterEntry(declaration, name)?.value, 'id'),
    texts: addressTexts(declaration, name),
  }));
  for (const variable of sharedIn(entries.map(({ texts }) => texts))) {
    const readers = entries.filter(({ texts }) => texts.some((text) => ONE_VARIABLE.exec(text)?.[1] === variable));
    const unpinned = readers.flatMap(({ name, id }) => (id ? [] : name));
    if (unpinned.length > 0) return { variable, unpinned };
  }
  return undefined;
}

function addressesAndSecrets(node: YamlNode): string[] {
  return [...entriesOf(node)].flatMap(([key, { value }]) =>
    value.kind === 'map' ? addressesAndSecrets(value) : OF_ONE_CLUSTER.test(key) ? textsOf(value) : [],
  );
}

/** The variables from which more than one entry takes an address or a secret. */
export function sharedVariables({ clusterEntries }: Declaration): string[] {
  return sharedIn([...clusterEntries.values()].map(({ value }) => addressesAndSecrets(value)));
}
