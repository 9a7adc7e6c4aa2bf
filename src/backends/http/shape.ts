// What a reply must look like before anything relies on it. An object may have more keys than its shape names.

export type Shape<T> = (value: unknown) => value is T;
export type ValueOf<S> = S extends Shape<infer T> ? T : never;

/** Deeper values would overflow the stack of whatever compares or prints them. */
const DEEPEST = 200;

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth < DEEPEST && Object.values(value).every((inner) => isShallow(inner, depth + 1));
}

/** Undefined for text that is not JSON, or is nested too deeply. */
export function jsonOf(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return isShallow(value, 0) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** As `jsonOf`, but each number is a marked string, since JavaScript would round a large one. */
export function exactJsonOf(text: string): unknown {
  if (jsonOf(text) === undefined) return undefined;
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  return jsonOf(text.replace(tokens, (token) => (token.startsWith('"') ? token : `"\\u0000${token}"`)));
}

/** Turns the marked strings of `exactJsonOf` back into numbers, in JSON text that was made from its value. */
export function withExactNumbers(json: string): string {
  return json.replace(/"\\u0000(-?\d[\d.eE+-]*)"/g, '$1');
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const shape = {
  text: (value: unknown): value is string => typeof value === 'string',
  integer: (value: unknown): value is number => Number.isSafeInteger(value),
  flag: (value: unknown): value is boolean => typeof value === 'boolean',
  /** Any JSON, or an empty reply. */
  anything: (_value: unknown): _value is unknown => true,
  optional<T>(inner: Shape<T>): Shape<T | null | undefined> {
    return (value): value is T | null | undefined => value === undefined || value === null || inner(value);
  },
  /** For a route that recovers null from a refusal. A reply of null, or an empty one, does not fit. */
  orNull<T>(inner: Shape<T>): Shape<T | null> {
    return inner;
  },
  list<T>(item: Shape<T>): Shape<T[]> {
    return (value): value is T[] => Array.isArray(value) && value.every(item);
  },
  /** An object with keys of the server's choice. Go through its entries, since a key may be `constructor`. */
  map<T>(entry: Shape<T>): Shape<Record<string, T>> {
    return (value): value is Record<string, T> => isObject(value) && Object.values(value).every(entry);
  },
  object<Fields extends Record<string, Shape<unknown>>>(
    fields: Fields,
  ): Shape<{ [Key in keyof Fields]: ValueOf<Fields[Key]> }> {
    const checks = Object.entries(fields);
    return (value): value is { [Key in keyof Fields]: ValueOf<Fields[Key]> } =>
      isObject(value) && checks.every(([key, fits]) => fits(value[key]));
  },
};
