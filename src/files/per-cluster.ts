// `only` and `overrides`: what of an entry holds on the chosen cluster.

import { describeOrigin } from '../core/source.ts';
import { clustersNamedBy } from './cluster-names.ts';
import { child, entriesOf, isBlank, isNull, itemsOf, type YamlEntry, type YamlNode } from './nodes.ts';
import type { Reader } from './reader.ts';

/** In every kind, an override changes these maps key by key. Any other value is replaced whole. */
export const LAYERED_KEYS: readonly string[] = ['config', 'secrets', 'quota', 'labels'];

function isChosen(node: YamlNode, reader: Reader): boolean {
  return clustersNamedBy(node, reader).some((name) => name === reader.context.cluster);
}

/** Whether the node's `only`, if it has one, takes in the chosen cluster. */
export function isHere(node: YamlNode, reader: Reader): boolean {
  const only = child(node, 'only');
  return !only || itemsOf(only).filter((item) => isChosen(item, reader)).length > 0;
}

function isSame(left: YamlNode, right: YamlNode): boolean {
  const plain = (node: YamlNode): unknown =>
    node.kind === 'map'
      ? [...node.entries].map(([key, { value }]) => [key, plain(value)]).sort()
      : itemsOf(node).map((item) => (item.kind === 'scalar' ? item.text : plain(item)));
  return JSON.stringify(plain(left)) === JSON.stringify(plain(right));
}

/** The keys that two overrides set differently, and that no exact one settles. */
function* disputes(
  left: YamlNode,
  right: YamlNode,
  exact: readonly YamlNode[],
  isLayered: (key: string) => boolean,
): Generator<[YamlEntry, YamlEntry]> {
  for (const [key, second] of entriesOf(right)) {
    const first = entriesOf(left).get(key);
    if (!first) continue;
    const settled = exact.flatMap((node) => child(node, key) ?? []);
    if (isLayered(key) && first.value.kind === 'map' && second.value.kind === 'map')
      yield* disputes(first.value, second.value, settled, () => true);
    else if (
      !isSame(first.value, second.value) &&
      (settled.length === 0 || (isLayered(key) && settled[0]?.kind === 'map'))
    )
      yield [first, second];
  }
}

/**
 * The overrides that these nodes have for the chosen cluster: those that a glob gives it, and those under its own name,
 * which win. Globs have no order, so they must agree.
 */
export function overridesIn(
  nodes: readonly YamlNode[],
  reader: Reader,
  isLayered = (key: string): boolean => LAYERED_KEYS.includes(key),
): { byGlob: YamlNode[]; exact: YamlNode[] } {
  const { cluster } = reader.context;
  const [byGlob, exact]: [YamlNode[], YamlNode[]] = [[], []];
  for (const { key, value } of nodes.flatMap((node) => [...entriesOf(child(node, 'overrides')).values()]))
    if (isChosen(key, reader)) (reader.text(key) === cluster ? exact : byGlob).push(value);
  for (const [index, later] of byGlob.entries()) {
    for (const earlier of byGlob.slice(0, index)) {
      for (const [{ key: first }, { key }] of disputes(earlier, later, exact, isLayered)) {
        const place = describeOrigin(first);
        const message = `Two globs match cluster ${cluster} and disagree on \`${key.text}\`; the other is at ${place}`;
        reader.report('cluster', message, key, `Narrow one of them, or set it in an override named ${cluster}`);
      }
    }
  }
  return { byGlob, exact };
}

/** An entry and then its overrides for the chosen cluster, weakest first. */
export function layersOf(node: YamlNode, reader: Reader): YamlNode[] {
  if (!child(node, 'overrides')) return [node];
  const { byGlob, exact } = overridesIn([node], reader);
  return [node, ...byGlob, ...exact];
}

const originals = new WeakMap<YamlNode, YamlNode>();

/** The node of the files that a result of `overridden`, or a map in one, started from. */
export function asWritten(node: YamlNode): YamlNode {
  return originals.get(node) ?? node;
}

function overlay(base: YamlNode | undefined, layer: YamlNode): YamlNode {
  const start = base?.kind === 'map' ? base : layer;
  if (layer.kind !== 'map' || start.kind !== 'map') return layer;
  const entries = new Map(entriesOf(base));
  for (const [key, entry] of layer.entries) {
    const { value } = entry;
    if (isNull(value) && !isBlank(value)) entries.delete(key);
    else if (LAYERED_KEYS.includes(key)) entries.set(key, { ...entry, value: overlay(child(base, key), value) });
    else entries.set(key, entry);
  }
  const result = { ...start, entries };
  originals.set(result, asWritten(start));
  return result;
}

/** An entry with its overrides for the chosen cluster laid over it. A null in one removes that key. */
export function overridden(node: YamlNode, reader: Reader): YamlNode {
  return layersOf(node, reader).reduce((base, layer) => (layer.kind === 'map' ? overlay(base, layer) : base));
}

/** A section that only one document may have. */
export function single(documents: readonly YamlNode[], section: string, reader: Reader): YamlEntry | undefined {
  const [first, ...others] = documents.flatMap((document) => entriesOf(document).get(section) ?? []);
  const hint = 'Keep it in one place, or give each its own document with `only`';
  if (first) for (const { key } of others) reader.duplicate(`\`${section}\``, first.key, key, hint);
  return first;
}
