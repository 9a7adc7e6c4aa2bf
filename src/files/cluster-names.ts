// Which clusters a name or a glob stands for, and the order that `after` puts them in.

import { valueAt } from '../core/group-by.ts';
import { suggest } from '../core/suggest.ts';
import { listOf } from '../core/words.ts';
import { compileGlobs, hasWildcards } from './globs.ts';
import { child, itemsOf, type YamlEntry, type YamlNode } from './nodes.ts';
import type { Reader } from './reader.ts';

/** Thousands of entries may repeat one glob. */
const matched = new WeakMap<readonly string[], Map<string, string[]>>();

export function clustersMatching(pattern: string, clusters: readonly string[]): string[] {
  const byPattern = valueAt(matched, clusters, () => new Map());
  return valueAt(byPattern, pattern, () => {
    if (clusters.includes(pattern)) return [pattern];
    return hasWildcards(pattern) ? clusters.filter(compileGlobs([pattern]).matches) : [];
  });
}

export function noSuchCluster(
  pattern: string,
  clusters: readonly string[],
  nearest: typeof suggest = suggest,
): { message: string; hint: string } {
  const message = hasWildcards(pattern) ? `No cluster matches ${pattern}` : `There is no cluster named ${pattern}`;
  if (clusters.length === 0) return { message, hint: 'These files declare no `clusters`: include the file that does' };
  const meant = nearest(pattern, clusters);
  return { message, hint: meant ? `Did you mean ${meant}?` : `The files declare ${listOf(clusters, 12)}` };
}

/** The clusters that a node names. A misspelt name or glob would silently match none, so it is an error. */
export function clustersNamedBy(node: YamlNode, reader: Reader): string[] {
  const { clusters, complete } = reader.context;
  const pattern = reader.name(node);
  if (pattern === undefined) return [];
  const names = clustersMatching(pattern, clusters);
  if (names.length === 0 && complete) {
    const { message, hint } = noSuchCluster(pattern, clusters, reader.nearest);
    reader.report('cluster', message, node, hint);
  }
  return names;
}

/** For each cluster, those that come before it, directly or through others. The map is in the order of applies. */
export function readOrder(entries: ReadonlyMap<string, YamlEntry>, reader: Reader): Map<string, Set<string>> {
  const order = new Map<string, Set<string>>();
  const visit = (name: string, path: readonly string[]): void => {
    if (order.has(name)) return;
    const earlier = new Set<string>();
    for (const item of itemsOf(child(entries.get(name)?.value, 'after'))) {
      // A glob such as * stands for the other clusters.
      const named = clustersNamedBy(item, reader).filter((other) => other !== name || reader.text(item) === name);
      for (const other of named) {
        if (path.includes(other)) {
          const circle = [name, ...path.slice(path.indexOf(other))].join(' after ');
          reader.report('cluster', `These clusters wait for each other: ${circle}`, item, 'Remove one `after`');
          continue;
        }
        visit(other, [...path, other]);
        for (const each of [...(order.get(other) ?? []), other]) earlier.add(each);
      }
    }
    order.set(name, earlier);
  };
  for (const name of entries.keys()) visit(name, [name]);
  return order;
}
