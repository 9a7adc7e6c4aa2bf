const MOST_REMEMBERED = 2000;

/** Keeps the latest results. Thousands of resources share a few keys and values, and then one copy of each result. */
export function remembering<T>(convert: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    let result = results.get(text);
    if (result === undefined) {
      if (results.size >= MOST_REMEMBERED) results.clear();
      result = convert(text);
      results.set(text, result);
    }
    return result;
  };
}
