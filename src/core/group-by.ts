/** The value under this key, which is made and added if it is missing. It takes a `WeakMap` too. */
export function valueAt<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => NoInfer<V>,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function listAt<K, V>(lists: Map<K, V[]>, key: K): V[] {
  return valueAt(lists, key, () => []);
}

export function mapAt<K, Inner, V>(maps: Map<K, Map<Inner, V>>, key: K): Map<Inner, V> {
  return valueAt(maps, key, () => new Map());
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) listAt(groups, keyOf(item)).push(item);
  return groups;
}
