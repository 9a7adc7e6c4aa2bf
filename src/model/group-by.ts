/** The list under this key, which is added if it is missing. */
export function listAt<K, V>(lists: Map<K, V[]>, key: K): V[] {
  let list = lists.get(key);
  if (!list) {
    list = [];
    lists.set(key, list);
  }
  return list;
}

export function groupBy<T, Key>(items: readonly T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (let index = 0; index < items.length; index++) listAt(groups, keyOf(items[index] as T)).push(items[index] as T);
  return groups;
}
