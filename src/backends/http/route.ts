import { jsonOf, type Shape, shape } from './shape.ts';
import type { Reply } from './transport.ts';

/** An error as the registry and Connect send it. */
export interface Refusal {
  readonly status: number;
  /** Its `error_code`, such as 40401. */
  readonly code: number | undefined;
  /** To match against, never to show, since it may quote a secret. */
  readonly message: string;
}

interface Route<T> {
  /** Such as `/subjects/{subject}/versions`. */
  readonly path: string;
  readonly reply: Shape<T>;
  /** Gives the reply as its JSON text, which keeps numbers that are too large for JavaScript. */
  readonly verbatim?: true;
  /** The value that a refusal stands for, such as null for "no such subject". It never sees an unknown route. */
  readonly recover?: (refusal: Refusal) => T | undefined;
  /** True to try again until the time-out, false to stop, undefined for the usual rule. */
  readonly retry?: (refusal: Refusal) => boolean | undefined;
  /** The server's errors may hold secrets that kplan does not know, so no message quotes them. */
  readonly neverQuoted?: true;
}

/** Lookups and validations are reads, though they are sent as POST or PUT. */
export interface ReadRoute<T> extends Route<T> {
  readonly method: 'GET' | 'POST' | 'PUT';
  readonly writes?: never;
}

export interface WriteRoute<T> extends Route<T> {
  readonly method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** It may be sent again after a server's error or a broken connection, so it must be harmless to repeat. */
  readonly writes: 'idempotent';
}

export type AnyRoute<T> = ReadRoute<T> | WriteRoute<T>;

export interface Call {
  /** For the names in braces in the path. */
  readonly params?: Readonly<Record<string, string | number>>;
  /** A list repeats its key. */
  readonly query?: Readonly<Record<string, string | number | boolean | readonly string[]>>;
  /** Sent as JSON. A string is JSON text already. */
  readonly body?: object | string;
}

/** Undefined where a name cannot be part of a path. One such as `..` would lead to another resource. */
export function urlPathOf(template: string, { params = {}, query = {} }: Call): string | undefined {
  if (Object.values(params).some((value) => /^\.{0,2}$|\p{Surrogate}/u.test(String(value)))) return undefined;
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    if (params[name] === undefined) throw new Error(`The route ${template} was given no ${name}`);
    return encodeURIComponent(params[name]);
  });
  const search = new URLSearchParams();
  for (const [key, values] of Object.entries(query))
    for (const value of [values].flat()) search.append(key, `${value}`);
  return search.size > 0 ? `${path}?${search}` : path;
}

const ERROR = shape.object({ error_code: shape.optional(shape.integer), message: shape.optional(shape.text) });

export function refusalOf({ status, text }: Reply): Refusal {
  const body = jsonOf(text);
  const error = ERROR(body) ? body : undefined;
  return { status, code: error?.error_code || undefined, message: error?.message ?? '' };
}

/** A 404 speaks of a resource only with the server's own code and words. Any other is from a router or a proxy. */
export function isUnknownRoute({ status, code, message }: Refusal): boolean {
  if (status !== 404) return status === 405 || status === 501;
  return code === undefined || (code === 404 && /^((HTTP )?404:? )?(Not Found)?\.?$|^RESTEASY/i.test(message));
}
